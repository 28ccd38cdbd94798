package algo

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
	"github.com/lockstep-bsp/lockstep/bsp/internal/solo"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/sync/group"
)

// planSpec takes settings as "name=value; ...". An input is the content of a file, or else its path.
func planSpec(t *testing.T, tasks int, settings string) wire.JobSpec {
	spec := wire.JobSpec{Tasks: tasks, OutputFormat: "tsv", CheckpointEvery: wire.NoCheckpoints, Settings: []wire.Setting{{Name: "file", Value: "p.toml"}}}
	for setting := range strings.SplitSeq(settings, "; ") {
		name, value, _ := strings.Cut(setting, "=")
		if role, isInput := strings.CutSuffix(name, ".input"); isInput {
			if strings.Contains(value, "\n") {
				value = sample.File(t, value)
			}
			spec.Inputs = append(spec.Inputs, storage.Input{URL: value, Role: role})
		}
		spec.Settings = append(spec.Settings, wire.Setting{Name: name, Value: value})
	}
	return spec
}

func startPlan(t *testing.T, spec wire.JobSpec) (*saving, error) {
	s := &saving{program: worker.Program{Run: func(t *worker.Task) error { return Job{}.Program().Run((*bsp.Peer)(t)) }, Random: true}}
	s.Job = solo.Job{Store: new(solo.Memory), CheckpointFolder: "/c", Log: io.Discard, Spec: spec}
	err := Job{}.Check(spec.Settings, spec.Inputs)
	if err == nil {
		s.Splits, err = solo.Plan(t.Context(), spec)
	}
	return s, err
}

func (s *saving) output() (all []byte) {
	for rank := range s.Spec.Tasks {
		part := fmt.Sprintf("/out/part-%05d", rank)
		all = slices.Concat(all, s.file(part), s.file(part+".csv"))
	}
	return all
}

func runPlan(t *testing.T, spec wire.JobSpec) (string, error) {
	s, err := startPlan(t, spec)
	if err == nil {
		_, err = s.Attempt(t.Context(), s.program, "/out")
	}
	if err != nil {
		return "", err
	}
	return string(s.output()), nil
}

const (
	onTwoParts = "edges.1.input=" + twoParts + "; "
	cores      = "vertices.1.input=id,core\n1,0\n7,5\n; "
	branches   = "vertices.1.input=id,branch,age\n1,north,30\n2,south,4\n4,north,\n7,south,12\n9,east,50\n; "
)

func TestTheResultOfAPlan(t *testing.T) {
	for settings, want := range map[string]string{
		"step.1.run=wcc; step.2.keep-largest=component; step.3.run=scc":                                                                                   "id,wcc_component,scc_component 1,1,1 2,1,1 3,1,1 4,1,4 5,1,4",
		"step.1.run=scc; step.1.sizes=true; step.1.as=ring; step.2.keep=id > 2":                                                                           "id,ring,ring_size 3,1,3 4,4,2 5,4,2 7,7,1 8,8,1",
		"step.1.keep=id != 3; step.2.run=wcc; step.3.keep-largest=component":                                                                              "id,component 1,1 2,1",
		"step.1.run=wcc; step.2.keep=id > 4; step.3.keep-largest=component":                                                                               "id,component 7,7 8,7",
		"step.1.run=wcc; step.2.keep=component == 1; step.3.run=similarity; step.3.as=a,b; top=1":                                                         "a,b,score 2,3,0.3333333333333333 3,5,0.5 5,3,0.5",
		"step.1.run=degree; step.1.as=i,o; step.2.keep=o > 1; step.3.run=degree":                                                                          "id,i,o,in,out 2,1,2,0,1 3,1,2,1,0",
		"step.1.run=bfs; step.1.source=4; step.2.keep=depth < 9; step.3.run=kcore":                                                                        "id,depth,core 4,0,1 5,1,1",
		"step.1.keep=id < 6; step.2.run=bfs; step.2.source=2; step.2.target=4":                                                                            "id,depth 2,0 3,1 4,2",
		"top=2; step.1.run=kcore; step.2.run=bfs; step.2.source=8; undirected=1":                                                                          "id,core,depth 8,1,0 7,1,1",
		"edges.2.input=8 1\n; step.1.run=wcc; step.2.keep=id >= 5":                                                                                        "id,component 5,1 7,1 8,1",
		"step.1.run=kcore; step.2.keep=core > 9; step.3.keep-largest=core":                                                                                "id,core",
		branches + "step.1.run=wcc; step.2.keep=age >= 10 or id == 3":                                                                                     "id,branch,age,component 1,north,30,1 3,,,1 7,south,12,7 9,east,50,9",
		"decimal=comma; missing=NA; vertices.1.input=id;n\n1;1,5\n2;0,5\n3;NA\n; step.1.run=pagerank; step.1.damping=0; step.2.keep=n > 1 and rank < 0.5": `id,n,rank 1,"1,5",0.14285714285714285`,
		cores + "step.1.run=kcore; step.1.as=k; step.2.keep=core > k":                                                                                     "id,core,k 7,5,1",
		cores + "step.1.keep=core > 1; step.2.run=kcore":                                                                                                  "id,core,kcore_core 7,5,0",
		branches + "step.1.keep-largest=branch; step.2.run=wcc":                                                                                           "id,branch,age,component 1,north,30,1 4,north,,4",
	} {
		for _, tasks := range []int{1, 3} {
			spec := planSpec(t, tasks, onTwoParts+settings)
			spec.Output, spec.OutputFormat = "/out.csv", "csv"
			out, err := runPlan(t, spec)
			if got := strings.Join(strings.Fields(out), " "); err != nil || got != want {
				t.Errorf("%q on %d tasks: %v\ngot  %s\nwant %s", settings, tasks, err, got, want)
			}
		}
	}
}

func TestAMistakeInAPlanIsNamed(t *testing.T) {
	for settings, want := range map[string]string{
		"step.1.run=pagerank; step.1.dampnig=1":                 `[[step]] 1: pagerank has no setting "dampnig"`,
		"step.1.run=wcc; step.2.run=pagerank; step.2.damping=2": "[[step]] 2: --damping",
		"step.1.run=plan":                                             `[[step]] 1: run: there is no built-in program "plan"`,
		"step.1.run=wcc; edges.1.colums=a,b":                          `[[edges]] 1: a table of edges has no setting "colums"`,
		"step.1.run=wcc; vertices.1.kinds=a,b":                        `[[vertices]] 1: a table of vertices has no setting "kinds"`,
		"step.1.run=wcc; edges.2.where=a > 1":                         "[[edges]] 2 has no input",
		"step.1.run=wcc; damping=1":                                   `a plan has no setting "damping"`,
		"step.1.run=wcc; step.99.run=scc":                             "there is no [[step]] 99",
		"step.1.run=wcc; step.1.keep=id > 1":                          "[[step]] 1: run and keep each need",
		"step.1.keep=id > 1":                                          "a plan needs a [[step]] that runs",
		"step.1.keep=core > 1; step.2.run=kcore":                      `[[step]] 1: keep: there is no column "core" at this step`,
		"step.1.run=wcc,scc; step.2.keep-largest=component":           `[[step]] 2: keep_largest: "component" could be wcc_component or scc_component;`,
		cores + "step.1.run=kcore; step.2.keep=core > 1":              `[[step]] 2: keep: "core" could be kcore_core or the input's own core;`,
		"step.1.run=wcc; step.2.keep=kind == 'a'":                     "[[step]] 2: keep: the vertices have no kind",
		"step.1.run=wcc; step.2.run=wcc":                              `[[step]] 2: the result has a column "wcc_component" already`,
		"step.1.run=similarity; step.2.keep=score > 0":                "[[step]] 1: the rows of similarity are not vertices but (id, other, score), so it must come last",
		"step.1.run=similarity; step.1.as=other":                      "[[step]] 1: as: the columns would be other, other, score",
		"step.1.run=similarity; step.1.top=2; top=3":                  "[[step]] 1: top is given here and for the whole plan",
		"step.1.run=wcc; step.1.as=id":                                `[[step]] 1: the result has a column "id" already`,
		"step.1.run=wcc; step.1.as=a,b":                               "[[step]] 1: as:",
		"step.1.run=bfs; step.1.source=1; step.1.target=2; top=1":     "[[step]] 1: with --target",
		"step.1.keep=id > 1; step.2.run=bfs; step.2.source=1":         `[[step]] 2: --source: the graph has no vertex "1"`,
		branches + "step.1.run=wcc; step.2.keep=brnach == 'north'":    `[[step]] 2: keep: there is no column "brnach"`,
		branches + "step.1.run=wcc; step.2.keep=id == 9 and branch>1": `[[step]] 2: keep, at vertex "`,
	} {
		if _, err := runPlan(t, planSpec(t, 2, onTwoParts+settings)); err == nil || !strings.Contains(err.Error(), "p.toml: "+want) {
			t.Errorf("%q: got %v, want %s", settings, err, want)
		}
	}
}

func TestTablesThatWouldSplitOrMergeVerticesAreRefused(t *testing.T) {
	for settings, want := range map[string]string{
		"edges.1.input=c,e\n1,a\n; edges.1.kinds=c,e; edges.2.input=c,p\n1.0,b\n; edges.2.kinds=c,p; header=true":                                                  "have a decimal point",
		"edges.1.input=c,e\n1.0,a\n; edges.1.kinds=c,e; vertices.1.input=id,n\n1,b\n; vertices.1.kind=c; header=true":                                              "have a decimal point",
		"edges.1.input=c,e\n1,a\n; edges.1.kinds=c,e; edges.2.input=v,p\n1.0,b\n; edges.2.kinds=v,p; header=true":                                                  "",
		"edges.1.input=userId,movieId\n1,3\n; edges.2.input=userId,movieId\n3,1\n":                                                                                 "--kinds",
		"kinds=u,f; edges.1.format=gml; edges.1.input=graph [ node [ id 1 ] node [ id 2 ] node [ id 3 ] edge [ source 1 target 2 ] edge [ source 2 target 3 ] ]\n": "at both ends",
	} {
		_, err := runPlan(t, planSpec(t, 2, settings+"; step.1.run=wcc"))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", settings, err, want)
		}
	}
}

func TestAdviceAboutATableOfAPlanIsAKey(t *testing.T) {
	_, err := runPlan(t, planSpec(t, 1, onTwoParts+"edges.2.input=user,film\n1,2\n2,3\n; step.1.run=wcc"))
	if err == nil || !strings.HasPrefix(err.Error(), "p.toml: [[edges]] 2: ") || !strings.Contains(err.Error(), "as a key of its section") {
		t.Error(err)
	}
}

func TestANamedWeightIsUsedUnlessDeclined(t *testing.T) {
	job := onText(t, "src,dst,amount\na,b,99\na,c,1\n")
	wantNumbers(t, split(run(t, "pagerank", job, "columns", "src,dst,amount").Output)[1], []float64{0.25974026, 0.47831169, 0.26194805}, 1e-6)
	wantNumbers(t, split(run(t, "pagerank", job, "columns", "src,dst,amount", "weighted", "false").Output)[1], []float64{0.25974026, 0.37012987, 0.37012987}, 1e-6)
}

func TestEveryProgramRunsOnNoVertices(t *testing.T) {
	for _, program := range algorithms() {
		if _, required := (Job{program}).Flags(); len(required) == 0 {
			out, err := runPlan(t, planSpec(t, 2, onTwoParts+"step.1.keep=id < 0; step.2.run="+program.Name))
			if err != nil || out != "" {
				t.Errorf("%s gave %q, %v", program.Name, out, err)
			}
		}
	}
}

func TestAStepSeesWhatALoadOfTheKeptPartWouldGive(t *testing.T) {
	sample.Each(t, 16, func(t *testing.T, g sample.Graph, job bsptest.Job) {
		// Every third vertex goes, but the last stays, and so does any that makes the ids text.
		part, places, flags := sample.Graph{Undirected: g.Undirected}, map[int]int{}, "id,stays\n"
		for v, id := range g.IDs {
			stays := v%3 > 0 || v == len(g.IDs)-1 || id == "007"
			if flags += fmt.Sprintf("%s,%t\n", id, stays); stays {
				places[v], part.IDs = len(part.IDs), append(part.IDs, id)
			}
		}
		for _, e := range g.Edges {
			from, fromStays := places[e.From]
			if to, toStays := places[e.To]; fromStays && toStays {
				part.Edges = append(part.Edges, sample.Edge{From: from, To: to, Weight: e.Weight})
			}
		}
		const names = "wcc,scc,kcore,cdlp,triangles,degree,sssp,pagerank"
		source := part.IDs[0]
		spec := planSpec(t, max(job.Tasks, 1), fmt.Sprintf("header=false; undirected=%t; edges.1.input=%s; vertices.1.input=%s; step.1.keep=stays == true; "+
			"step.2.run=%s; step.2.source=%s; step.2.weighted=true; step.2.iterations=5", g.Undirected, job.Inputs[0], flags, names, source))
		out, err := runPlan(t, spec)
		if err != nil {
			t.Fatal(err)
		}
		got := slices.Delete(split(out), 1, 2)
		for i, want := range split(run(t, names, part.Job(t), "source", source, "weighted", "true", "iterations", "5").Output) {
			if i < len(got)-4 { // The others are sums, which round by their order.
				wantTexts(t, got[i], want)
				continue
			}
			numbers := make([]float64, len(want))
			for row := range want {
				numbers[row], _ = strconv.ParseFloat(want[row], 64)
			}
			wantNumbers(t, got[i], numbers, 1e-9)
		}
	})
}

func TestAKillInAnyStepOfAPlanGivesTheSameBytes(t *testing.T) {
	spec := planSpec(t, 2, onTwoParts+branches+"step.1.run=wcc; step.2.keep-largest=component; step.3.run=scc; "+
		"step.4.keep=id != 2; step.5.run=pagerank; step.5.iterations=3; step.6.keep=rank > 0.1")
	spec.CheckpointEvery = 1
	calm, _ := startPlan(t, spec)
	reports, err := calm.Attempt(t.Context(), calm.program, "/out")
	if err != nil || reports[0].Superstep < 8 || len(calm.output()) == 0 {
		t.Fatal(reports, err)
	}
	for kill := int64(1); kill <= reports[0].Superstep; kill++ {
		s, _ := startPlan(t, spec)
		s.Released = func(r group.Release) error {
			if r.Epoch == 1 && r.Barrier == (group.Barrier{Superstep: kill, Kind: group.Save}) {
				return io.EOF
			} else if r.Epoch == 2 && r.Barrier.Kind == group.Step && r.Barrier.Superstep <= kill {
				return fmt.Errorf("superstep %d ran again", r.Barrier.Superstep)
			}
			return nil
		}
		if _, err := s.Attempt(t.Context(), s.program, "/out"); !errors.Is(err, io.EOF) {
			t.Fatalf("got %v, want a kill after superstep %d", err, kill)
		}
		again, err := s.Attempt(t.Context(), s.program, "/out")
		if err != nil || !bytes.Equal(s.output(), calm.output()) || !slices.Equal(again[0].Summary, reports[0].Summary) {
			t.Fatalf("killed after superstep %d: %v\n%s", kill, err, s.output())
		}
	}
}

func TestAKeepSeesEveryBatchOfVertices(t *testing.T) {
	edges := "edges.1.input=" + chain(0, 70_000, 1)
	got, err := runPlan(t, planSpec(t, 1, edges+"; step.1.run=degree; step.2.keep=id == 65537 or id == 2 or out == 0"))
	if want := "2\t1\t1\n65537\t1\t1\n70000\t1\t0\n"; err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
