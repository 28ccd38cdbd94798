package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/internal/bspctltest"
)

func TestPlansAndStandardInput(t *testing.T) {
	t.Parallel()
	cluster := bspctltest.StartCluster(t, 1, 2, 2)
	for name, s := range map[string]*bspctltest.Shell{"embedded": bspctltest.NewShell(t), "on a cluster": cluster.Shell} {
		// As Notepad saves it.
		s.Write("a folder/p.toml", "\uFEFF"+strings.ReplaceAll(`output = "out.csv"
tasks = 3
[[edges]]
input = ["e.txt", "-"]
no_header = true
[[step]]
run = "wcc"
[[step]]
keep_largest = "component"
`, "\n", "\r\n"))
		s.Write("a folder/e.txt", "1 2\n7 8\n")
		s.Stdin = "2 3\n"
		job := bspctltest.JSON[wire.JobStatus](s, "submit", "a folder/p.toml", "--tasks", "2")
		out, _ := os.ReadFile(filepath.Join(s.Dir, "a folder", "out.csv"))
		if string(out) != "id,component\n1,1\n2,1\n3,1\n" || job.Name != "p.toml" || len(job.Tasks) != 2 || job.Numbers["step 2 kept"] != 3 {
			t.Errorf("%s: got %q of %+v", name, out, job)
		}
		s.Stdin = "1 2\n2 3\n3 4\n5\n"
		for _, command := range []string{"submit wcc --input -", "inspect -"} {
			wantFailure(t, s.Try(strings.Fields(command)...), 1, " standard input:4: ")
		}
		s.Stdin = ""
		wantFailure(t, s.Try("submit", "wcc", "--input", "-"), 1, "standard input is empty")
	}
}

func TestAPlanThatCannotBeReadIsRefusedAtOnce(t *testing.T) {
	t.Parallel()
	const good = "[[edges]]\ninput = 'e.txt'\n[[step]]\nrun = 'wcc'\n"
	s := bspctltest.NewShell(t)
	for plan, want := range map[string]string{
		good + "size = true\n":               `p.toml: [[step]] 1: wcc has no setting "size"`,
		"undirectd = true\n" + good:          `p.toml: unknown key "undirectd"; did you mean --undirected?`,
		"tasks = 0\n" + good:                 `p.toml: invalid argument "0" for "--tasks"`,
		"input = 'e.txt'\n" + good:           "p.toml: a plan's files are the input of each",
		good + "[[steps]]\nrun = 'scc'\n":    `p.toml: there is no section "steps"`,
		"[edges]\ninput = 'e.txt'\n":         "p.toml: start each section with [[edges]]",
		good + "[[step]]\n":                  "p.toml: [[step]] 2: it has no keys",
		good + "as = component\n":            "p.toml:5: ",
		good + strings.Repeat("#\n", 40_000): "p.toml: a plan may have 64 KiB",
		"a = " + strings.Repeat("[", 60_000): "p.toml",
	} {
		s.Write("p.toml", plan)
		for _, command := range []string{"submit", "inspect"} {
			wantFailure(t, s.Try(command, "p.toml"), 2, want)
		}
	}
}

func TestAFlagGivenTwiceKeepsBothValuesOrIsRefused(t *testing.T) {
	t.Parallel()
	s := bspctltest.NewShell(t)
	s.Write("e.csv", "from,to,n\n1,2,1\n3,4,2\n5,6,3\n")
	for _, flags := range []string{"--output a --output b", "--tasks 1 --tasks 2", "--columns 1,2 --columns 2,1"} {
		r := s.Try(strings.Fields("submit bfs --input e.csv --source 1 " + flags)...)
		if r.Status != 2 || !strings.Contains(r.Stderr, strings.Fields(flags)[0]) || !strings.Contains(r.Stderr, "takes one value") {
			t.Errorf("%s gave %+v", flags, r)
		}
	}
	const both = "submit bfs --input e.csv --source 1 --source 3 --where n>0 --where n<3 --tasks 2 --tasks 2 --output -"
	if got := s.Run(strings.Fields(both)...); got != "1\t0\n2\t1\n3\t0\n4\t1\n" {
		t.Errorf("got %q", got)
	}
}

func TestWrittenEdgesReadBackAsTheProgramSawThem(t *testing.T) {
	t.Parallel()
	s := bspctltest.NewShell(t)
	s.Write("e.csv", "from,to,km\n#go,%zig,5\n#go,%zig,4\n\"%zig\",c,1\n")
	first := s.Run(strings.Fields("submit sssp --input e.csv --columns from,to,km --source #go --output - --edges-output edges")...)
	if again := s.Run(strings.Fields("submit sssp --input edges --source #go --output -")...); first != "#go\t0\n%zig\t4\nc\t5\n" || again != first {
		t.Errorf("got %q, and from the edges %q", first, again)
	}
}
