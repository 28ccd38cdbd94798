package graph_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
)

// withHubs builds a graph in which most edges lead from one of many small vertices to one of a few hubs.
func withHubs(p *bsp.Peer, options graph.Options) (*graph.Graph, error) {
	const vertices = 60_000
	return graph.Build(p, options, func(add func(*graphio.Batch) error) error {
		r, b := rand.New(rand.NewPCG(1, uint64(p.Rank()))), new(graphio.Batch)
		for range 3 * vertices / p.Size() {
			to := r.Int64N(vertices)
			if r.IntN(10) > 0 {
				to -= to % 100
			}
			b.Src, b.Dst, b.Weights = append(b.Src, r.Int64N(vertices)), append(b.Dst, to), append(b.Weights, r.Float64())
		}
		return add(b)
	})
}

// sumBothWays prints each vertex's sums, having checked them against its rows, and counts the mirrors that went without a value.
func sumBothWays(g *graph.Graph, combiner graph.Combiner) error {
	value := func(v graph.Vertex, turn int) float64 { return 1 / float64(1+turn+int(g.Key(v))) }
	for i, rows := range []*graph.Rows{g.In, g.Out} {
		edges := graph.NewChannel[float64](g, graph.Direction(i == 1), combiner)
		sent, got := graph.Fill(g, -1.0), graph.Fill(g, 0.0)
		for turn := range 2 {
			g.Each(func(v graph.Vertex) { sent[v] = value(v, turn) })
			edges.SendAll(sent, got)
			for v := range g.Owned() {
				want := 0.0
				for j, u := range rows.Of(v) {
					if combiner == graph.Sum {
						want += value(u, turn)
					} else {
						want += value(u, turn) * rows.Weights(v)[j]
					}
				}
				if !near(got[v], want) {
					return fmt.Errorf("key %d has the sum %v, want %v", g.Key(v), got[v], want)
				}
			}
		}
		fmt.Fprintln(g.Peer().Output(), got[:g.Owned()])
		for _, value := range sent[g.Owned():] {
			if g.Peer().Count("mirrors", 1); value == 0 {
				g.Peer().Count("withheld", 1)
			}
		}
	}
	return nil
}

func TestSmallVerticesAreSummedAtTheirOwnerWhateverThePlacement(t *testing.T) {
	for combiner, options := range map[graph.Combiner]graph.Options{graph.Sum: {Undirected: true}, graph.WeightedSum: {Weights: graphio.RequireWeights}} {
		var first string
		for workers := 1; workers <= 3; workers++ {
			r, err := bsptest.Run(t.Context(), func(p *bsp.Peer) error {
				g, err := withHubs(p, options)
				if err != nil {
					return err
				}
				return sumBothWays(g, combiner)
			}, bsptest.Job{Tasks: 3, Workers: workers, Cores: workers})
			if err != nil {
				t.Fatal(err)
			}
			if workers == 1 {
				first = r.Output
			} else if r.Output != first {
				t.Errorf("%+v: %d workers give other sums than one", options, workers)
			}
			if withheld, all := r.Counters["withheld"], r.Counters["mirrors"]; withheld < all/3 {
				t.Errorf("%+v: only %d of %d mirrors were withheld", options, withheld, all)
			}
		}
	}
}
