package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/python/pythontest"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/internal/bspctltest"
)

func TestANewProgramPassesItsTestAndRunsOnTwoGrooms(t *testing.T) {
	t.Parallel()
	c := bspctltest.StartCluster(t, 1, 2, 2)
	c.Run("init", "my ring")
	const lockstep = "github.com/lockstep-bsp/lockstep/bsp/"
	for _, args := range [][]string{
		{"test"},
		{"build", "-ldflags=-w"},
		// Its go.mod must serve for whatever else a program may come to import.
		{"list", "-deps", lockstep + "graph/vertex", lockstep + "graph/algo", lockstep + "client", lockstep + "streaming"},
	} {
		cmd := exec.Command("go", args...)
		cmd.Dir = filepath.Join(c.Dir, "my ring")
		cmd.Env = append(cmd.Environ(), "GOFLAGS=-mod=readonly", "GOWORK=off")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("go %s: %v\n%s", args[0], err, out)
		}
	}
	job := bspctltest.JSON[wire.JobStatus](c.Shell, "submit", "my ring/my-ring", "--tasks", "2", "--output", "sums")
	if len(job.Tasks) != 2 || job.Tasks[0].Groom == job.Tasks[1].Groom {
		t.Errorf("the tasks are %+v, want one on each groom", job.Tasks)
	}
	if got, want := c.Output("sums"), "0\t3\n1\t3\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestKMeansGivesTheSameBytesInGoAndPythonWhenAGroomIsKilled(t *testing.T) {
	t.Parallel()
	c := bspctltest.StartCluster(t, 1, 2, 2)
	// Points that thin out along a curve keep the centres creeping for over a hundred supersteps.
	var points strings.Builder
	for i := range 1000 {
		x := float64(i) / 7
		fmt.Fprintf(&points, "%v,%v\n", x*x*x/1e4, x/100)
	}
	flags := []string{"--input", c.Write("points.csv", points.String()), "--tasks", "2", "--iterations", "1000"}
	kmeans := func(more ...string) []string { return append(append(more, flags...), "--", "--k", "12") }
	inGo := bspctltest.Build(t, "examples/kmeans")
	want := c.Run(kmeans("submit", inGo)...)
	if strings.Count(want, "\n") != 12 {
		t.Fatalf("got\n%swant 12 centres", want)
	}

	for _, program := range []string{inGo, filepath.Join(bspctltest.Root(t), "examples/python/kmeans.py")} {
		if program != inGo {
			pythontest.Require(t)
			if got := c.Run(kmeans("submit", program)...); got != want {
				t.Errorf("Python gave\n%sand Go\n%s", got, want)
			}
		}
		c.Up()
		grooms := pids(c.Status())
		id := c.Submit(program, kmeans("--checkpoint-every", "1")...)
		job := c.AwaitJob(id, "a checkpoint", checkpointed)
		c.Signal(grooms[job.Tasks[1].Groom], syscall.SIGKILL)
		if job = c.AwaitJob(id, "success", succeeded); job.ResumedFrom == 0 {
			t.Errorf("%s did not resume from a checkpoint", job.Name)
		}
		if got := c.Run("job", "wait", string(id)); got != want {
			t.Errorf("%s gave, after losing a groom,\n%swant\n%s", job.Name, got, want)
		}
	}
}

// A program that runs by itself parses its flags with other code than submit's.
func TestAProgramAloneGetsTheSameSettingsAsUnderSubmit(t *testing.T) {
	t.Parallel()
	shell, probe := bspctltest.NewShell(t), bspctltest.Probe(t)
	_, help, _ := strings.Cut(shell.Run("submit", "--help"), "Flags for the program:")
	help, _, _ = strings.Cut(help, "Output:")
	flags := regexp.MustCompile(`(?m)^ +--(\S+)( \S)?`).FindAllStringSubmatch(help, -1)
	if len(flags) < 10 {
		t.Fatalf("found only the flags %q in the help", flags)
	}
	for _, flag := range flags {
		name, given, setting := flag[1], "--"+flag[1], flag[1]+"=true"
		switch {
		case name == "input" || name == "vertices":
			given, setting = given+"="+shell.Write("edges.txt", "1 2\n"), name+"="
		case name == "no-header":
			name, setting = "header", "header=false"
		case flag[2] != "":
			given, setting = given+"=1", name+"=1"
		}
		if out, err := exec.Command(probe, given, "--", "-setting", name).Output(); err != nil || string(out) != setting+"\n" {
			t.Errorf("with %s the program alone printed %q (%v), want %s", given, out, err, setting)
		}
	}
}

func TestAStuckScriptShowsItsOwnStack(t *testing.T) {
	t.Parallel()
	pythontest.Require(t)
	shell := bspctltest.NewShell(t)
	// An interrupt stops the script as the timeout would, but cannot come before it has started.
	shell.Write("program.py", "import lockstep, time\ndef ponder(peer):\n    print('pondering')\n    time.sleep(600)\nlockstep.main(ponder)\n")
	bspctl := shell.Start("submit", "program.py", "--superstep-timeout", "10m")
	bspctl.AwaitStderr("pondering")
	bspctl.Signal(syscall.SIGINT)
	if result := bspctl.Wait(); !strings.Contains(result.Stderr, " in ponder\n") {
		t.Errorf("got %+v, want the script's stack", result)
	}
}

func TestAnExceptionReachesTheSubmitter(t *testing.T) {
	t.Parallel()
	pythontest.Require(t)
	shell := bspctltest.NewShell(t)
	shell.Write("parts/sums.py", "def share(n):\n    return 1 / n\n")
	shell.Write("program.py", "import lockstep, sums\nprint('stray')\nlockstep.main(lambda peer: sums.share(peer.rank))\n")
	result := shell.Try("submit", "program.py", "--file", "parts/sums.py", "--max-attempts", "1")
	for _, want := range []string{"[task 0] stray", "ZeroDivisionError", `sums.py", line 2, in share`} {
		if result.Status != 1 || result.Stdout != "" || !strings.Contains(result.Stderr, want) {
			t.Errorf("got %+v, want a failure that says %q", result, want)
		}
	}
}

func TestAChildDiesWithItsWorkerThoughTheGroomIsFrozen(t *testing.T) {
	t.Parallel()
	pythontest.Require(t)
	shell := bspctltest.NewShell(t)
	shell.Write("program.py", `import lockstep, os, time
lockstep.main(lambda peer: (print("child", os.getpid(), "of", os.getppid(), "sleeps"), time.sleep(600)))
`)
	bspctl := shell.Start("submit", "program.py")
	said := regexp.MustCompile(`child (\d+) of (\d+)`).FindStringSubmatch(bspctl.AwaitStderr("sleeps"))
	child, _ := strconv.Atoi(said[1])
	worker, _ := strconv.Atoi(said[2])
	bspctl.Signal(syscall.SIGSTOP)
	if err := syscall.Kill(worker, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	bspctltest.Await(t, "the child to die", func() bool { return gone(child) })
	bspctl.Signal(syscall.SIGINT)
	bspctl.Signal(syscall.SIGCONT)
	bspctl.Wait()
}
