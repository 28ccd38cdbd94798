package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/internal/bspctltest"
)

// groomIn runs a groom of one slot from a credential, in a folder.
func groomIn(c *bspctltest.Cluster, credential, dir string) *bspctltest.Process {
	return c.Start("groom", "run", "--credential", credential, "--dir", dir, "--listen", "127.0.0.1:0", "--slots", "1",
		"--masters", c.Leader().Address, "--worker-user", "root")
}

// awaitGroom returns the live groom whose folder is dir.
func awaitGroom(t *testing.T, c *bspctltest.Cluster, dir string) (groom wire.GroomStatus) {
	t.Helper()
	bspctltest.Await(t, "the groom in "+dir, func() bool {
		grooms := c.Status().Grooms
		i := slices.IndexFunc(grooms, func(g wire.GroomStatus) bool { return strings.HasSuffix(g.DataDir, "/"+dir+"/data") })
		if i >= 0 {
			groom = grooms[i]
		}
		return i >= 0
	})
	return groom
}

func TestGroomsOfAPool(t *testing.T) {
	t.Parallel()
	c := bspctltest.StartCluster(t, 1, 1, 1)
	c.Run("cert", "issue", "pool", "spot", "--authority", filepath.Join(c.Folder, "authority.pem"))
	c.Write("keeps/data/in/a.txt", "1 2\n2 3\n")
	keeps, empty := groomIn(c, "spot.pem", "keeps"), groomIn(c, "spot.pem", "empty")
	name := awaitGroom(t, c, "keeps").ID
	if other := awaitGroom(t, c, "empty").ID; !strings.HasPrefix(name, "spot:") || other == name {
		t.Fatalf("the grooms are named %s and %s", name, other)
	}

	c.Write("copy/member", strings.TrimPrefix(name, "spot:"))
	copied := groomIn(c, "spot.pem", "copy")
	copied.AwaitStderr("groom " + name + " is already running")
	if awaitGroom(t, c, "copy").ID == name || awaitGroom(t, c, "keeps").ID != name {
		t.Fatalf("a copy of its folder displaced %s: %+v", name, c.Status().Grooms)
	}
	const want = "1\t1\n2\t1\n3\t1\n"
	if c.Run("submit", "wcc", "--input", "groom://in", "--tasks", "4", "--output", "all"); c.Output("all") != want {
		t.Errorf("a job on named and pooled grooms gave %q", c.Output("all"))
	}

	stop(t, empty)
	stop(t, keeps)
	id := c.Submit("wcc", "--input", "groom://in", "--output", "later")
	c.AwaitJob(id, "the job to wait for the groom with files alone", func(job wire.JobStatus) bool {
		return strings.Contains(job.Reason, "on groom "+name+", which is down")
	})
	groomIn(c, "spot.pem", "keeps")
	if c.AwaitJob(id, "the groom to return by its name", succeeded); c.Output("later") != want {
		t.Errorf("then it gave %q", c.Output("later"))
	}

	c.Run("cert", "revoke", "spot.pem")
	for _, revoked := range []*bspctltest.Process{copied, groomIn(c, "spot.pem", "late")} {
		wantFailure(t, revoked.Wait(), 2, "must be replaced", "has been revoked")
	}
	wantFailure(t, c.Try("master", "run", "--credential", "spot.pem", "--dir", "m", "--store", "store", "--listen", "127.0.0.1:0"), 1, `the credential of pool "spot"`)
}

func TestASecondGroomOfOneNameIsRefused(t *testing.T) {
	t.Parallel()
	c := bspctltest.StartCluster(t, 1, 1, 1)
	first := c.Status().Grooms[0]
	credential := filepath.Join(c.Folder, first.ID, first.ID+".pem")
	wantFailure(t, groomIn(c, credential, "second").Wait(), 1, "already running at "+first.Address)
	if now := c.Status().Grooms; len(now) != 1 || now[0] != first {
		t.Errorf("the grooms are %+v, want only %+v", now, first)
	}

	// One that was replaced while it did not answer finds out when it wakes.
	c.Signal(first.PID, syscall.SIGSTOP)
	groomIn(c, credential, "second")
	awaitGroom(t, c, "second")
	c.Signal(first.PID, syscall.SIGCONT)
	bspctltest.Await(t, "the first groom to end", func() bool { return gone(first.PID) })
	if log, _ := os.ReadFile(filepath.Join(c.Folder, first.ID, "groom.log")); !strings.Contains(string(log), "is already running") {
		t.Errorf("the first groom logged:\n%s", log)
	}
}
