package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/python/pythontest"
	"github.com/lockstep-bsp/lockstep/cmd/internal/bspctltest"
)

// declaring returns a script that needs a package from a folder of wheels, and spoils its copy of it.
func declaring(requirement, wheels string) string {
	return fmt.Sprintf(`#!/usr/bin/env -S uv run --script
# /// script
# dependencies = [%q]
# [tool.uv]
# no-index = true
# find-links = [%q]
# python-downloads = "never"
# ///
import greeting, lockstep

def run(peer):
    peer.print(greeting.VERSION)
    peer.sync()
    open(greeting.__file__, "w").write("VERSION = 'spoilt'")

lockstep.main(run)
`, requirement, wheels)
}

func TestAScriptGetsTheDependenciesThatItDeclares(t *testing.T) {
	t.Parallel()
	pythontest.RequireTool(t, "uv", "--version")
	wheels, own := t.TempDir(), t.TempDir()
	pythontest.Wheel(t, wheels, "1.0")
	c := bspctltest.StartCluster(t, 1, 1, 2)
	c.Env = append(c.Env, "UV_CACHE_DIR="+own)
	c.Write("locked.py", declaring("greeting", wheels))
	lock := exec.Command("uv", "lock", "--no-cache", "--script", filepath.Join(c.Dir, "locked.py"))
	if printed, err := lock.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, printed)
	}
	pythontest.Wheel(t, wheels, "2.0")
	c.Write("latest.py", declaring("greeting", wheels))
	for _, script := range [][2]string{{"latest.py", "2.0\n2.0\n"}, {"locked.py", "1.0\n1.0\n"}, {"latest.py", "2.0\n2.0\n"}} {
		if got := c.Run("submit", script[0], "--tasks", "2"); got != script[1] {
			t.Errorf("%s gave %q, want %q", script[0], got, script[1])
		}
	}
	if len(holding(t, c.Folder, `VERSION = "2.0"`)) == 0 {
		t.Error("the groom has not kept the package")
	}

	c.Write("greedy.py", declaring("greeting>2", wheels))
	job := c.AwaitJob(c.Submit("greedy.py"), "failure", failed)
	if job.Epoch != 1 || !strings.Contains(job.Error, "dependencies that greedy.py declares") || !strings.Contains(job.Error, "greeting>2") {
		t.Errorf("attempt %d failed with %q", job.Epoch, job.Error)
	}

	c.Env = append(c.Env, "BSP_CLUSTER=")
	if got := c.Run("submit", "latest.py"); got != "2.0\n" || len(holding(t, own, `VERSION = "2.0"`)) == 0 {
		t.Errorf("embedded, it gave %q, or did not use its user's cache", got)
	}
}

func TestAFolderIsShippedWithoutItsHiddenFiles(t *testing.T) {
	t.Parallel()
	pythontest.Require(t)
	shell := bspctltest.NewShell(t)
	for _, name := range []string{"__init__.py", ".env", ".git/HEAD", "__pycache__/stale.pyc", "empty/.keep"} {
		shell.Write("src/shapes/"+name, "")
	}
	shell.Write("src/shapes/flat/square.py", "SIDES = 4\n")
	tool := shell.Write("elsewhere/tool", "#!/bin/sh\necho linked\n")
	link := filepath.Join(shell.Dir, "src/shapes/tool")
	if os.Chmod(tool, 0o700) != nil || os.Symlink(tool, link) != nil {
		t.Fatal("cannot make the tool")
	}
	shell.Write("program.py", `import lockstep, os, subprocess
from shapes.flat import square
def run(peer):
    folder = peer.side_file("shapes")
    peer.print(square.SIDES, sorted(os.listdir(folder)), subprocess.check_output(folder / "tool"))
lockstep.main(run)
`)
	const want = `4 ['__init__.py', 'empty', 'flat', 'tool'] b'linked\n'` + "\n"
	if got := shell.Run("submit", "program.py", "--file", "src/shapes/"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	shell.Run("check", "program.py", "--tasks", "1", "--file", "src/shapes/")

	if err := os.Symlink("..", filepath.Join(shell.Dir, "src/shapes/flat/loop")); err != nil {
		t.Fatal(err)
	}
	wantFailure(t, shell.Try("submit", "program.py", "--file", "src/shapes"), 1, "symbolic links")
}

func TestTheValueOfAVariableReachesOnlyTheStoreAndTheWorker(t *testing.T) {
	t.Parallel()
	pythontest.Require(t)
	const secret = "correct horse, battery"
	c := bspctltest.StartCluster(t, 1, 1, 1)
	c.Write("program.py", `import lockstep, os
def run(peer):
    raise lockstep.Error(f"{os.environ['TOKEN']} is refused with {len(os.environ['TOKEN'])} letters at level {os.environ['LEVEL']}")
lockstep.main(run)
`)
	id := c.Submit("program.py", "--env", "TOKEN="+secret, "--env", "LEVEL=2")
	job := c.AwaitJob(id, "failure", failed)
	if !strings.Contains(job.Error, "$TOKEN is refused with 22 letters at level 2") {
		t.Errorf("the job failed with %q", job.Error)
	}
	if paths := holding(t, c.Folder, secret); len(paths) != 1 || filepath.Base(filepath.Dir(paths[0])) != "artifacts" {
		t.Errorf("the value is in %q, want only an artifact of the store", paths)
	}
}
