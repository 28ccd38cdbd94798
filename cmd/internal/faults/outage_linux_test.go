package faults

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/must"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/internal/bspctltest"
)

// slowJob starts a job that may fail only twice, and returns once it has a checkpoint.
func slowJob(t *testing.T, b *bench) (*trial, *bspctltest.Process) {
	const workload = "pagerank --input {kronecker} --undirected --iterations 600"
	r := &trial{t: t, c: startCluster(t, 3), want: b.undisturbed(t, workload), totals: &tally{counts: map[string]int{}}}
	client := b.start(t, r.c, workload, "--json", "--checkpoint-every", "5", "--max-attempts", "3")
	r.awaitJob("a checkpoint", func(job wire.JobStatus) bool { return job.Checkpoint > 0 })
	return r, client
}

func (r *trial) awaitJob(what string, done func(wire.JobStatus) bool) (job wire.JobStatus) {
	r.t.Helper()
	bspctltest.Await(r.t, what, func() bool {
		if job, _ = r.c.job(); !done(job) && job.State.Ended() {
			r.t.Fatalf("waiting for %s, but the job %s: %s", what, job.State, job.Error)
		}
		return done(job)
	})
	return job
}

func (r *trial) killWorkers() {
	for _, g := range r.c.grooms {
		signal(g.workers(), syscall.SIGKILL)
	}
}

func TestAJobWaitsOutTheStoreAndTheInput(t *testing.T) {
	t.Parallel()
	r, client := slowJob(t, newBench(t))
	says := func(text string, epoch uint64) func(wire.JobStatus) bool {
		return func(job wire.JobStatus) bool { return strings.Contains(job.Reason, text) && job.Epoch >= epoch }
	}
	storeBack := r.c.takeAway(r.c.store())
	first := r.awaitJob("a checkpoint to be skipped", says("without a checkpoint", 0))
	inputBack := r.c.takeAway(r.c.inputs())
	r.killWorkers()
	waiting := r.awaitJob("the store to be awaited", says(protocol.AwaitsFiles+"the cluster's store", first.Epoch+4))
	storeBack()
	r.awaitJob("the input to be awaited", says("cannot see the input", waiting.Epoch+2))
	inputBack()
	r.check(client.Wait())
	if job, _ := r.c.job(); job.ResumedFrom < first.Checkpoint {
		t.Errorf("it resumed from superstep %d, but had a checkpoint at %d", job.ResumedFrom, first.Checkpoint)
	}
}

func TestAnInputReplacedByOneOfTheSameSizeAndTimeFailsTheJob(t *testing.T) {
	t.Parallel()
	r, client := slowJob(t, newBench(t))
	path := filepath.Join(r.c.inputs(), "kronecker")
	old, edges := must.Get(os.Stat(path)), must.Get(os.ReadFile(path))
	must.Get(0, os.WriteFile(path, bytes.Replace(edges, []byte("1\n"), []byte("2\n"), 1), 0o600))
	must.Get(0, os.Chtimes(path, old.ModTime(), old.ModTime()))
	r.killWorkers()
	if result := client.Wait(); result.Status != 1 || !strings.Contains(result.Stderr, path+": changed since the job began") {
		t.Errorf("%+v", result)
	}
}
