package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/must"
)

// Two nodes share the machine. Slurm does without cgroups, whose folder is hidden from it.
const slurmSettings = `ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
AuthType=auth/none
CredType=cred/none
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
StateSaveLocation=/run/slurm
SlurmctldPidFile=/run/slurmctld.pid
SlurmdPidFile=/run/slurmd-%n.pid
SlurmdSpoolDir=/run/slurm-%n
NodeName=n1 NodeHostname=localhost Port=7001 CPUs=2
NodeName=n2 NodeHostname=localhost Port=7002 CPUs=2
PartitionName=all Nodes=ALL Default=YES
`

func TestSlurm(t *testing.T) {
	onMachine(t, "slurmctld slurmd sbatch", func(m machine) {
		m.write("slurm.conf", slurmSettings)
		m.write("cgroup.conf", "CgroupPlugin=cgroup/v1\n")
		m.write("lockstep.sbatch", string(must.Get(os.ReadFile("../../examples/slurm/lockstep.sbatch"))))
		m.write("my work/edges.txt", "1 2\n2 3\n4 5\n")
		m.Setenv("SLURM_CONF", m.path("slurm.conf"))
		m.sh(`mount -t tmpfs none /sys/fs/cgroup; mkdir /run/slurm; install -d -o nobody local logs; chown nobody "my work"`)
		m.start("slurmctld", "exec slurmctld -D")
		m.start("n1", "exec slurmd -D -N n1")
		m.start("n2", "exec slurmd -D -N n2")
		m.await(`test "$(sinfo -h -o '%D %t')" = "2 idle"`)

		submit := func(words string) (id string) {
			return strings.TrimSpace(m.sh(`top=$PWD; cd "my work"; TMPDIR=$top/local setpriv --reuid nobody --regid 65534 --clear-groups \
				sbatch --parsable --nodes 2 --output ../logs/%j ../lockstep.sbatch ` + words))
		}
		ends := func(id, state, files string) {
			m.Helper()
			m.await(`test -z "$(squeue -h)"`)
			got := m.sh(`scontrol show job $1 | grep -o 'JobState=[A-Z]*'; ls -A local; ls -A "my work"; grep -lsx bspctl /proc/*/comm || true`, id)
			if want := fmt.Sprint("JobState=", state, " ", files); strings.Join(strings.Fields(got), " ") != want {
				m.Fatalf("got\n%swant %s, after\n%s", got, want, m.sh("cat logs/"+id))
			}
		}
		ends(submit("wcc --input edges.txt --tasks 2 --output parts.tsv"), "COMPLETED", "edges.txt parts.tsv")
		if got := m.sh(`tail -n +2 "my work/parts.tsv" | sort`); got != "1\t1\n2\t1\n3\t1\n4\t4\n5\t4\n" {
			m.Errorf("the job wrote %q", got)
		}
		ends(submit("bfs --input edges.txt --source 9 --output levels"), "FAILED", "edges.txt parts.tsv")

		id := submit("pagerank --input edges.txt --tasks 4 --iterations 100000000 --output ranks")
		m.await(`grep -qs 'job running' local/*/master.log`)
		if keys := m.sh(`grep -rls 'PRIVATE KEY' local "my work" /run || true`); keys != "" {
			m.Errorf("there are keys in %s", keys)
		}
		m.sh(`kill -KILL $(grep -lsaP '^bspctl\x00groom' /proc/[0-9]*/cmdline | cut -d/ -f3 | tail -n 1)`)
		m.await(`grep -qs 'job running.* grooms=1' local/*/master.log`)
		m.sh("scancel " + id)
		ends(id, "CANCELLED", "edges.txt parts.tsv")
	})
}
