package algo_test

import (
	"fmt"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/algo"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/inprocess"
)

func ask[O, R any](t *testing.T, g *inprocess.Graph[int64], algorithm func(*graph.Graph, O) (R, error), options O) R {
	t.Helper()
	result, err := inprocess.Run(t.Context(), g, algorithm, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// inOrder prints a column in the order of the ids.
func inOrder[T any](g *inprocess.Graph[int64], format string, column []T) string {
	var values []T
	for _, value := range inprocess.Values(g, column) {
		values = append(values, value)
	}
	return fmt.Sprintf(format, values)
}

// The other tests run jobs. This one calls each algorithm as a function, with the zero value for most options, on a ring
// of three with a tail of two. The ids are the keys, and the fractions are NetworkX's.
func TestEveryAlgorithmIsAFunction(t *testing.T) {
	g, err := inprocess.Build(t.Context(), graph.Options{Weights: graphio.RequireWeights}, []inprocess.Edge[int64]{
		{From: 0, To: 1, Weight: 1}, {From: 1, To: 2, Weight: 2}, {From: 2, To: 0, Weight: 4}, {From: 2, To: 3, Weight: 1}, {From: 3, To: 4, Weight: 3},
	})
	if err != nil {
		t.Fatal(err)
	}
	scores := func(column []float64) string { return inOrder(g, "%.3f", column) }
	from0 := algo.RouteOptions{Source: []string{"0"}}
	embedding := ask(t, g, algo.Embed, algo.EmbedOptions{HopWeights: []float64{2}})
	var squares float32
	for _, x := range embedding.Vectors {
		squares += x * x
	}
	results := map[string]struct{ got, want string }{
		"pagerank":    {scores(ask(t, g, algo.PageRank, algo.PageRankOptions{}).Rank), "[0.169 0.209 0.243 0.169 0.209]"},
		"hits":        {scores(ask(t, g, algo.HITS, algo.HITSOptions{}).Authority), "[0.500 0.000 0.000 0.500 0.000]"},
		"eigenvector": {scores(ask(t, g, algo.Eigenvector, algo.EigenvectorOptions{}).Score), "[0.447 0.447 0.447 0.447 0.447]"},
		"katz":        {scores(ask(t, g, algo.Katz, algo.KatzOptions{Weighted: true}).Score), "[0.524 0.404 0.432 0.394 0.470]"},
		"closeness":   {scores(ask(t, g, algo.Closeness, algo.ClosenessOptions{})), "[0.333 0.333 0.333 0.375 0.400]"},
		"harmonic":    {scores(ask(t, g, algo.Harmonic, algo.ClosenessOptions{})), "[1.500 1.500 1.500 1.833 2.083]"},
		"betweenness": {scores(ask(t, g, algo.Betweenness, algo.BetweennessOptions{})), "[1.000 3.000 5.000 3.000 0.000]"},
		"lcc":         {scores(ask(t, g, algo.LCC, algo.LCCOptions{})), "[0.500 0.500 0.167 0.000 0.000]"},
		"degree":      {inOrder(g, "%v", ask(t, g, algo.Degree, algo.DegreeOptions{Weighted: true}).OutWeight), "[1 2 5 3 0]"},
		"bfs":         {inOrder(g, "%v", ask(t, g, algo.BFS, from0).Distance), "[0 1 2 3 4]"},
		"sssp":        {inOrder(g, "%v", ask(t, g, algo.SSSP, from0).Distance), "[0 1 3 4 7]"},
		"wcc":         {inOrder(g, "%v", ask(t, g, algo.WCC, algo.ComponentOptions{}).Label), "[0 0 0 0 0]"},
		"scc":         {inOrder(g, "%v", ask(t, g, algo.SCC, algo.ComponentOptions{}).Label), "[0 0 0 3 4]"},
		"kcore":       {inOrder(g, "%v", ask(t, g, algo.KCore, algo.KCoreOptions{})), "[2 2 2 1 1]"},
		"cdlp":        {inOrder(g, "%v", ask(t, g, algo.CDLP, algo.CDLPOptions{Iterations: new(1)}).Label), "[1 0 0 2 3]"},
		"louvain":     {inOrder(g, "%v", ask(t, g, algo.Louvain, algo.LouvainOptions{}).Label), "[0 0 0 3 3]"},
		"leiden":      {inOrder(g, "%v", ask(t, g, algo.Leiden, algo.LeidenOptions{Sizes: true}).Size), "[3 3 3 2 2]"},
		"triangles":   {inOrder(g, "%v", ask(t, g, algo.Triangles, algo.TrianglesOptions{})), "[1 1 1 0 0]"},
		"cycles":      {fmt.Sprint(ask(t, g, algo.Cycles, algo.CyclesOptions{List: true}).Next), "[1 2 0]"},
		"msf":         {fmt.Sprint(ask(t, g, algo.MSF, algo.MSFOptions{})), "{[0 1 2 3] [1 2 3 4] [1 2 1 3]}"},
		"walks":       {fmt.Sprint(ask(t, g, algo.Walks, algo.WalkOptions{Source: from0.Source, Length: 3, Walks: 2}).Steps), "[[0 0] [1 1] [2 2]]"},
		"embed":       {fmt.Sprintf("%d of %d, %.2f", len(embedding.Vectors), embedding.Dimensions, squares), "640 of 128, 20.00"},
		"similarity": {fmt.Sprintf("%v", ask(t, g, func(g *graph.Graph, o algo.SimilarityOptions) (algo.Pairs, error) {
			undirected, err := graph.View(g, graph.Options{Undirected: true}) // No two point to the same vertex.
			if err != nil {
				return algo.Pairs{}, err
			}
			return algo.Similarity(undirected, o)
		}, algo.SimilarityOptions{Source: []string{"4"}, Metric: "common"})), "{[4] [2] [1]}"},
	}
	for name, r := range results {
		if r.got != r.want {
			t.Errorf("%s gives %s, want %s", name, r.got, r.want)
		}
	}
	for _, program := range algo.Programs() {
		if _, called := results[program.Name]; !called && program.Name != "save" {
			t.Errorf("%s is not called here", program.Name)
		}
	}
}
