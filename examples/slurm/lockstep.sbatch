#!/bin/bash
# Makes a Lockstep cluster in a Slurm allocation, gives its arguments to bspctl submit, and cleans up:
#
#     sbatch --nodes 4 lockstep.sbatch pagerank --input edges.txt --output ranks --tasks 16
#
# bspctl must be on the PATH, and all nodes must share the current folder.
#
#SBATCH --job-name=lockstep
#SBATCH --exclusive
#SBATCH --no-kill
set -euo pipefail
nodes=${SLURM_JOB_NUM_NODES:?run this with sbatch}

# bspctl reads the profile's credential from descriptor 3.
ctl() { BSP_CLUSTER=$own/client.toml bspctl "$@" 3< <(echo "$admin_key"); }

# await SECONDS WHAT COMMAND... waits until the command succeeds.
await() {
	local deadline=$((SECONDS + $1))
	until "${@:3}"; do
		if ((SECONDS > deadline)); then
			echo "lockstep: gave up waiting for $2" >&2
			return 1
		fi
		sleep 0.1
	done
}

start_master() {
	: >"$own/master.log"
	bspctl master run --credential <(echo "$master_key") --dir "$own/master" --store "$shared/store" \
		--listen :0 --peers "master=$(hostname):0" --advertise "$(hostname)" 2>"$own/master.log" &
	master=$!
	await 10 "the master" grep -q msg=leading "$own/master.log" || { cat "$own/master.log" >&2 && return 1; }
	address=$(sed -n 's/.*msg="master started".* address=\([^ ]*\).*/\1/p' "$own/master.log")
	printf 'masters = ["%s"]\ncredential = "/dev/fd/3"\n' "$address" >"$own/client.toml"
}

stop() {
	kill "$1" 2>/dev/null
	wait "$1"
}

gone() { ! kill -0 "$1" 2>/dev/null; }

all_joined() { (($(ctl groom list --json | grep -c '"id"') == nodes)); }

# A master removes a job's unpublished files, from beside its output too, and then logs its end. It is started again
# for that, since Slurm stops every process when it cancels a job.
discard_job() {
	local id
	id=$(sed -n 's/.*msg="job submitted" job=\([^ ]*\).*/\1/p' "$own/master.log")
	if [ -z "$id" ] || grep -q 'msg="job ended"' "$own/master.log"; then
		return
	fi
	start_master && ctl job kill "$id" && await 10 "the job's files to go" grep -q 'msg="job ended"' "$own/master.log"
	stop "$master"
}

clean_up() {
	set +e
	trap '' TERM INT HUP
	if [ -n "$grooms" ]; then
		scancel --signal=INT "$SLURM_JOB_ID" 2>/dev/null # This reaches the grooms, and not the script.
		await 5 "the grooms to stop" gone "$grooms"
		stop "$grooms"
	fi
	if [ -n "$master" ]; then
		stop "$master"
		discard_job
	fi
	rm -rf "$own" "$shared"
}

own='' shared='' master='' grooms=''
trap clean_up EXIT
trap 'exit 143' TERM INT HUP
own=$(mktemp -d)
shared=$(mktemp -d "$PWD/.lockstep-$SLURM_JOB_ID-XXXXXXXX")

# From here on the keys are only in memory and in pipes, so that not even SIGKILL leaves one behind.
(cd "$own" && bspctl cert authority && for role in master pool admin; do bspctl cert issue $role $role; done) 2>"$own/cert.log" ||
	{ cat "$own/cert.log" >&2 && exit 1; }
master_key=$(<"$own/master.pem") pool_key=$(<"$own/pool.pem") admin_key=$(<"$own/admin.pem")
rm "$own"/*.pem
start_master

# Each groom has a folder on its node's own disk. Slurm runs the epilog there however the groom ends.
export LOCKSTEP_RUN=${shared##*/}
cat >"$shared/node" <<'END'
#!/bin/sh -e
dir=${TMPDIR:-/tmp}/$LOCKSTEP_RUN-$SLURM_PROCID
[ $# -gt 0 ] || exec rm -rf "$dir"
mkdir -m 700 "$dir"
exec bspctl groom run --credential /dev/stdin --dir "$dir" --listen :0 --advertise "$(hostname)" \
	--worker-user "$(id -un)" --grace 0s --log-level warn "$@"
END
chmod +x "$shared/node"
srun --nodes="$nodes" --ntasks="$nodes" --ntasks-per-node=1 --whole --cpu-bind=none --export=ALL --quiet \
	--no-kill --kill-on-bad-exit=0 --wait=0 --task-epilog="$shared/node" "$shared/node" --masters "$address" < <(echo "$pool_key") &
grooms=$!
await 120 "$nodes grooms" all_joined

# Unlike a command in the foreground, wait gives way to a signal.
ctl submit "$@" &
wait $!
