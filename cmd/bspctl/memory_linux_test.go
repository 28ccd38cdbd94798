package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/fssuite"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/internal/bspctltest"
)

// wantOneLine checks that a command failed, and said only that.
func wantOneLine(t *testing.T, got bspctltest.Result, text string) {
	t.Helper()
	if got.Status != 1 || got.Stdout != "" || !strings.Contains(got.Stderr, text) || strings.Count(strings.TrimSpace(got.Stderr), "\n") > 0 {
		t.Errorf("got %+v, want status 1 and one line with %q", got, text)
	}
}

func TestAFullScratchDiskIsAClearErrorAndLeavesNothing(t *testing.T) {
	t.Parallel()
	sh, disk, results := bspctltest.NewShell(t), t.TempDir(), localFolder(t, t.TempDir())
	// Whatever is left on the disk is listed on standard output.
	const script = `mount -t tmpfs -o size=1m none "$0" || exit; TMPDIR=$0 "$@"; status=$?; ls -A "$0"; exit $status`
	onSmallDisk := []string{"unshare", "--map-root-user", "--mount", "sh", "-c", script, disk}
	if said, err := exec.Command(onSmallDisk[0], append(onSmallDisk[1:], "true")...).CombinedOutput(); err != nil {
		t.Skipf("no mount namespace: %v: %s", err, said)
	}
	sh.Run("generate", "kronecker", "--scale", "15", "--output", "edges")
	sh.Wrapper = onSmallDisk
	wantOneLine(t, sh.Try("submit", "pagerank", "--input", "edges", "--memory", "40MiB", "--output", results.At("out")),
		"its scratch folder "+disk+" is full")
	results.Want(fssuite.Tree{})
}

func TestUnderALimitOnDataAGraphSpillsAndAGreedyProgramEndsInOneLine(t *testing.T) {
	t.Parallel()
	sh, temp, results := bspctltest.NewShell(t), localFolder(t, t.TempDir()), localFolder(t, t.TempDir())
	sh.Env = append(sh.Env, "TMPDIR="+temp.URL, "GOMAXPROCS=2")
	sh.Run("generate", "kronecker", "--scale", "17", "--output", "edges")
	free := bspctltest.JSON[wire.JobStatus](sh, "submit", "wcc", "--input", "edges", "--output", "free")

	sh.Wrapper = []string{"sh", "-c", `ulimit -s 1024; ulimit -d $((160 << 10)); exec "$@"`, "sh"}
	held := bspctltest.JSON[wire.JobStatus](sh, "submit", "wcc", "--input", "edges", "--output", "held")
	if sh.Output("held") != sh.Output("free") || free.Spilled != 0 || held.Spilled == 0 || held.PeakMemory == 0 {
		t.Errorf("the results differ, or these do not: %+v, %+v", free, held)
	}
	// The kernel may grant one request that passes the limit, so either it or the groom ends the program.
	wantOneLine(t, sh.Try("submit", bspctltest.Probe(t), "--output", results.At("out"), "--", "-hoard", "200", "-hold", sh.Write("hold", "")), " 160 MiB")
	results.Want(fssuite.Tree{})
	temp.Want(fssuite.Tree{})
}

func TestALowLimitOnDataIsEnoughOrIsRefusedAtOnce(t *testing.T) {
	t.Parallel()
	sh, temp, results := bspctltest.NewShell(t), localFolder(t, t.TempDir()), localFolder(t, t.TempDir())
	sh.Env = append(sh.Env, "TMPDIR="+temp.URL, "GOMAXPROCS=2")
	edges := sh.Write("edges", "1 2\n")
	sh.Wrapper = []string{"sh", "-c", `ulimit -s 1024; ulimit -d $((100 << 10)); exec "$@"`, "sh"}
	wantOneLine(t, sh.Try("submit", "wcc", "--input", edges, "--output", results.At("out")), "is 100 MiB, and bspctl needs at least 105 MiB")
	results.Want(fssuite.Tree{})
	temp.Want(fssuite.Tree{})

	// With cgo, the threads of these tasks would not fit with the usual stacks.
	sh.Wrapper[2] = `ulimit -S -s 8192; ulimit -d $((140 << 10)); exec "$@"`
	sh.Run("submit", "wcc", "--input", edges, "--tasks", "4")
	script := sh.Write("stack.py", "import resource, sys\nsys.exit(f'stack {resource.getrlimit(resource.RLIMIT_STACK)[0] >> 10}')\n")
	if got := sh.Try("submit", script); !strings.Contains(got.Stderr, "stack 8192") {
		t.Errorf("a script has another limit on its stack: %+v", got)
	}
}

func TestAProgramRunByItselfIsHeldToItsMemory(t *testing.T) {
	t.Parallel()
	hold := bspctltest.NewShell(t).Write("hold", "")
	said, err := exec.CommandContext(t.Context(), bspctltest.Probe(t), "--tasks", "2", "--memory", "16MiB", "--", "-hoard", "20", "-hold", hold).CombinedOutput()
	if err == nil || !strings.HasSuffix(string(said), "over its limit of 32 MiB: raise --memory\n") {
		t.Errorf("got %v: %s", err, said)
	}
}

func TestARemoteSavedGraphIsMappedFromTheGroomsCache(t *testing.T) {
	t.Parallel()
	c := bspctltest.StartCluster(t, 1, 1, 2)
	c.Write("edges", "1 2\n2 3\n3 1\n3 4\n")
	c.Run("submit", "save", "--input", "edges", "--tasks", "2", "--output", "groom://groom-1/saved")
	want := c.Run("submit", "pagerank", "--input", "edges", "--tasks", "2")
	var first os.FileInfo
	for range 2 {
		got := c.Run("submit", "pagerank", "--input", "groom://groom-1/saved")
		cached, _ := filepath.Glob(filepath.Join(c.Folder, "groom-1", "work", "cache", "input-*"))
		if got != want || len(cached) != 2 {
			t.Fatalf("got %q from %v, want %q", got, cached, want)
		}
		part, err := os.Stat(cached[0])
		if first = cmp.Or(first, part); err != nil || !os.SameFile(first, part) {
			t.Errorf("the part was fetched again: %v", err)
		}
	}
}

func TestAGraphWhoseVerticesDoNotFitSaysHowMuchIsEnough(t *testing.T) {
	t.Parallel()
	sh := bspctltest.NewShell(t)
	sh.Env = append(sh.Env, "GOMAXPROCS=2")
	for name, c := range map[string]struct {
		vertices int
		id       string
		program  []string
	}{
		"dense":  {1_000_000, "%d", []string{"wcc"}},
		"hashed": {600_000, "9%011d", []string{"wcc"}},
		"text":   {600_000, "account-%d", []string{"wcc"}},
		"values": {400_000, "%d", []string{"betweenness", "--samples", "2"}},
	} {
		var edges strings.Builder
		for v := 0; v < c.vertices; v += 2 {
			fmt.Fprintf(&edges, c.id+" "+c.id+"\n", v, v+1)
		}
		args := slices.Concat([]string{"submit"}, c.program, []string{"--input", sh.Write(name, edges.String()), "--output", name + ".tsv", "--memory"})
		refusal := sh.Try(append(args, "48MiB")...)
		wantOneLine(t, refusal, "a task has 48 MiB")
		if advice := regexp.MustCompile(`needs about (\d\d|1\d\d) MiB`).FindStringSubmatch(refusal.Stderr); advice == nil {
			t.Errorf("%s: %s", name, refusal.Stderr)
		} else {
			sh.Run(append(args, advice[1]+"MiB")...)
		}
	}
}
