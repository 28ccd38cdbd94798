package graph_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
)

// byKey returns a value for each vertex.
func byKey[T any](g *graph.Graph, value func(key int) T) []T {
	values := make([]T, g.Known())
	g.Each(func(v graph.Vertex) { values[v] = value(int(g.Key(v))) })
	return values
}

func TestPreviews(t *testing.T) {
	var path strings.Builder
	for i := 1; i < 100; i++ {
		fmt.Fprintln(&path, 99+i, 100+i)
	}
	for _, test := range []struct {
		name, edges string
		column      func(g *graph.Graph) graph.Column
		begins      string
		lines       int
	}{
		{"highest scores, then least ids", path.String(), func(g *graph.Graph) graph.Column {
			return graph.Scores("rank", byKey(g, func(k int) float64 { return float64(k%50) / 3 }))
		}, "id   rank\n149  16.3333\n199  16.3333\n148  16\n", 21},
		{"largest groups", path.String(), func(g *graph.Graph) graph.Column {
			return graph.Labels("group", byKey(g, func(k int) graph.Key { return graph.Key(99 * min(1, k%10)) }))
		}, "group  vertices\n199    90\n100    10\n", 3},
		{"a line for each small distance", path.String(), func(g *graph.Graph) graph.Column {
			return graph.Distances("depth", byKey(g, func(k int) uint32 { return []uint32{0, 2, 2, math.MaxUint32}[k%4] }))
		}, "depth  vertices\n0      25\n2      50\ninf    25\n", 4},
		{"ranges of whole distances", path.String(), func(g *graph.Graph) graph.Column {
			return graph.Distances("depth", byKey(g, func(k int) int { return k }))
		}, "depth     vertices\n0 to 9    10\n10 to 19  10\n", 11},
		{"ranges of fractions", path.String(), func(g *graph.Graph) graph.Column {
			return graph.Distances("km", byKey(g, func(k int) float64 { return float64(k) / 32 }))
		}, "km                vertices\n0 to under 0.2    7\n", 17},
		{"every row of a small graph, with escapes made harmless", "a \x1bc\n", func(g *graph.Graph) graph.Column {
			return graph.Distances("depth", byKey(g, func(k int) int { return 1 - k }))
		}, "id       depth\na        0\n\"\\x1bc\"  1\n", 3},
	} {
		for _, tasks := range []int{1, 3} {
			job := bsptest.Job{Tasks: tasks, Inputs: []string{sample.File(t, test.edges)}}
			got := onGraph(t, job, graph.Options{}, func(g *graph.Graph) error { return g.Write(test.column(g)) }).Output
			if !strings.HasPrefix(got, test.begins) || strings.Count(got, "\n") != test.lines {
				t.Errorf("%s, %d tasks:\n%s\nwant %d lines that begin\n%s", test.name, tasks, got, test.lines, test.begins)
			}
		}
	}
}

func TestASingleFileHasOneHeader(t *testing.T) {
	job := bsptest.Job{Tasks: 3, Inputs: []string{sample.File(t, "a =b\n")}, Format: "csv", SingleFile: true}
	result := onGraph(t, job, graph.Options{}, func(g *graph.Graph) error {
		return g.Write(graph.Scores("n", byKey(g, func(k int) int { return k })), graph.Labels("last", graph.Fill(g, graph.Key(1))))
	})
	if want := "id,n,last\n'=b,0,a\na,1,a\n"; result.Output != want {
		t.Errorf("got %q, want %q", result.Output, want)
	}
	if result.Summary["formulas"] == "" {
		t.Error("the summary does not mention the guarded cell")
	}
}

func TestNarrowFloatsKeepTheirDigits(t *testing.T) {
	job := bsptest.Job{Inputs: []string{sample.File(t, "1 1\n")}, Format: "tsv"}
	result := onGraph(t, job, graph.Options{}, func(g *graph.Graph) error {
		return g.Write(graph.Scores("a", graph.Fill(g, float32(0.1))), graph.Distances("b", graph.Fill(g, float32(0.3))))
	})
	if want := "1\t0.1\t0.3\n"; result.Output != want {
		t.Errorf("got %q, want %q", result.Output, want)
	}
}

func TestLargeIntegersKeepTheirDigits(t *testing.T) {
	job := bsptest.Job{Tasks: 2, Inputs: []string{sample.File(t, "1 2\n")}, Format: "tsv"}
	result := onGraph(t, job, graph.Options{}, func(g *graph.Graph) error {
		return g.Write(
			graph.Scores("a", byKey(g, func(k int) uint64 { return []uint64{7, math.MaxUint64}[k] })),
			graph.Distances("b", byKey(g, func(k int) int64 { return []int64{1<<53 + 1, math.MaxInt64}[k] })),
			graph.Distances("c", byKey(g, func(k int) int64 { return []int64{0, -1<<53 - 1}[k] })),
			graph.Distances("d", byKey(g, func(k int) uint64 { return []uint64{math.MaxUint64, 1<<63 + 1}[k] })))
	})
	want := "1\t7\t9007199254740993\t0\tinf\n2\t18446744073709551615\tinf\t-9007199254740993\t9223372036854775809\n"
	if result.Output != want {
		t.Errorf("got %q, want %q", result.Output, want)
	}
}

func TestAFormatThatIsNotLinkedIsRefusedBeforeTheWork(t *testing.T) {
	for name, start := range map[string]func(*bsp.Peer) (*graph.Graph, error){
		"Load": func(p *bsp.Peer) (*graph.Graph, error) { return graph.Load(p, graph.Options{}) },
		"Build": func(p *bsp.Peer) (*graph.Graph, error) {
			return graph.Build(p, graph.Options{}, func(func(*graphio.Batch) error) error { return nil })
		},
	} {
		job := bsptest.Job{Inputs: []string{sample.File(t, "1 2\n")}, Format: "parquet"}
		_, err := bsptest.Run(t.Context(), func(p *bsp.Peer) error { _, err := start(p); return err }, job)
		if err == nil || !strings.Contains(err.Error(), "graphio/parquet") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
