package faults

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/must"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/internal/bspctltest"
)

// heldJob is a job that runs until it is let go, and whose output depends on every message.
type heldJob struct {
	c    *cluster
	id   wire.JobID
	hold string
	// want is the output of an undisturbed run.
	want string
}

func startHeldJob(c *cluster) *heldJob {
	probe := bspctltest.Probe(c.t)
	j := &heldJob{c: c, hold: c.Write("hold", "")}
	j.want = bspctltest.NewShell(c.t).Run("submit", probe, "--tasks", tasks, "--", "-steps", "200")
	j.id = wire.JobID(strings.TrimSpace(c.Run("submit", probe, "--detach", "--tasks", tasks, "--output", "out",
		"--checkpoint-every", "5", "--max-attempts", "100", "--", "-steps", "200", "-hold", j.hold)))
	return j
}

func (j *heldJob) await(what string, done func(wire.JobStatus) bool) (job wire.JobStatus) {
	j.c.t.Helper()
	bspctltest.Await(j.c.t, what, func() bool {
		var err error
		job, err = j.c.client.Status(j.c.t.Context(), j.id)
		return err == nil && done(job)
	})
	return job
}

func (j *heldJob) finish() {
	must.Get(0, os.Remove(j.hold))
	j.c.Run("job", "wait", string(j.id))
	if got := j.c.Output("out"); got != j.want {
		j.c.t.Errorf("got %q, want %q", got, j.want)
	}
}

func checkpointed(job wire.JobStatus) bool { return job.State == wire.Running && job.Checkpoint > 0 }

func (c *cluster) groomOf(task wire.TaskStatus) *daemon {
	return c.grooms[slices.IndexFunc(c.grooms, func(g *daemon) bool { return g.name == task.Groom })]
}

// The daemons listen on every address of their own namespaces, so only what they advertise can be reached.
// The minority keeps the shared folders, so nothing but its epoch keeps its worker out of them.
func TestAPartitionFencesTheOldLeaderAndItsWorker(t *testing.T) {
	if !namespaces {
		t.Skip("a partition needs network namespaces")
	}
	t.Parallel()
	c := startCluster(t, 3)
	j := startHeldJob(c)
	before := j.await("a checkpoint", checkpointed)
	stranded := c.groomOf(before.Tasks[0])
	minority := only(c.leader(), stranded)
	// It is frozen, too, so that it wakes in the middle of its work when the job has long moved on.
	worker := stranded.workers()
	thaw := freeze(stranded.processes(), worker)
	heal := partition(minority, slices.DeleteFunc(c.daemons(), func(d *daemon) bool { return slices.Contains(minority, d) }))

	after := j.await("the majority to go on", func(job wire.JobStatus) bool {
		return job.Epoch > before.Epoch && job.State == wire.Running && job.Checkpoint > job.ResumedFrom
	})
	if after.ResumedFrom < before.Checkpoint || slices.ContainsFunc(after.Tasks, func(task wire.TaskStatus) bool { return task.Groom == stranded.name }) {
		t.Errorf("after %+v, the job went on as %+v", before, after)
	}
	if len(worker) != 1 || worker[0].Signal(syscall.Signal(0)) != nil {
		t.Fatal("no old worker is left to be fenced")
	}
	thaw()
	j.finish()
	heal()
	bspctltest.Await(t, "the groom to rejoin", func() bool {
		status, err := c.client.Cluster(t.Context())
		return err == nil && len(status.Grooms) == len(c.grooms)
	})
	c.awaitClean()
	if got := c.Output("out"); got != j.want {
		t.Errorf("the minority changed the output to %q", got)
	}
}

func TestGroomsThatCannotReachEachOtherAreNotUsedTogether(t *testing.T) {
	if !namespaces {
		t.Skip("a cut needs network namespaces")
	}
	t.Parallel()
	c := startCluster(t, 3)
	j := startHeldJob(c)
	before := j.await("a checkpoint", checkpointed)
	grooms := slices.DeleteFunc(slices.Clone(c.grooms), func(g *daemon) bool {
		return !slices.ContainsFunc(before.Tasks, func(task wire.TaskStatus) bool { return task.Groom == g.name })
	})
	defer cut(grooms[:1], grooms[1:])()
	j.await("another attempt", func(job wire.JobStatus) bool { return job.Epoch > before.Epoch })
	j.finish()
}

func TestWorkersExitWhenTheirGroomIsKilled(t *testing.T) {
	t.Parallel()
	c := startCluster(t, 2)
	j := startHeldJob(c)
	victim := c.groomOf(j.await("a checkpoint", checkpointed).Tasks[0])
	restart := crash(victim)
	bspctltest.Await(t, "the orphan to exit", func() bool { return len(victim.workers()) == 0 })
	restart()
	j.finish()
	c.awaitClean()
}
