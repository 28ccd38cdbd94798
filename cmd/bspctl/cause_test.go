package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/internal/bspctltest"
)

func TestTheTrueCauseIsNamed(t *testing.T) {
	t.Parallel()
	c := bspctltest.StartCluster(t, 1, 2, 2)
	id := c.Submit(bspctltest.Probe(t), "--tasks", "4", "--", "--steps", "1000000", "--hold", c.Write("hold", ""))
	job := c.AwaitJob(id, "every task to compute", func(job wire.JobStatus) bool {
		return job.Superstep > 0 && !slices.ContainsFunc(job.Tasks, func(t wire.TaskStatus) bool { return t.PID == 0 })
	})
	victim := job.Tasks[3]
	named := func(job wire.JobStatus) bool {
		return !slices.ContainsFunc(job.Tasks, func(t wire.TaskStatus) bool { return t.Silent != (t.Groom == victim.Groom) || t.Awaited != t.Silent })
	}
	tasks := "tasks 2–3 on groom " + victim.Groom

	c.Signal(victim.PID, syscall.SIGSTOP)
	job = c.AwaitJob(id, "the stopped worker's tasks to be named", named)
	c.Signal(victim.PID, syscall.SIGCONT)
	if !strings.Contains(job.Reason, tasks) {
		t.Errorf("during the stall: %s", job.Reason)
	}
	c.AwaitJob(id, "the stall to be reported", func(job wire.JobStatus) bool { return strings.Contains(fmt.Sprint(job.Stalls), tasks) })

	grooms := c.Status().Grooms
	c.Signal(grooms[slices.IndexFunc(grooms, func(g wire.GroomStatus) bool { return g.ID == victim.Groom })].PID, syscall.SIGKILL)
	c.AwaitJob(id, "the next attempt", func(now wire.JobStatus) bool {
		if now.Epoch == 1 && now.State == wire.Running {
			job = now
		}
		return now.Epoch > 1
	})
	if !named(job) {
		t.Errorf("as the groom's lease ran out: %s", job.Reason)
	}

	c.Run("job", "kill", string(id))
	status := strings.Join(strings.Fields(c.Run("job", "status", string(id))), " ")
	for _, text := range []string{"killed by admin", "latest failure groom " + victim.Groom + " was lost", "stalled " + tasks} {
		if !strings.Contains(status, text) {
			t.Errorf("the status lacks %q: %s", text, status)
		}
	}
	c.Run("job", "report", string(id), "--output", "report.html")
	wantInPage(t, filepath.Join(c.Dir, "report.html"), "<b>Killed</b> by admin", victim.Groom+" was lost", tasks+" did not run")
}
