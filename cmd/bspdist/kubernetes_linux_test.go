package main

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/must"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/internal/bspctltest"
)

func TestKubernetes(t *testing.T) {
	onMachine(t, "etcd kube-apiserver kube-controller-manager kubectl openssl", func(m machine) {
		m.sh(`top=$PWD; cd "$1"; CGO_ENABLED=0 go build -trimpath -o "$top/probe" ../internal/bspctltest/probe`, must.Get(os.Getwd()))
		startControlPlane(m)
		if m.Run("an API server takes the manifests", func(t *testing.T) { applyManifests(machine{t, m.dir}) }) {
			m.Run("the pods' commands make a cluster", func(t *testing.T) { runPods(machine{t, m.dir}) })
		}
	})
}

func startControlPlane(m machine) {
	m.Setenv("HOME", m.dir)
	m.Setenv("KUBECONFIG", m.path("kubeconfig"))
	m.sh(`openssl genrsa -out accounts.key 2048; echo secret,operator,1,system:masters >tokens
		kubectl config set-cluster test --server=https://127.0.0.1:6443 --certificate-authority=certs/apiserver.crt
		kubectl config set-credentials test --token=secret
		kubectl config set-context test --cluster=test --user=test; kubectl config use-context test`)
	m.start("etcd", "exec etcd --data-dir /run/etcd")
	m.start("kube-apiserver", `exec kube-apiserver --etcd-servers=http://127.0.0.1:2379 --cert-dir=certs --token-auth-file=tokens \
		--bind-address=127.0.0.1 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --service-cluster-ip-range=10.2.0.0/24 \
		--service-account-issuer=test --service-account-key-file=accounts.key --service-account-signing-key-file=accounts.key`)
	m.await("kubectl get --raw /readyz")
	m.start("kube-controller-manager", `exec kube-controller-manager --kubeconfig=kubeconfig --secure-port=0 --leader-elect=false \
		--flex-volume-plugin-dir=/run/plugins --controllers=serviceaccount,statefulset,deployment,replicaset,disruption`)
}

// applyManifests follows the manual. Pods exist only if they pass the namespace's security level.
func applyManifests(m machine) {
	must.Get(0, os.CopyFS(m.dir, os.DirFS("../../examples/kubernetes")))
	steps := regexp.MustCompile("(?s)```sh\n(bspctl cert authority.*?)```").FindSubmatch(must.Get(os.ReadFile("../../docs/platforms.md")))
	if said := m.sh("exec 2>&1\n" + string(steps[1])); strings.Contains(said, "Warning") {
		m.Error(said)
	}
	m.await(`test "$(kubectl -n lockstep get pdb -o jsonpath='{.items[*].status.expectedPods}')" = "3 3"`)
	m.await(`test $(kubectl -n lockstep get pods -o name | wc -l) = 6`)
}

func runPods(m machine) {
	m.sh("install -d -o 7400 volumes/shared; touch volumes/shared/hold; bspctl generate kronecker --scale 8 --output volumes/shared/edges.txt")
	k := newKubelet(m)
	k.sync()
	// As through kubectl port-forward, the client has addresses for the masters, and cannot look up their names.
	ctl := func(words string) string {
		m.Helper()
		m.write("root/client.toml", fmt.Sprintf("credential = 'operator.pem'\nmasters = ['%s:7400', '%s:7400', '%s:7400']",
			k.running["master-0"].ip, k.running["master-1"].ip, k.running["master-2"].ip))
		return m.sh("cp -u operator.pem probe root; BSP_CLUSTER=client.toml timeout -v -k 5 60 chroot root bspctl " + words)
	}
	ctl("submit pagerank --tasks 3 --input /shared/edges.txt --output /shared/ranks")
	m.sh("bspctl submit pagerank --tasks 3 --input volumes/shared/edges.txt --output ranks; diff -r ranks volumes/shared/ranks")

	id := strings.TrimSpace(ctl("submit ./probe --tasks 3 --checkpoint-every 5 --detach -- -steps 400 -hold /shared/hold"))
	var status wire.JobStatus
	bspctltest.Await(m, "a checkpoint", func() bool {
		must.Get(0, json.Unmarshal([]byte(ctl("job status --json "+id)), &status))
		return status.Checkpoint > 0 || status.State.Ended()
	})
	task := status.Tasks[0]
	if user := m.sh(fmt.Sprintf("stat -c %%u /proc/%d", task.PID)); user != "7401\n" {
		m.Errorf("a worker runs as user %s", user)
	}
	groom := task.Groom[len("pool:"):strings.LastIndex(task.Groom, "-")]
	k.stop(groom)
	if open := m.sh("find volumes/$1 -perm -o=w -o -name '*.pem' -perm -o=r", groom); open != "" {
		m.Errorf("workers can change or read %s", open)
	}
	m.sh("kubectl -n lockstep delete pod " + groom)
	m.await(`test $(kubectl -n lockstep get pods -o name | wc -l) = 6`)
	k.stop("master-0")
	k.sync()

	m.sh("rm volumes/shared/hold")
	if got, want := ctl("job wait "+id), m.sh("bspctl submit ./probe --tasks 3 -- -steps 400"); got != want {
		m.Errorf("the job gave %q, want %q", got, want)
	}
	if must.Get(0, json.Unmarshal([]byte(ctl("job status --json "+id)), &status)); status.ResumedFrom == 0 {
		m.Errorf("the job did not resume: %+v", status)
	}

	// This is the manual's way to replace a volume.
	ctl("master remove master-1")
	lost := k.running["master-1"].pod
	k.stop("master-1")
	m.sh("rm -r volumes/state-master-1")
	k.run(lost)
	m.await("BSP_CLUSTER=client.toml timeout -k 5 60 chroot root bspctl master add master-1 master-1.master.lockstep.svc:7400")
	k.sync()
	var cluster wire.ClusterStatus
	must.Get(0, json.Unmarshal([]byte(ctl("cluster status --json")), &cluster))
	if len(cluster.Grooms) != 3 || len(cluster.Masters) != 3 || slices.ContainsFunc(cluster.Masters, func(m wire.MasterStatus) bool { return m.Joining }) {
		m.Errorf("the cluster ends as %+v", cluster)
	}
}
