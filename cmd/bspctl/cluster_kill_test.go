package main

import (
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/internal/bspctltest"
)

func TestClusterKillHitsOnlyWhatWasMeant(t *testing.T) {
	t.Parallel()
	c := bspctltest.StartCluster(t, 1, 2, 1)
	refuses := func(cause string, args ...string) {
		t.Helper()
		result := c.Try(append([]string{"cluster", "kill", "--dir", c.Folder}, args...)...)
		if result.Status != 1 || !strings.Contains(result.Stderr, cause) {
			t.Errorf("%v: got %+v, want %q", args, result, cause)
		}
	}
	before, hold := pids(c.Status()), c.Write("hold", "")
	id := string(c.Submit(bspctltest.Probe(t), "--checkpoint-every", "1", "--", "-hold", hold))
	busy := c.AwaitJob(wire.JobID(id), "the job to run", computing).Tasks[0].Groom
	idle := map[string]string{"groom-1": "groom-2", "groom-2": "groom-1"}[busy]
	refuses("has no groom-3, only master-1, groom-1, groom-2", "groom-3")
	refuses("has no task on "+idle, idle, "--during", id)

	c.Run("cluster", "kill", busy, "--dir", c.Folder, "--during", id)
	refuses(busy+" is not running", busy)
	c.Up()
	remove(t, hold)
	if job := bspctltest.JSON[wire.JobStatus](c.Shell, "job", "wait", id); job.Epoch != 2 {
		t.Errorf("the job ended in epoch %d, want 2", job.Epoch)
	}
	refuses("nothing was killed: job "+id+" has already ended", idle, "--during", id)
	for name, pid := range pids(c.Status()) {
		if (pid != before[name]) != (name == busy) {
			t.Errorf("after a kill of %s, %s went from process %d to %d", busy, name, before[name], pid)
		}
	}
}
