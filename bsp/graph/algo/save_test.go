package algo

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
)

func TestEveryProgramGivesTheSameBytesOnASavedGraph(t *testing.T) {
	sample.Each(t, 8, func(t *testing.T, g sample.Graph, text bsptest.Job) {
		if len(g.Edges) > 1000 {
			g = sample.Random(uint64(text.Tasks), 100, 500)
			tasks := text.Tasks
			text = g.Job(t)
			text.Tasks = tasks + 1
		}
		if len(g.Edges)%2 == 0 {
			text.Settings["columns"] = "1,2,3" // which turns --weighted on
		}
		saved := text
		saved.Inputs, saved.Vertices, saved.Settings = []string{sample.Saved(t, run(t, "save", text).Parts)}, "", nil
		flags := []string{"source", g.IDs[0], "iterations", "4", "samples", "3"}
		for _, program := range algorithms() {
			got, gotErr := try(t, program.Name, saved, flags...)
			want, wantErr := try(t, program.Name, text, flags...)
			if got.Output != want.Output || fmt.Sprint(gotErr) != fmt.Sprint(wantErr) {
				t.Errorf("%s gives other bytes, or the error %v in place of %v", program.Name, gotErr, wantErr)
			}
		}
	})
}

// savePlan runs a plan that ends with save, and returns the settings that open its graph.
func savePlan(t *testing.T, tasks int, settings string) (string, error) {
	s, err := startPlan(t, planSpec(t, tasks, settings))
	if err == nil {
		_, err = s.Attempt(t.Context(), s.program, "/out")
	}
	var parts []string
	for rank := 0; rank < tasks && err == nil; rank++ {
		parts = append(parts, string(s.file(fmt.Sprintf("/out/part-%05d.lockstep", rank))))
	}
	return "edges.1.input=" + sample.Saved(t, parts) + "; ", err
}

func TestAPlanGoesOnWhereItWasSaved(t *testing.T) {
	const (
		edges = "edges.1.input=1 2 0.1\n2 1 0.2\n1 2 0.3\n2 1 0.7\n2 3 1\n3 1 2\n3 4 5\n4 5 1\n5 4 3\n7 8 1\n; edges.1.columns=1,2,3; "
		first = edges + branches + "step.1.run=wcc; step.2.keep-largest=component; step.3.run=scc; step.3.as=ring; step.4.keep=id != 5; "
		rest  = "step.%d.keep=ring == 1 or branch == 'north'; step.%d.run=pagerank,louvain; step.%d.run=sssp; step.%[3]d.source=2"
	)
	for _, tasks := range []int{1, 2, 7} {
		saved, err := savePlan(t, tasks, first+"step.5.run=save")
		if err != nil {
			t.Fatal(err)
		}
		want, wantErr := runPlan(t, planSpec(t, tasks, first+fmt.Sprintf(rest, 5, 6, 7)))
		if got, err := runPlan(t, planSpec(t, tasks, saved+fmt.Sprintf(rest, 1, 2, 3))); err != nil || wantErr != nil || got != want {
			t.Errorf("on %d tasks got %q and %v, want %q and %v", tasks, got, err, want, wantErr)
		}
		if _, err := runPlan(t, planSpec(t, tasks, saved+"step.1.keep=rung == 1; step.2.run=wcc")); err == nil || !strings.Contains(err.Error(), "component, ring") {
			t.Errorf("a misspelt column gives %v", err)
		}
	}
}

func TestTablesThatCountAndWeighAreSavedWithTheirSums(t *testing.T) {
	const tables = "edges.1.input=1 2\n1 2\n1 3\n; edges.1.count-repeats=true; edges.2.input=1 2 0.5\n3 1 2\n; "
	saved, err := savePlan(t, 2, tables+"step.1.run=save")
	if err != nil {
		t.Fatal(err)
	}
	want, wantErr := runPlan(t, planSpec(t, 2, tables+"step.1.run=pagerank"))
	if got, err := runPlan(t, planSpec(t, 2, saved+"step.1.run=pagerank")); err != nil || wantErr != nil || got != want {
		t.Errorf("got %q and %v, want %q and %v", got, err, want, wantErr)
	}
	if _, err := runPlan(t, planSpec(t, 2, saved+"step.1.run=sssp; step.1.source=1")); err == nil || !strings.Contains(err.Error(), "counts repeats") {
		t.Errorf("the least weights give %v", err)
	}
}

func TestWhatCannotGoWithSaveIsRefused(t *testing.T) {
	for settings, cause := range map[string]string{
		"step.1.run=save; step.2.run=wcc":                                   "save must come last",
		"step.1.run=pagerank,save; top=3":                                   "--top cannot choose",
		"step.1.run=bfs; step.1.source=1; step.1.target=2; step.2.run=save": "cannot go with save",
		"step.1.keep=id < 0; step.2.run=save":                               "no vertex is left",
	} {
		if _, err := savePlan(t, 2, onTwoParts+settings); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s gives %v, want %q", settings, err, cause)
		}
	}
}
