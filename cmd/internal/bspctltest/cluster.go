package bspctltest

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/client"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// Cluster is a cluster of real processes, with a shell whose commands go to it.
type Cluster struct {
	*Shell
	// Folder is the one given to cluster up, and Profile the administrator's profile in it.
	Folder, Profile string
	Client          *client.Client
}

// StartCluster runs cluster up, with any more flags. The cluster stops when the test ends, even by a crash
// or a timeout. If the test fails, the ends of the daemons' logs are shown.
func StartCluster(t testing.TB, masters, grooms, slots int, flags ...string) *Cluster {
	t.Helper()
	c := &Cluster{Shell: NewShell(t), Folder: t.TempDir()}
	c.Profile = filepath.Join(c.Folder, "client.toml")
	c.Env = append(c.Env, "BSP_CLUSTER="+c.Profile)
	t.Cleanup(Guard(t, c.Folder))
	c.Run(append([]string{"cluster", "up", "--dir", c.Folder,
		"--masters", strconv.Itoa(masters), "--grooms", strconv.Itoa(grooms), "--slots", strconv.Itoa(slots)}, flags...)...)
	var err error
	if c.Client, err = client.Open(c.Profile); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Client.Close() })
	return c
}

// Guard runs cluster down on a folder, if it holds a cluster when stop is called or this process ends.
func Guard(t testing.TB, folder string) (stop func()) {
	t.Helper()
	// The guard waits for a pipe to close, which no death of this process can prevent.
	guard := exec.Command("sh", "-c", `read _; [ ! -e "$1/cluster.toml" ] || exec "$0" cluster down --dir "$1"`, Binary(t), folder)
	var said buffer
	guard.Stderr, guard.SysProcAttr = &said, &syscall.SysProcAttr{Setpgid: true}
	pipe, err := guard.StdinPipe()
	if err == nil {
		err = guard.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	return func() {
		if t.Failed() {
			showLogs(t, folder)
		}
		pipe.Close()
		if err := guard.Wait(); err != nil {
			t.Errorf("cluster down: %v\n%s", err, &said)
		}
	}
}

func showLogs(t testing.TB, folder string) {
	const most = 25
	logs, _ := filepath.Glob(filepath.Join(folder, "*", "*.log"))
	for _, path := range logs {
		text, _ := os.ReadFile(path)
		lines := slices.Collect(strings.Lines(string(text)))
		t.Logf("%s ends:\n%s", path, strings.Join(lines[max(0, len(lines)-most):], ""))
	}
}

// With returns a shell in a new folder, for a subtest, whose commands go to the cluster.
func (c *Cluster) With(t testing.TB) *Shell {
	s := NewShell(t)
	s.Env = slices.Clone(c.Env)
	return s
}

// Up restarts whichever daemons are down.
func (c *Cluster) Up() {
	c.t.Helper()
	c.Run("cluster", "up", "--dir", c.Folder)
}

// Status returns the leader's view of the cluster.
func (c *Cluster) Status() wire.ClusterStatus {
	c.t.Helper()
	status, err := c.Client.Cluster(c.t.Context())
	if err != nil {
		c.t.Fatal(err)
	}
	return status
}

// Leader returns the master that leads.
func (c *Cluster) Leader() wire.MasterStatus {
	c.t.Helper()
	masters := c.Status().Masters
	return masters[slices.IndexFunc(masters, func(m wire.MasterStatus) bool { return m.Leader })]
}

// Signal sends a signal to a daemon or a worker, by the pid that a status gave.
func (c *Cluster) Signal(pid int, signal syscall.Signal) {
	c.t.Helper()
	if pid <= 0 { // which would mean a whole group of processes
		c.t.Fatalf("%d is no process", pid)
	}
	if err := syscall.Kill(pid, signal); err != nil {
		c.t.Fatalf("signalling %d: %v", pid, err)
	}
}

// Submit runs submit --detach with a program and its flags.
func (c *Cluster) Submit(program string, args ...string) wire.JobID {
	c.t.Helper()
	return wire.JobID(strings.TrimSpace(c.Run(append([]string{"submit", program, "--detach"}, args...)...)))
}

// AwaitJob waits until a job's status satisfies done. The test fails if the job ends before it does.
func (c *Cluster) AwaitJob(id wire.JobID, what string, done func(wire.JobStatus) bool) (job wire.JobStatus) {
	c.t.Helper()
	Await(c.t, what, func() bool {
		var err error
		if job, err = c.Client.Status(c.t.Context(), id); err != nil {
			c.t.Fatal(err)
		}
		satisfied := done(job)
		if !satisfied && job.State.Ended() {
			c.t.Fatalf("waiting for %s, but job %s %s: %s", what, id, job.State, job.Error)
		}
		return satisfied
	})
	return job
}
