package graph_test

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/load"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// printRows prints a digest of the rows of some vertices.
func printRows(g *graph.Graph, rows *graph.Rows, vertices graph.Vertex) {
	digest := sha256.New()
	for v := range vertices {
		digest.Write(raw.Bytes([]float64{float64(g.Key(v)), rows.Strength(v)}))
		digest.Write(raw.Bytes(rows.Of(v)))
		digest.Write(raw.Bytes(rows.Weights(v)))
	}
	fmt.Fprintf(g.Peer().Output(), "%x\n", digest.Sum(nil))
}

// The graph has several blocks of edges for each reader, many runs, and hubs that are larger than a run.
func TestRowsOnDiskAreThoseInMemory(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var edges strings.Builder
	for range 150_000 {
		fmt.Fprintln(&edges, r.IntN(1+r.IntN(1+r.IntN(5000))), r.IntN(1+r.IntN(5000)), 1/float64(1+r.IntN(9)))
	}
	input := sample.File(t, edges.String())
	for _, job := range []bsptest.Job{{Tasks: 1, Cores: 2}, {Tasks: 3, Workers: 2, Cores: 1}} {
		job.Inputs = []string{input}
		var outputs []string
		for _, job.MemoryBudget = range []int64{0, 1} {
			outputs = append(outputs, onGraph(t, job, graph.Options{Weights: graphio.RequireWeights, SumRepeats: true}, func(g *graph.Graph) error {
				if spilled := load.Budget(g.Peer()).Spilled(); (spilled > 0) != (job.MemoryBudget > 0) {
					return fmt.Errorf("%d bytes were spilled under a budget of %d", spilled, job.MemoryBudget)
				}
				view, err := graph.View(g, graph.Options{Weights: graphio.RequireWeights, Undirected: true, DropLoops: true})
				if err != nil {
					return err
				}
				kept := make([]bool, g.Owned())
				g.Each(func(v graph.Vertex) { kept[v] = g.Key(v)%7 != 0 })
				sub, _ := graph.Subgraph(view, kept)
				for _, g := range []*graph.Graph{g, view, sub} {
					printRows(g, g.Out, g.Owned())
					printRows(g, g.In, g.Owned())
				}
				derived := g.Derive(func(row []graph.Vertex, v graph.Vertex) []graph.Vertex { return append(row, g.In.Of(v)...) })
				printRows(g, graph.MirrorRows(g, derived), g.Known())
				return nil
			}).Output)
		}
		if outputs[0] != outputs[1] {
			t.Errorf("on %d tasks the rows in memory are\n%sand on disk\n%s", job.Tasks, outputs[0], outputs[1])
		}
	}
}

// Each sender's value must be read before any round has changed it.
func TestAPushOfSeveralRoundsGoesOneEdge(t *testing.T) {
	const n = 300_000
	_, err := bsptest.Run(t.Context(), func(p *bsp.Peer) error {
		g, err := graph.Build(p, graph.Options{}, func(add func(*graphio.Batch) error) error {
			var path graphio.Batch
			for v := range int64(n) {
				path.Src, path.Dst = append(path.Src, v), append(path.Dst, v+1)
			}
			return add(&path)
		})
		if err != nil {
			return err
		}
		values := graph.Fill(g, int64(0))
		g.Each(func(v graph.Vertex) { values[v] = int64(g.Key(v)) })
		graph.NewChannel[int64](g, graph.Forward, graph.Min).Push(g.Select(func(graph.Vertex) bool { return true }), values, values)
		for v, got := range values {
			if want := max(0, int64(g.Key(graph.Vertex(v)))-1); got != want {
				return fmt.Errorf("a vertex has %d, want %d", got, want)
			}
		}
		return nil
	}, bsptest.Job{Cores: 2})
	if err != nil {
		t.Fatal(err)
	}
}

func TestATaskWithoutEdgesKnowsThatTheGraphHasWeights(t *testing.T) {
	job := bsptest.Job{Tasks: 3, Inputs: []string{sample.File(t, "1 1 2\n")}, Vertices: sample.File(t, "2\n3\n")}
	for _, job.MemoryBudget = range []int64{0, 1} {
		onGraph(t, job, graph.Options{Weights: graphio.RequireWeights}, func(g *graph.Graph) error {
			view, err := graph.View(g, graph.Options{Weights: graphio.RequireWeights, DropLoops: true})
			if err == nil && (!view.Out.Weighted() || view.Sum(view.Out.Strength) != 0) {
				return fmt.Errorf("task %d lost the weights", g.Peer().Rank())
			}
			return err
		})
	}
}
