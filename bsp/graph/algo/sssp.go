package algo

import (
	"math"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
)

// Shortest paths by Meyer and Sanders's delta-stepping, within a horizon that all tasks share.
//
// Vertices whose distance has fallen wait in a queue. In a superstep each task takes them up to the horizon, a
// narrow band of distances at a time and on all cores, without a word to the others; then they exchange what
// they found for each other's vertices. Bands narrow with the horizon's reach, so weights of very
// different sizes cannot make one of them hold a long search.
//
// In a skewed graph most vertices are still waiting when most edges have been followed, and nearly all have their
// final distance. So once, when three quarters of its edges are done, a task sweeps: it takes all that wait, in the
// order of their rows. That saves a quarter of the time there, and elsewhere wastes a turn or two of a thin frontier.
//
// The work is usually a small multiple of m. The supersteps grow with the hops between tasks on the longest path.

// SSSP returns the least total weight of a path from a source to each vertex. The graph must have weights.
func SSSP(g *graph.Graph, o RouteOptions) (Routes[float64], error) { return ssspKernel.call(g, o) }

// shortestPaths returns the least total weight from a source to each vertex.
func shortestPaths(g *graph.Graph, sources []graph.Vertex, goal *goal[float64]) []float64 {
	p, usual := g.Peer(), usualReach(g)
	edges := graph.NewChannel[float64](g, graph.Forward, graph.MinPlus)
	queue, turns, reach := newRadixHeap(g), make([]uint8, g.Owned()), usual
	var taken []graph.Vertex
	untilSweep := 0 // in edges
	for v := range g.Owned() {
		untilSweep += g.Out.Degree(v)
	}
	untilSweep -= untilSweep / 4
	for _, v := range sources {
		queue.Distance[v] = 0
	}
	queue.pushAll(sources)
	agreed := bsp.NewAggregator(p, "sssp", progress{Nearest: math.Inf(1)}, progress.and)
	for step := range p.Supersteps(queue, &turns, &reach, &untilSweep) {
		var last progress
		if step > 0 {
			last = agreed.Value()
		}
		if last.Nearest > goal.within || goal.met(g, queue.Distance, last.Nearest) {
			break
		}
		reach = last.Effort.nextReach(reach, usual)
		var e effort
		width, horizon := min(reach, usual), min(last.Nearest+reach, goal.within)
		for queue.nearest() <= horizon && (e.Redone < shortRound || !e.wasteful()) {
			taken = queue.take(taken[:0], queue.nearest()+width, g.Out)
			for _, v := range taken {
				e.count(&turns[v], g.Out.Degree(v))
				untilSweep -= g.Out.Degree(v)
			}
			queue.pushAll(edges.Push(taken, queue.Distance, queue.Distance))
			if untilSweep < 0 {
				untilSweep = math.MaxInt
				sweep(g, edges, queue)
			}
		}
		e.Beyond = !math.IsInf(queue.nearest(), 1)
		queue.pushAll(edges.Flush(queue.Distance))
		agreed.Add(progress{queue.nearest(), e})
	}
	return queue.Distance
}

// sweep lets all waiting vertices pass their distances on, and then those that this changed, for as long as their number halves.
func sweep(g *graph.Graph, edges *graph.Channel[float64], queue *radixHeap) {
	senders := queue.takeAll(g)
	for before := math.MaxInt; len(senders) > 0 && len(senders) <= before/2; {
		before, senders = len(senders), edges.Push(senders, queue.Distance, queue.Distance)
	}
	queue.pushAll(senders)
}

// progress is what the tasks agree on after each superstep.
type progress struct {
	Nearest float64 // no waiting vertex is nearer
	Effort  effort
}

func (a progress) and(b progress) progress {
	return progress{min(a.Nearest, b.Nearest), a.Effort.and(b.Effort)}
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
	revision:      4,
	kernel:        ssspKernel,
}
