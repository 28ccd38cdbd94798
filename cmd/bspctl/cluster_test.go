package main

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/internal/bspctltest"
)

func TestTasksRunBesideTheirData(t *testing.T) {
	t.Parallel()
	c := bspctltest.StartCluster(t, 1, 2, 4)
	holder := c.Status().Grooms[1]
	c.Run("generate", "grid", "--side", "30", "--output", filepath.Join(holder.DataDir, "grid.txt"))
	for tasks, wantLocal := range map[int]int{3: 3, 6: 4} {
		out := fmt.Sprint("out", tasks)
		job := bspctltest.JSON[wire.JobStatus](c.Shell, "submit", "wcc", "--input", "groom://grid.txt", "--tasks", strconv.Itoa(tasks), "--output", out)
		local := 0
		for _, task := range job.Tasks {
			if task.Local != (task.Groom == holder.ID) {
				t.Errorf("%+v, but the file is on %s", task, holder.ID)
			} else if task.Local {
				local++
			}
		}
		if len(job.Tasks) != tasks || local != wantLocal {
			t.Errorf("%d of %d tasks are local, want %d of %d", local, len(job.Tasks), wantLocal, tasks)
		}
		if n := strings.Count(c.Output(out), "\t0\n"); n != 900 {
			t.Errorf("with %d tasks, the grid's one component has %d vertices, want 900", tasks, n)
		}
	}
}

func TestUpRestartsWhatIsDownAndDownLeavesNothing(t *testing.T) {
	t.Parallel()
	c := bspctltest.StartCluster(t, 3, 2, 2)
	before, leader := pids(c.Status()), c.Leader()
	c.Signal(leader.PID, syscall.SIGKILL)
	c.Signal(before["groom-1"], syscall.SIGKILL)
	c.Run("cluster", "up", "--dir", c.Folder, "--grooms", "3")
	after := pids(bspctltest.JSON[wire.ClusterStatus](c.Shell, "cluster", "status", "--dir", c.Folder))
	for name, pid := range after {
		if isNew := name == leader.ID || name == "groom-1" || name == "groom-3"; len(after) != 6 || pid == 0 || isNew == (pid == before[name]) {
			t.Errorf("after killing %s and groom-1, the processes went from %v to %v", leader.ID, before, after)
		}
	}

	hold := c.Write("hold", "")
	id := c.Submit(bspctltest.Probe(t), "--tasks", "3", "--", "-hold", hold)
	for rank, task := range c.AwaitJob(id, "the job to run", computing).Tasks {
		after[fmt.Sprint("task ", rank)] = task.PID
	}
	c.Signal(after["groom-2"], syscall.SIGSTOP)
	c.Run("cluster", "down", "--dir", c.Folder)
	for name, pid := range after {
		bspctltest.Await(t, name+" to end", func() bool { return gone(pid) })
	}

	squatter, err := net.Listen("tcp", leader.Address)
	if err != nil {
		t.Fatal(err)
	}
	result := c.Try("cluster", "up", "--dir", c.Folder)
	if squatter.Close(); result.Status != 1 || !strings.Contains(result.Stderr, leader.ID+" will not start: listen tcp "+leader.Address) {
		t.Errorf("with a port taken: %+v", result)
	}
	remove(t, hold)
	c.Up()
	c.Run("job", "wait", string(id))
	if attempts := bspctltest.JSON[wire.JobDetail](c.Shell, "job", "history", string(id)).Attempts; attempts[0].Charged {
		t.Errorf("cluster down cost the job an attempt: %+v", attempts)
	}
}

func TestInterruptedClientLeavesAClusterJobRunning(t *testing.T) {
	t.Parallel()
	c := bspctltest.StartCluster(t, 1, 1, 1)
	hold := c.Write("hold", "")
	submit := c.Start("submit", bspctltest.Probe(t), "--cluster", c.Profile, "--", "-hold", hold)
	id := strings.Fields(submit.AwaitStderr("\n"))[1]
	submit.Signal(syscall.SIGINT)
	wantFailure(t, submit.Wait(), 1, "bspctl job kill "+id+" --cluster "+c.Profile)

	c.Run("job", "suspend", id, "--grace", "0s")
	suspended := c.Start("job", "wait", id)
	suspended.AwaitStderr("waiting to be resumed")
	suspended.Signal(syscall.SIGINT)
	wantFailure(t, suspended.Wait(), 1, "stays suspended\n  to resume it:  bspctl job resume "+id)
	c.Run("job", "resume", id)

	// The one who follows it is told why it pauses, and outlasts the loss of the only master.
	wait := c.Start("job", "logs", id, "--follow")
	other := c.Start("submit", bspctltest.Probe(t), "--", "-say", "after")
	other.AwaitStderr("waiting: ")
	c.Signal(c.Leader().PID, syscall.SIGKILL)
	other.AwaitStderr("paused: cannot reach the cluster")
	c.Up()
	remove(t, hold)
	if result := other.Wait(); result.Status != 0 || result.Stdout != "after\n" {
		t.Errorf("%+v", result)
	}
	if result := wait.Wait(); result.Status != 0 {
		t.Errorf("%+v", result)
	}
	c.Run("job", "wait", id)
}

func TestInterruptedEmbeddedJobLeavesNothing(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		shell, scratch := bspctltest.NewShell(t), t.TempDir()
		shell.Env = append(shell.Env, "TMPDIR="+scratch)
		submit := shell.Start("submit", bspctltest.Probe(t), "--tasks", "2", "--output", "out", "--", "-hold", scratch, "-say", "begun")
		submit.AwaitStderr("begun")
		submit.Signal(signal)
		if result := submit.Wait(); result.Status != 1 || !strings.HasSuffix(result.Stderr, "bspctl: interrupted\n") {
			t.Errorf("%v: %+v", signal, result)
		}
		for _, dir := range []string{shell.Dir, scratch} {
			if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
				t.Errorf("%v left %v (%v)", signal, left, err)
			}
		}
	}
}
