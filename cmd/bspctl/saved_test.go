package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/internal/bspctltest"
)

func TestASavedGraphIsMappedAtItsOwnTaskCount(t *testing.T) {
	t.Parallel()
	cluster := bspctltest.StartCluster(t, 1, 2, 2)
	for graph, s := range map[string]*bspctltest.Shell{"graph": bspctltest.NewShell(t), "groom://graph": cluster.Shell} {
		s.Run("generate", "kronecker", "--scale", "8", "--weights", "--output", "edges.txt")
		s.Run("submit", "save", "--input", "edges.txt", "--columns", "1,2,3", "--tasks", "3", "--output", graph)
		s.Run("submit", "pagerank,wcc", "--input", "edges.txt", "--columns", "1,2,3", "--tasks", "3", "--output", "want")
		job := bspctltest.JSON[wire.JobStatus](s, "submit", "pagerank,wcc", "--input", graph, "--output", "got")
		if len(job.Tasks) != 3 || !slices.Contains(job.Summary, wire.Fact{Name: "saved graph", Value: "mapped"}) || s.Output("got") != s.Output("want") {
			t.Errorf("%s gives other bytes, or was not mapped: %+v", graph, job)
		}
		s.Run("submit", "wcc", "--input", "edges.txt", "--output", "want.csv")
		want, _ := os.ReadFile(filepath.Join(s.Dir, "want.csv"))
		if got := s.Run("submit", "wcc", "--input", graph, "--tasks", "2", "--output", "-", "--output-format", "csv"); got != string(want) {
			t.Errorf("%s gives other components on two tasks", graph)
		}
	}
}

func TestWhatLiesBesideASavedGraph(t *testing.T) {
	t.Parallel()
	s := bspctltest.NewShell(t)
	s.Run("submit", "wcc,save", "--input", s.Write("edges.txt", "1 2\n"), "--output", "g")
	refused := func(command, words string) {
		t.Helper()
		if r := s.Try(strings.Fields(command)...); r.Status == 0 || !strings.Contains(r.Stderr, words) {
			t.Errorf("%s gives %+v", command, r)
		}
	}
	if err := os.Symlink("g", filepath.Join(s.Dir, "link")); err != nil {
		t.Fatal(err)
	}
	for _, flags := range []string{"--output g/r.csv", "--output link/new/ranks", "--output r.csv --edges-output g/e.csv"} {
		refused("submit pagerank --input g "+flags, "would become part of the input")
	}
	s.Write("g/README.md", "# A graph\n")
	s.Write("g/p.toml", "[[edges]]\ninput = '.'\n[[step]]\nrun = 'scc'\n[[step]]\nkeep_largest = 'component'\n")
	refused("submit g/p.toml", `"component" could be scc_component or the input's own component`)
	s.Write("floats.txt", "id\n1.0\n2.0\n")
	refused("submit kcore --input g --vertices floats.txt", "pass --format edges")
	if got := s.Run("submit", "kcore", "--input", "g", "--vertices", "floats.txt", "--format", "edges", "--output", "-"); got != "1\t1\t1\n1.0\t\t0\n2\t1\t1\n2.0\t\t0\n" {
		t.Errorf("with ids as written: got %q", got)
	}
	s.Write("g/more.csv", "2,3\n")
	for _, command := range []string{"inspect g", "submit kcore --input g"} {
		refused(command, "more.csv is no part of the saved graph")
	}
}

func TestSavingAndInspecting(t *testing.T) {
	t.Parallel()
	s := bspctltest.NewShell(t)
	s.Write("edges.txt", "1 2\n2 3\n1 2\n3 3\n")
	for _, flags := range []string{"", "--output -", "--output g.csv", "--output g.txt", "--output g --output-format csv", "--output g --edges-output e.csv"} {
		wantFailure(t, s.Try(strings.Fields("submit save --input edges.txt "+flags)...), 2, "a saved graph is a folder")
	}
	if help := s.Run("submit", "save", "--help"); strings.Contains(help, "--top") || strings.Contains(help, "--edges-output") {
		t.Errorf("the help has flags that save refuses: %s", help)
	}
	s.Run("submit", "kcore,save", "--input", "edges.txt", "--tasks", "2", "--output", "graph")
	got := strings.Join(strings.Fields(s.Run("inspect", "graph")), " ")
	for _, want := range []string{"saved graph, version 1", "tasks 2", "vertex columns core", "vertices 3 edges 3 repeated edges 1 self loops 1"} {
		if !strings.Contains(got, want) {
			t.Errorf("inspect says %q, without %q", got, want)
		}
	}
	s.Write("p.toml", "[[edges]]\ninput = 'graph'\n[[step]]\nkeep = 'core > 0 and id > 1'\n[[step]]\nrun = 'wcc'\n")
	if got := s.Run("submit", "p.toml", "--output", "-"); got != "2\t1\t2\n3\t1\t2\n" || !strings.Contains(s.Run("inspect", "p.toml"), "id, core, component") {
		t.Errorf("the plan gives %q", got)
	}
	part, err := os.ReadFile(filepath.Join(s.Dir, "graph", "part-00001.lockstep"))
	if err != nil {
		t.Fatal(err)
	}
	part[64]++
	s.Write("graph/part-00001.lockstep", string(part))
	for _, command := range []string{"inspect graph", "submit wcc --input graph"} {
		wantFailure(t, s.Try(strings.Fields(command)...), 1, "part-00001.lockstep is a part of a saved graph that is damaged")
	}
}
