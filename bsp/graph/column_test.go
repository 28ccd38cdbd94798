package graph_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
)

func TestTypesDoNotDependOnValues(t *testing.T) {
	job := bsptest.Job{Tasks: 3, Inputs: []string{sample.File(t, "1 2\n")}, Format: "jsonl"}
	got := onGraph(t, job, graph.Options{}, func(g *graph.Graph) error {
		return g.Write(
			graph.Labels("parent", byKey(g, func(k int) graph.Key { return []graph.Key{1, graph.NoKey}[k] })),
			graph.Scores("hash", byKey(g, func(k int) uint64 { return []uint64{7, math.MaxUint64}[k] })),
			graph.Distances("time", byKey(g, func(k int) int64 { return []int64{1<<53 + 1, math.MaxInt64}[k] })))
	}).Output
	want := `{"id":1,"parent":2,"hash":7,"time":9007199254740993}
{"id":2,"parent":null,"hash":18446744073709551615,"time":1e999}
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestStoredNullsAreEmptyAndWorst(t *testing.T) {
	for format, want := range map[string]string{
		"":      "id  age\n3   -1\n2   -5\n1   \n",
		"csv":   "id,age\n3,-1\n2,-5\n1,\n",
		"jsonl": `{"id":3,"age":-1}` + "\n" + `{"id":2,"age":-5}` + "\n" + `{"id":1,"age":null}` + "\n",
	} {
		job := bsptest.Job{Tasks: 4, Inputs: []string{sample.File(t, "1 2\n2 3\n")}, Format: format}
		got := onGraph(t, job, graph.Options{}, func(g *graph.Graph) error {
			age := graph.Stored(graphio.Column{
				Name: "age", Ints: byKey(g, func(k int) int64 { return []int64{0, -5, -1}[k] }), Nulls: byKey(g, func(k int) bool { return k == 0 }),
			})
			return g.WritePath(graph.Top(g, age, 3), age)
		}).Output
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAColumnOfAParentGraph(t *testing.T) {
	var path strings.Builder
	for i := 1; i < 60; i++ {
		fmt.Fprintln(&path, i-1, i)
	}
	group := func(g *graph.Graph) graph.Column {
		return graph.Labels("group", byKey(g, func(k int) graph.Key { return graph.Key(k / 40 * 40) }))
	}
	level := func(g *graph.Graph) graph.Column {
		return graph.Levels("level", byKey(g, func(k int) int { return k / 40 }))
	}
	for _, c := range []struct {
		format, begins string
		column         func(*graph.Graph) graph.Column
	}{
		{"tsv", "35\t0\n36\t0\n", group},
		{"", "group  vertices\n40     20\n0      5\n", group},
		{"", "level  vertices\n0      5\n1      20\n", level},
	} {
		job := bsptest.Job{Inputs: []string{sample.File(t, path.String())}, Format: c.format}
		got := onGraph(t, job, graph.Options{}, func(g *graph.Graph) error {
			var kept graphio.Batch
			for id := range int64(25) {
				kept.Vertices = append(kept.Vertices, 35+id)
			}
			sub, err := graph.Build(g.Peer(), graph.Options{}, func(add func(*graphio.Batch) error) error { return add(&kept) })
			if err != nil {
				return err
			}
			origin := byKey(sub, func(k int) graph.Vertex { v, _ := g.Vertex(graph.Key(35 + k)); return v })
			return sub.Write(c.column(g).Of(g, origin))
		}).Output
		if !strings.HasPrefix(got, c.begins) {
			t.Errorf("got\n%swant it to begin\n%s", got, c.begins)
		}
	}
}
