package main

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/internal/bspctltest"
)

// twoGangs has two triangles with one edge between them, and a pair apart.
const twoGangs = "<ann> bob\nbob cyd\ncyd <ann>\ncyd dee\ndee eve\neve fay\nfay dee\ngus hal\n"

func TestAReportShowsTheAnswer(t *testing.T) {
	t.Parallel()
	s := bspctltest.NewShell(t)
	edges, report := s.Write("edges.txt", twoGangs), filepath.Join(s.Dir, "report.html")
	s.Write("plan.toml", "[[edges]]\ninput = 'edges.txt'\n[[step]]\nrun = 'degree'\n[[step]]\nkeep = 'out > 0'\n[[step]]\nrun = 'wcc'\n[[step]]\nrun = 'pagerank'\n")
	for _, test := range []struct {
		args string
		want []string
	}{
		{"pagerank,louvain,bfs --source bob --iterations 7 --tasks 3", []string{
			"Highest rank", "Largest communities and their links", "&lt;ann&gt; and dee: edges 1", "Vertices by depth", "2 not reached",
			"damping 0.85", "source bob", "7 of 7 iterations", "8 rows, highest rank first", "louvain modularity", "Peak memory",
		}},
		{"pagerank --top 2 --output top.parquet", []string{"all 8 vertices", "2 rows", "tolerance<td>1e-09", "top<td>2"}},
		{"wcc --output graph.gexf --tasks 2", []string{"Largest components", "all 2 components", "8 rows"}},
		{"bfs --source bob --target dee", []string{"3 rows", "target<td>dee"}},
		{"msf", []string{"Rows by weight", "all 6 rows"}},
		{"degree,save --output saved", []string{"Vertices by in-degree", "Vertices by out-degree"}},
		{"plan.toml", []string{"out &gt; 0", "all 7 vertices", "all 2 components", "highest rank first", "iterations: "}},
	} {
		args := append([]string{"submit"}, strings.Fields(test.args)...)
		if test.args != "plan.toml" {
			args = append(args, "--input", edges)
		}
		without := s.Run(args...)
		if with := s.Run(append(args, "--overwrite", "--report", report)...); with != without {
			t.Errorf("%s prints\n%s\nbut with a report\n%s", test.args, without, with)
		}
		wantInPage(t, report, test.want...)
	}

	s.Run("submit", bspctltest.Probe(t), "--tasks", "2", "--env", "A=b", "--report", report, "--", "--say", "x", "--hold", "s3://u:p@none")
	wantInPage(t, report, ">x\nx\n</pre>", "--say x --hold s3://•••@none", "some that the job sets")
}

func TestOnlyThoseWhoMayReadAResultAreShownIt(t *testing.T) {
	t.Parallel()
	c := bspctltest.StartCluster(t, 1, 2, 2)
	as := func(user string) string {
		c.Run("cert", "issue", "user", user, "--authority", filepath.Join(c.Folder, "authority.pem"))
		return "--cluster=" + c.Write(user+".toml", fmt.Sprintf("masters = [%q]\ncredential = %q\n", c.Leader().Address, user+".pem"))
	}
	owner, other, edges := as("owner"), as("other"), c.Write("edges.txt", twoGangs)
	run := func(args ...string) (id string, detail wire.JobDetail) {
		id = string(c.Submit("louvain,bfs", append(args, owner, "--input", edges, "--source", "<ann>")...))
		c.Run("job", "wait", id, owner)
		return id, bspctltest.JSON[wire.JobDetail](c.Shell, "job", "history", id, owner)
	}
	id, one := run("--tasks", "1")
	if _, four := run("--tasks", "4", "--output", "result.csv"); one.Preview == nil || !reflect.DeepEqual(one.Preview, four.Preview) {
		t.Errorf("one task shows\n%+v\nbut four show\n%+v", one.Preview, four.Preview)
	}

	tells := func(text string) bool {
		return strings.Contains(text, "ann\\u003e") || strings.Contains(text, "modularity") || strings.Contains(text, "ann&gt;")
	}
	for _, args := range [][]string{{"status", id}, {"status", id, "--json"}, {"history", id, "--json"}, {"report", id}, {"wait", id, "--json"}} {
		args = append([]string{"job"}, args...)
		if !tells(c.Run(args...)) || !tells(c.Run(append(args, owner)...)) {
			t.Errorf("%v hides the result from an administrator or from its owner", args)
		}
		if got := c.Try(append(args, other)...); tells(got.Stdout+got.Stderr) || !strings.Contains(got.Stdout, id) {
			t.Errorf("%v by another user: %+v", args, got)
		}
	}
	if listed := c.Run("job", "list", "--json", other); tells(listed) || !strings.Contains(listed, id) {
		t.Errorf("another user's listing: %s", listed)
	}
	if got := c.Try("job", "logs", id, other); got.Status != 1 || !strings.Contains(got.Stderr, "belongs to owner") {
		t.Errorf("another user's logs: %+v", got)
	}
	seen := bspctltest.JSON[wire.JobDetail](c.Shell, "job", "history", id, other)
	if s := seen.Status; !s.Withheld || seen.Preview != nil || seen.Parameters != nil || len(s.Stages) != 2 || !s.Stages[1].Ended {
		t.Errorf("another user sees %+v", seen)
	}
	counts := func(s wire.Span) bool { return s.Active+s.Messages > 0 }
	own := bspctltest.JSON[wire.JobDetail](c.Shell, "job", "history", id, owner)
	if slices.ContainsFunc(seen.Timelines[0].Spans, counts) || !slices.ContainsFunc(own.Timelines[0].Spans, counts) {
		t.Errorf("another user's timeline is %+v, and the owner's %+v", seen.Timelines, own.Timelines)
	}
}
