package main

import (
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/fssuite"
	"github.com/lockstep-bsp/lockstep/cmd/internal/bspctltest"
)

func TestALaterRunCleansUpAfterAKilledEmbeddedJob(t *testing.T) {
	t.Parallel()
	sh, temp, results := bspctltest.NewShell(t), localFolder(t, t.TempDir()), localFolder(t, t.TempDir())
	sh.Env = append(sh.Env, "TMPDIR="+temp.URL)
	sh.Write("edges.txt", "1 2\n2 3\n")
	old := fssuite.Tree{"out.tsv": "old"}
	results.Put(old)
	attempt := func() bool {
		found, _ := filepath.Glob(results.At(".out.tsv.lockstep-*/1"))
		return len(found) == 1
	}
	later := func() { sh.Run("submit", "wcc", "--input", "edges.txt") }

	job := sh.Start("submit", "pagerank", "--input", "edges.txt", "--iterations", "1000000000", "--output", results.At("out.tsv"), "--overwrite")
	bspctltest.Await(t, "the job to start", attempt)
	if later(); !attempt() {
		t.Fatal("the staging of a live job was removed")
	}
	job.Signal(syscall.SIGKILL)
	if result := job.Wait(); result.Status != -1 || !attempt() {
		t.Fatalf("the job was not killed while it ran: %+v", result)
	}
	later()
	results.Want(old)
	temp.Want(fssuite.Tree{})
}

func TestAProgramRunByItselfCleansUpAfterOneThatWasKilled(t *testing.T) {
	t.Parallel()
	temp, results := localFolder(t, t.TempDir()), localFolder(t, t.TempDir())
	probe := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), bspctltest.Probe(t), args...)
		cmd.Env = append(cmd.Environ(), "TMPDIR="+temp.URL)
		return cmd
	}
	killed := probe("--output", results.At("out"), "--", "-hold", bspctltest.NewShell(t).Write("hold", ""))
	results.Must(killed.Start())
	bspctltest.Await(t, "the program to start", func() bool {
		found, _ := filepath.Glob(results.At(".out.lockstep-*/1"))
		return len(found) == 1
	})
	results.Must(killed.Process.Kill())
	results.Refused(killed.Wait(), "killed")
	results.Must(probe().Run())
	results.Want(fssuite.Tree{})
	temp.Want(fssuite.Tree{})
}
