package graph_test

import (
	"fmt"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
)

func TestOtherWaysToSumAgreeWithSendAll(t *testing.T) {
	sample.Each(t, 8, func(t *testing.T, _ sample.Graph, job bsptest.Job) {
		for combiner, weights := range map[graph.Combiner]graphio.Weights{graph.Sum: graphio.IgnoreWeights, graph.WeightedSum: graphio.RequireWeights} {
			onGraph(t, job, graph.Options{Weights: weights}, func(g *graph.Graph) error {
				sent, want, got, lanes := graph.Fill(g, 0.0), graph.Fill(g, 0.0), graph.Fill(g, 0.0), graph.Fill(g, graph.Lanes{})
				g.Each(func(v graph.Vertex) {
					sent[v] = 1 / float64(1+g.Key(v))
					for i := range lanes[v] {
						lanes[v][i] = float64(i+1) * sent[v]
					}
				})
				edges := graph.NewChannel[float64](g, graph.Forward, combiner)
				total := edges.SendAllAndSum(sent, func(v graph.Vertex, received float64) float64 {
					got[v] = received
					return received
				})
				if edges.SendAll(sent, want); total != g.Sum(func(v graph.Vertex) float64 { return want[v] }) {
					return fmt.Errorf("the total is %v", total)
				}
				graph.Mirror(g, lanes)
				sums := make([]graph.Lanes, g.Owned())
				g.In.SumLanes(g.Select(func(graph.Vertex) bool { return true }), lanes, sums)
				for v, sum := range sums {
					for i := range sum {
						if got[v] != want[v] || !near(sum[i], float64(i+1)*want[v]) {
							return fmt.Errorf("vertex %d has %v and the lanes %v, want %v", v, got[v], sum, want[v])
						}
					}
				}
				return nil
			})
		}
	})
}
