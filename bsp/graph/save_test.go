package graph_test

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
)

// saveWith is a program that saves its graph with its tables' columns and some more.
func saveWith(more func(*graph.Graph) []graph.Column) func(*bsp.Peer) error {
	return func(p *bsp.Peer) error {
		loaded, err := graph.LoadToSave(p, tablesOf(p), graph.Options{})
		if err != nil {
			return err
		}
		g, err := loaded.View(0)
		if err != nil {
			return err
		}
		if more != nil {
			loaded.Columns = append(loaded.Columns, more(g)...)
		}
		return loaded.Save(nil, loaded.Columns...)
	}
}

func tablesOf(p *bsp.Peer) []graph.Table {
	tables, err := graph.TablesOf(p.Settings())
	p.Fail(err)
	return tables
}

func TestOnlyWhatWasLoadedToBeSavedCanBe(t *testing.T) {
	expect(t, bsptest.Job{Inputs: []string{csvFile(t, "src,dst a,b")}}, "error: LoadToSave", func(p *bsp.Peer) error {
		loaded, err := graph.LoadTables(p, tablesOf(p), graph.Options{})
		if err != nil {
			return err
		}
		return loaded.Save(nil)
	})
}

func mustRun(t testing.TB, run func(*bsp.Peer) error, job bsptest.Job) bsptest.Result {
	t.Helper()
	result, err := bsptest.Run(t.Context(), run, job)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// onSaved saves the graph of a job, and returns the job on that.
func onSaved(t testing.TB, job bsptest.Job, more func(*graph.Graph) []graph.Column) bsptest.Job {
	t.Helper()
	job.Format = "tsv"
	job.Inputs, job.Vertices, job.Settings = []string{sample.Saved(t, mustRun(t, saveWith(more), job).Parts)}, "", nil
	return job
}

// eachView is a program that loads some views at once, and passes them to use.
func eachView(views []graph.Options, use func(*graph.Graph)) func(*bsp.Peer) error {
	return func(p *bsp.Peer) error {
		loaded, err := graph.LoadTables(p, tablesOf(p), views...)
		for i := 0; i < len(views) && err == nil; i++ {
			var g *graph.Graph
			if g, err = loaded.View(i); err == nil {
				use(g)
			}
		}
		return err
	}
}

// printLayout writes all that a program can see of a task's share.
func printLayout(g *graph.Graph) {
	out, keys, heard := g.Peer().Output(), graph.Fill(g, graph.NoKey), graph.Fill(g, int32(0))
	for v := range g.Known() {
		keys[v] = g.Key(v)
	}
	ids := g.IDs(keys)
	graph.Fold(g, keys, func(a, b graph.Key) graph.Key { return a + b })
	graph.NewChannel[int32](g, graph.Forward, graph.Sum).SendAll(graph.Fill(g, int32(1)), heard)
	fmt.Fprintln(out, g.Options().Undirected, g.Options().SumRepeats, g.Edges(), g.Kinds(), g.TextIDs(), ids, g.Keys(ids), keys, heard)
	for v := range g.Owned() {
		fmt.Fprintln(out, g.Out.Of(v), g.Out.Weights(v), g.Out.Strength(v), g.In.Of(v), g.In.Weights(v), g.In.Strength(v))
	}
}

// printEdges writes what does not depend on the layout, but for the order of its lines.
func printEdges(format string) func(*graph.Graph) {
	return func(g *graph.Graph) {
		keys := graph.Fill(g, graph.NoKey)
		for v := range g.Known() {
			keys[v] = g.Key(v)
		}
		o, ids, out := g.Options(), g.IDs(keys), g.Peer().Output()
		for v := range g.Owned() {
			fmt.Fprintln(out, ids[v], g.TextIDs(), g.Kinds(), g.In.Degree(v))
			for i, u := range g.Out.Of(v) {
				if fmt.Fprint(out, o.Undirected, o.DropLoops, " ", ids[v], " ", ids[u]); g.Out.Weighted() {
					fmt.Fprintf(out, format, g.Out.Weights(v)[i])
				}
				fmt.Fprintln(out)
			}
		}
	}
}

func sortedLines(text string) []string { return slices.Sorted(strings.Lines(text)) }

// variant changes how the edges of a sample are read. It returns the views that can be loaded.
func variant(t *testing.T, g sample.Graph, job *bsptest.Job) []graph.Options {
	views := allViews()
	switch len(g.Edges) % 5 {
	case 0:
		job.Settings["count-repeats"] = "true"
	case 1:
		var edges strings.Builder
		for _, e := range g.Edges {
			fmt.Fprintln(&edges, g.IDs[e.From], g.IDs[e.To])
		}
		job.Inputs = []string{sample.File(t, edges.String())}
		for i := range views {
			views[i].Weights = min(views[i].Weights, graphio.OptionalWeights)
		}
	case 2:
		job.Settings["kinds"], job.Vertices = "user,film", ""
	}
	return views
}

func TestASavedGraphIsWhatItsTextWouldGive(t *testing.T) {
	sample.Each(t, 26, func(t *testing.T, g sample.Graph, text bsptest.Job) {
		views := variant(t, g, &text)
		if len(g.Edges) > 1000 {
			views = []graph.Options{views[0], views[6], views[9]}
		}
		saving := text
		saving.MemoryBudget, saving.Cores = int64(len(g.IDs)%2), 1
		saved := onSaved(t, saving, nil)
		if len(g.IDs)%3 == 0 {
			text.Settings["undirected"], saved.Settings = "true", map[string]string{"undirected": "true"}
		}
		for _, some := range [][]graph.Options{views, views[len(g.Edges)%len(views):][:1]} {
			got, want := mustRun(t, eachView(some, printLayout), saved), mustRun(t, eachView(some, printLayout), text)
			if !slices.Equal(got.Parts, want.Parts) {
				t.Errorf("the views %+v differ", some)
			}
			want.Summary["saved graph"], want.Summary["columns"] = "mapped", got.Summary["columns"] // Saving reads the weights.
			if !maps.Equal(got.Summary, want.Summary) {
				t.Errorf("the summary is %q, want %q", got.Summary, want.Summary)
			}
		}
	})
}

func TestASavedGraphOpensInAnyLayout(t *testing.T) {
	sample.Each(t, 18, func(t *testing.T, g sample.Graph, text bsptest.Job) {
		views := variant(t, g, &text)
		saved := onSaved(t, text, nil)
		saved.Tasks, saved.MemoryBudget = []int{1, 2, 3, 7, 12}[len(g.IDs)%5], int64(len(g.Edges)%2)
		// Weights of one sort are exact, but for sums of two directions' sums.
		for i, some := range [][]graph.Options{{views[0], views[7]}, {views[8]}, {views[4], views[9], views[10]}} {
			if saved.Tasks == text.Tasks {
				some[0].Partition = func(id string, tasks int) int { return int(id[len(id)-1]) % tasks }
			}
			program := eachView(some, printEdges([]string{" %v", " %v", " %.9g"}[i]))
			got, want := mustRun(t, program, saved), mustRun(t, program, text)
			if !slices.Equal(sortedLines(got.Output), sortedLines(want.Output)) || got.Summary["repeated edges"] != want.Summary["repeated edges"] {
				t.Errorf("on %d tasks the views %+v differ", saved.Tasks, some)
			}
			if !strings.HasPrefix(got.Summary["saved graph"], "built anew") {
				t.Errorf("the summary is %q", got.Summary)
			}
		}
	})
}

func TestSavingGivesTheSameBytesWhateverItRunsOn(t *testing.T) {
	job := sample.Random(5, 300, 2000).Job(t)
	job.Tasks, job.Cores = 3, 3
	want := mustRun(t, saveWith(everyType), job)
	job.Cores, job.Workers, job.MemoryBudget = 1, 2, 1
	if got := mustRun(t, saveWith(everyType), job); !slices.Equal(got.Parts, want.Parts) {
		t.Error("one core on disk saves other bytes")
	}
	again := bsptest.Job{Tasks: 3, Inputs: []string{sample.Saved(t, want.Parts)}, Format: "tsv"}
	if got := mustRun(t, saveWith(nil), again); !slices.Equal(got.Parts, want.Parts) {
		t.Error("saving a saved graph gives other bytes")
	}
}

// everyType returns a column of each type, whose values follow from the ids.
func everyType(g *graph.Graph) []graph.Column {
	n := g.Known()
	large, far, ranks, labels, texts, vectors := make([]uint64, n), make([]int64, n), make([]float64, n), make([]graph.Key, n), make([]string, n), make([]float32, 2*n)
	for v := range g.Owned() {
		key := g.Key(v)
		large[v], far[v], ranks[v], labels[v], texts[v], vectors[2*v+1] = 1<<63+uint64(key), int64(key), float64(key)/4, key-1, g.ID(v)+"!", float32(key)
		if key == 1 {
			far[v] = graph.Infinity[int64]()
		}
	}
	return []graph.Column{
		graph.Scores("large", large), graph.Distances("far", far), graph.Scores("rank", ranks),
		graph.Labels("before", labels), graph.Texts("text", texts), graph.Vectors("vector", vectors, 2),
	}
}

func TestSavedColumnsComeOutAsATablesDo(t *testing.T) {
	const (
		header = "id,out,large,far,rank,before,text,vector"
		first  = "1,1,9223372036854775808,0,0,,1!,\"[0,0]\""
		second = "2,1,9223372036854775809,inf,0.25,1,2!,\"[0,1]\""
		third  = "3,0,9223372036854775810,2,0.5,2,3!,\"[0,2]\""
	)
	accounts := graph.Table{Role: "vertices", Vertices: true}
	for _, tasks := range []int{1, 2, 7} {
		job := onSaved(t, bsptest.Job{Tasks: tasks, Inputs: bsptest.Input(t, "1 2\n2 3\n")}, everyType)
		expect(t, job, header+" "+first+" "+second+" "+third, strengths(graph.Options{}, graph.Table{}))
		job.Vertices = csvFile(t, "id,branch 2,north new,south")
		expect(t, job, header+",branch "+first+", "+second+",north "+third+", new,0,,inf,,,,,south", strengths(graph.Options{}, graph.Table{}, accounts))
		job.Vertices = csvFile(t, "id,rank 2,1")
		expect(t, job, `error: has a column "rank" already`, strengths(graph.Options{}, graph.Table{}, accounts))
		job.Vertices = csvFile(t, "id,branch 2.0,north 1.5,south")
		expect(t, job, "error: have a decimal point", strengths(graph.Options{}, graph.Table{}, accounts))
	}
}

func TestATableOfAnotherKindJoinsASavedGraph(t *testing.T) {
	name := func(g *graph.Graph) []graph.Column { return everyType(g)[4:5] }
	films := graph.Table{Role: "vertices", Vertices: true, Options: graphio.Options{Kinds: [2]string{"film"}}}
	for kinds, want := range map[string]string{
		"user,user": "film:2,0,,Up user:1,1,1!, user:2,0,2!,",
		"user,film": "film:2,0,film:2!,Up user:1,1,user:1!,",
	} {
		job := onSaved(t, bsptest.Job{Tasks: 2, Inputs: bsptest.Input(t, "1 2\n"), Settings: map[string]string{"kinds": kinds}}, name)
		job.Vertices = csvFile(t, "id,title 2,Up")
		expect(t, job, "id,out,text,title "+want, strengths(graph.Options{}, graph.Table{}, films))
	}
}

func TestWhatASavedGraphCannotAnswerIsRefused(t *testing.T) {
	save := func(rows string) bsptest.Job {
		return onSaved(t, bsptest.Job{Tasks: 2, Inputs: []string{csvFile(t, rows)}}, nil)
	}
	plain, weighted := strengths(graph.Options{}, graph.Table{}), strengths(graph.Options{Weights: graphio.RequireWeights}, graph.Table{})
	bare := save("1,2 2,3")
	expect(t, bare, "error: needs a weight on each edge", weighted)
	expect(t, bare, "error: --where cannot apply", strengths(graph.Options{}, graph.Table{Options: graphio.Options{Where: "a > 1"}}))
	expect(t, bare, "error: properties of each row", printed[struct{ Amount int }, struct{}])
	for cause, rows := range map[string]string{"more than one column could be the weight": "from,to,a,b 1,2,3,4 2,3,5,6", ":2: the weight": "1,2,1 2,3,-1"} {
		expect(t, save(rows), "id,out 1,1 2,1 3,0", plain)
		expect(t, save(rows), "error: "+cause, weighted)
	}
	part := func(job bsptest.Job, rank int) string {
		return filepath.Join(job.Inputs[0], fmt.Sprintf("part-%05d.lockstep", rank))
	}
	other := save("1,2 2,4")
	foreign := sample.Saved(t, []string{"1 2\n"})
	for cause, inputs := range map[string][]string{
		"takes no more edges":                    {bare.Inputs[0], csvFile(t, "3,4")},
		"has only 1 and lacks part-00000":        {part(bare, 1)},
		"are parts of different saved graphs":    {part(bare, 0), part(other, 1)},
		"are the same part":                      {bare.Inputs[0], save("1,2 2,3").Inputs[0]},
		"is not a part of a saved graph, though": {foreign},
	} {
		expect(t, bsptest.Job{Inputs: inputs}, "error: "+cause, plain)
	}
	expect(t, bsptest.Job{Inputs: []string{part(bare, 1), part(bare, 0)}}, "id,out 1,1 2,1 3,0", plain)
	expect(t, bsptest.Job{Inputs: []string{csvFile(t, "3,4")}, Vertices: bare.Inputs[0]}, "error: not a table of vertices", eachView(allViews()[:1], printLayout))
	expect(t, bsptest.Job{Inputs: bare.Inputs}, "error: a saved graph is a folder", saveWith(nil))
	named := bsptest.Job{Format: "tsv", Inputs: []string{csvFile(t, "1,2,-1")}, Settings: map[string]string{"columns": "1,2,3"}}
	if _, err := bsptest.Run(t.Context(), saveWith(nil), named); err == nil || !strings.Contains(err.Error(), "the weight") {
		t.Errorf("saving a bad weight that was named gives %v", err)
	}
}

func TestWeightsThatCoincideAreStoredOnce(t *testing.T) {
	size := func(weight, more string) int {
		var edges strings.Builder
		for i := range 2000 {
			fmt.Fprintln(&edges, i%50, 50+i/50, weight)
		}
		return len(mustRun(t, saveWith(nil), bsptest.Job{Format: "tsv", Inputs: bsptest.Input(t, edges.String()+more)}).Output) / 2000
	}
	got := []int{size("", ""), size("", "0 50\n"), size("0.1", "50 0 0.2\n"), size("0.1", "0 50 0.2\n")}
	if want := []int{9, 9, 25, 41}; !slices.Equal(got, want) {
		t.Errorf("an edge takes %v bytes, want %v", got, want)
	}
}

// fixtures are the sources of testdata/saved-v1. Those files were released, so they are never written again.
func fixtures(t testing.TB) map[string]bsptest.Job {
	return map[string]bsptest.Job{
		"weighted": {Tasks: 2, Inputs: bsptest.Input(t, "1 2 0.1\n2 1 0.2\n1 2 0.3\n2 1 0.7\n2 3 4\n3 3 0.1\n3 3 0.2\n3 3 0.3\n-9 1 0\n4 2 1\n3 4 2\n")},
		"kinds": {
			Tasks: 3, Inputs: bsptest.Input(t, "ann up\nbob up\nann up\nann heat\nzoë heat\nbob jaws\ncy jaws\n"),
			Settings: map[string]string{"kinds": "user,film", "undirected": "true", "header": "false"},
		},
	}
}

func optionalViews() []graph.Options {
	views := allViews()
	for i := range views {
		views[i].Weights = min(views[i].Weights, graphio.OptionalWeights)
	}
	return views
}

func TestVersion1StillOpens(t *testing.T) {
	for name, text := range fixtures(t) {
		saved := bsptest.Job{Tasks: text.Tasks, Format: "jsonl", Inputs: []string{filepath.Join("testdata", "saved-v1", name)}}
		program := eachView(optionalViews(), printEdges(" %v"))
		if got, want := mustRun(t, program, saved).Output, mustRun(t, program, text).Output; !slices.Equal(sortedLines(got), sortedLines(want)) {
			t.Errorf("%s has the edges\n%s\nwant\n%s", name, got, want)
		}
		text.Format = saved.Format
		want := mustRun(t, func(p *bsp.Peer) error {
			return eachView(allViews()[:1], func(g *graph.Graph) { p.Fail(g.Write(everyType(g)[0], everyType(g)[1:]...)) })(p)
		}, text)
		if got := mustRun(t, writeColumns, saved); got.Output != want.Output {
			t.Errorf("%s has the columns\n%s\nwant\n%s", name, got.Output, want.Output)
		}
	}
}

func writeColumns(p *bsp.Peer) error {
	loaded, err := graph.LoadTables(p, []graph.Table{{}}, graph.Options{})
	if err != nil || len(loaded.Columns) == 0 {
		return err
	}
	g, err := loaded.View(0)
	if err != nil {
		return err
	}
	return cmp.Or(g.Write(loaded.Columns[0], loaded.Columns[1:]...), p.Err())
}
