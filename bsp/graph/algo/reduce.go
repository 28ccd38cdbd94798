package algo

// Figures on which all tasks agree.

import (
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// anyTask reports whether a condition holds on any task. It is collective.
func anyTask(p *bsp.Peer, condition bool) bool {
	return bsp.AllReduce(p, condition, func(a, b bool) bool { return a || b })
}

// countVertices returns the number of vertices in the whole graph that meet a condition. It is collective.
func countVertices(g *graph.Graph, meets func(graph.Vertex) bool) int {
	return bsp.AllReduce(g.Peer(), len(g.Select(meets)), bsp.Sum)
}

// greatest calls term as [graph.Graph.Each] does, and returns the most that it gave on any task, or 0. It is collective.
func greatest(g *graph.Graph, term func(v graph.Vertex) float64) float64 {
	perCore := make([]float64, g.Cores())
	g.Chunks(func(core int, from, to graph.Vertex) {
		most := perCore[core]
		for v := from; v < to; v++ {
			most = max(most, term(v))
		}
		perCore[core] = most
	})
	return bsp.AllReduce(g.Peer(), slices.Max(perCore), bsp.Max)
}

// placeAmongTasks returns the sum of n over the tasks of lower rank, and over all. It is collective.
func placeAmongTasks(p *bsp.Peer, n int) (before, total int) {
	for task, count := range bsp.AllGather(p, n) {
		if task == p.Rank() {
			before = total
		}
		total += count
	}
	return before, total
}
