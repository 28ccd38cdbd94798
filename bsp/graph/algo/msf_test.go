package algo

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
)

// kruskal returns the edges of the minimum spanning forest in the order of their ends.
func kruskal(g sample.Graph) (forest []sample.Edge) {
	byEnds := func(a, b sample.Edge) int { return cmp.Or(a.From-b.From, a.To-b.To) }
	edges, parent := slices.Clone(g.Edges), ascending(len(g.IDs))
	for i, e := range edges {
		edges[i].From, edges[i].To = min(e.From, e.To), max(e.From, e.To)
	}
	slices.SortFunc(edges, func(a, b sample.Edge) int { return cmp.Or(cmp.Compare(a.Weight, b.Weight), byEnds(a, b)) })
	root := func(v int) int {
		for ; parent[v] != v; v = parent[v] {
			parent[v] = parent[parent[v]]
		}
		return v
	}
	for _, e := range edges {
		if a, b := root(e.From), root(e.To); a != b {
			parent[a], forest = b, append(forest, e)
		}
	}
	slices.SortFunc(forest, byEnds)
	return forest
}

func wantForest(t *testing.T, g sample.Graph, table [][]string, summary map[string]string) {
	t.Helper()
	var sources, targets []int
	var weights []float64
	total := 0.0
	for _, e := range kruskal(g) {
		sources, targets, weights, total = append(sources, e.From), append(targets, e.To), append(weights, e.Weight), total+e.Weight
	}
	table = append(table, nil, nil, nil) // A forest may have no edge.
	wantLabels(t, g, table[0], sources)
	wantLabels(t, g, table[1], targets)
	wantNumbers(t, table[2], weights, 0)
	wantNumbers(t, []string{summary["weight"]}, []float64{total}, 1e-12)
	wantTexts(t, []string{summary["trees"]}, []string{strconv.Itoa(len(g.IDs) - len(sources))})
}

func TestMSFIsKruskalsForest(t *testing.T) {
	sample.Each(t, 24, func(t *testing.T, g sample.Graph, job bsptest.Job) {
		wantForest(t, g, rowsOf(t, "msf", job), run(t, "msf", job).Summary)
	})
}

// All their weights are equal, so ids decide, and on an ascending path every tree is grafted onto the one before it.
func TestMSFOfHardShapesTakesFewSupersteps(t *testing.T) {
	const n = 1 << 11
	for _, shape := range hardShapes {
		g := numbered(shape.edges(n), shape.ids(n))
		job := g.Job(t)
		job.MaxSupersteps = 12
		for _, job.Tasks = range []int{1, 4} {
			t.Run(fmt.Sprintf("%s/%d tasks", shape.name, job.Tasks), func(t *testing.T) {
				result := run(t, "msf", job)
				wantForest(t, g, split(result.Output), result.Summary)
			})
		}
	}
}

func TestMSFGivesEdgesWithoutWeightsTheWeightOne(t *testing.T) {
	result := run(t, "msf", onText(t, "3 2\n3 1\n2 1\n5 4\n6 6\n"))
	if want := "1\t2\t1\n1\t3\t1\n4\t5\t1\n"; result.Output != want || result.Summary["weight"] != "3" || result.Summary["trees"] != "3" {
		t.Errorf("got %q with %v, want %q", result.Output, result.Summary, want)
	}
}
