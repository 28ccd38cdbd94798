package algo

// Kleinberg's hubs and authorities, by power iteration from equal scores. In each superstep a vertex's
// authority becomes the sum of the hub scores that point to it, and then its hub score the sum of the
// authorities that it points to. Each kind is scaled to add up to 1.

import (
	"flag"
	"fmt"
	"math"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// hubsAndAuthorities iterates until the scores change by no more than tolerance in all, or for a number
// of iterations. It returns the scores and their last change.
func hubsAndAuthorities(g *graph.Graph, tolerance float64, iterations int) (hub, authority []float64, change float64) {
	forward := graph.NewChannel[float64](g, graph.Forward, graph.Sum)
	backward := graph.NewChannel[float64](g, graph.Backward, graph.Sum)
	even, received := 1/float64(g.Vertices()), graph.Fill(g, 0.0)
	update := func(edges *graph.Channel[float64], from, to []float64) (change float64) {
		edges.SendAll(from, received)
		total := g.Sum(func(v graph.Vertex) float64 { return received[v] })
		return g.Sum(func(v graph.Vertex) float64 {
			old := to[v]
			if total > 0 { // without any edge, the scores stay equal
				to[v] = received[v] / total
			}
			return math.Abs(to[v] - old)
		})
	}
	hub, authority, change = graph.Fill(g, even), graph.Fill(g, even), math.Inf(1)
	for step := range g.Peer().Supersteps(&hub, &authority, &change) {
		if step == iterations || change <= tolerance {
			break
		}
		change = update(forward, hub, authority)
		change += update(backward, authority, hub)
	}
	return hub, authority, change
}

var hitsProgram = Builtin{
	Name:    "hits",
	Summary: "score vertices as hubs and as authorities",
	Help: `A good hub points to good authorities, and a good authority is pointed to by good hubs. The columns are the
hub score and the authority score, and each adds up to 1. A repeated edge counts once, self loops count,
and weights are ignored.

It runs until the scores change by no more than --tolerance in all, for at most --iterations.`,
	Example: "bspctl submit hits --input links.txt --output scores",
	New: func(flags *flag.FlagSet) func(*bsp.Peer) error {
		iterations := countFlag(flags, "iterations", mostIterations, 1, "run at most `N` iterations")
		tolerance := numberFlag(flags, "tolerance", 1e-9, 0, math.Inf(1), "stop when the scores change by at most `T` in all")
		return func(p *bsp.Peer) error {
			g, err := graph.Load(p, graph.Options{})
			if err != nil {
				return err
			}
			hub, authority, change := hubsAndAuthorities(g, *tolerance, *iterations)
			if change > *tolerance {
				p.Summarize("stopped", fmt.Sprintf("by the cap of %d iterations; the last changed the scores by %.2g", *iterations, change))
			} else {
				p.Summarize("last change", fmt.Sprintf("%.2g", change))
			}
			return writeBoth(g, graph.Scores("hub", hub), graph.Scores("authority", authority))
		}
	},
}
