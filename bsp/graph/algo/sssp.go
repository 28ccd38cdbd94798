package algo

import (
	"math"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
)

// Shortest paths by Meyer and Sanders's delta-stepping, within a horizon that all tasks share.
//
// Vertices whose distance has fallen wait in buckets by distance. In a superstep each task empties its
// buckets up to the horizon, nearest first, without a word to the others; then they exchange what they
// found for each other's vertices. A near horizon wastes no work on distances that another task will
// better, and a far one needs few supersteps, so it moves out for as long as supersteps are short.

// SSSP returns the least total weight of a path from a source to each vertex. The graph must have weights.
func SSSP(g *graph.Graph, o RouteOptions) (Routes[float64], error) { return ssspKernel.call(g, o) }

// shortSuperstep is the number of edges that take a task about as long as an exchange and a barrier do.
const shortSuperstep = 1 << 15

// shortestPaths returns the least total weight from a source to each vertex. With a target, it stops
// when that vertex's distance is final.
func shortestPaths(g *graph.Graph, sources []graph.Vertex, target graph.Key) []float64 {
	p, width := g.Peer(), bucketWidth(g)
	edges := graph.NewChannel[float64](g, graph.Forward, graph.MinPlus)
	distance, waits := graph.Fill(g, math.Inf(1)), graph.Fill(g, false)
	for _, v := range sources {
		distance[v], waits[v] = 0, true
	}
	var queue *buckets
	agreed, reach := bsp.NewAggregator(p, "sssp", progress{Nearest: math.Inf(1)}, progress.and), width
	for step := range p.Supersteps(&distance, &waits, &reach) {
		var last progress
		if step > 0 {
			last = agreed.Value()
		}
		if math.IsInf(last.Nearest, 1) || distanceTo(g, target, distance) < last.Nearest {
			break
		}
		if last.Work < shortSuperstep && last.Beyond {
			reach *= 2
		} else if last.Work > 4*shortSuperstep {
			reach = max(reach/2, width)
		}
		if queue == nil { // the first superstep, or the first after a recovery
			queue = newBuckets(width, distance, waits)
			queue.add(g.Select(func(v graph.Vertex) bool { return waits[v] }))
		}

		work := 0
		for horizon := min(last.Nearest+reach, math.MaxFloat64); queue.nearest() <= horizon; {
			frontier, degrees := queue.take(g.Out)
			work += degrees
			queue.add(edges.Push(frontier, distance, distance))
		}
		beyond := !math.IsInf(queue.nearest(), 1)
		queue.add(edges.Flush(distance))
		agreed.Add(progress{queue.nearest(), work, beyond})
	}
	return distance
}

// progress is what the tasks agree on after each superstep.
type progress struct {
	Nearest float64 // no waiting vertex is nearer
	Work    int     // the edges that the busiest task relaxed
	Beyond  bool    // whether the horizon held any vertex back
}

func (a progress) and(b progress) progress {
	return progress{min(a.Nearest, b.Nearest), max(a.Work, b.Work), a.Beyond || b.Beyond}
}

// bucketWidth returns a typical weight divided by the degree of a typical edge's source, so that few edges
// are light enough to lead from a bucket back into it. Any width gives the same distances.
func bucketWidth(g *graph.Graph) float64 {
	var sample []float64
	for v := graph.Vertex(0); v < g.Owned(); v += 1 + g.Owned()/1024 {
		if weights := g.Out.Weights(v); len(weights) > 0 && weights[len(weights)/2] > 0 {
			sample = append(sample, weights[len(weights)/2])
		}
	}
	median := 0.0
	if slices.Sort(sample); len(sample) > 0 {
		median = sample[len(sample)/2]
	}
	edges := g.Sum(func(v graph.Vertex) float64 { return float64(g.Out.Degree(v)) })
	squares := g.Sum(func(v graph.Vertex) float64 { return float64(g.Out.Degree(v) * g.Out.Degree(v)) })
	if width := bsp.AllReduce(g.Peer(), median, bsp.Max) * (edges / squares); width > 0 {
		return width
	}
	return 1
}

var ssspKernel = routeKernel(graph.Options{Weights: graphio.RequireWeights, DropLoops: true}, "distance", shortestPaths)

var ssspProgram = Program{
	Name:    "sssp",
	Summary: "find the shortest weighted paths from a source",
	Help: `The distance of a vertex is the least total weight of a path to it from a source, or inf if there is none.
Every edge needs a weight, which must not be negative. A repeated edge has its least weight.

` + routeHelp,
	Example:       "bspctl submit sssp --input roads.txt --source 1 --output distances",
	barrierWindow: traversalWindow,
	revision:      1,
	kernel:        ssspKernel,
}
