package graph

import (
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/parallel"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// Cores returns the number of goroutines that g's loops run on.
func (g *Graph) Cores() int { return g.peer.Cores() }

// Parallel calls work for each i from 0 to n, on all cores. Calls with the same core never overlap,
// so core can index scratch space.
func (g *Graph) Parallel(n int, work func(core, i int)) {
	parallel.Paced(g.budget(), g.Cores(), n, work)
}

// Chunks cuts the owned vertices into ranges with about the same number of edges, and calls work for
// each as [Graph.Parallel] does. The cuts do not depend on the number of cores.
func (g *Graph) Chunks(work func(core int, from, to Vertex)) {
	g.Parallel(len(g.chunks)-1, func(core, i int) { work(core, g.chunks[i], g.chunks[i+1]) })
}

// Each calls visit for each owned vertex, on all cores. It should write only what belongs to v.
func (g *Graph) Each(visit func(v Vertex)) {
	g.Chunks(func(_ int, from, to Vertex) {
		for v := from; v < to; v++ {
			visit(v)
		}
	})
}

// Sum calls term as [Graph.Each] does, and returns the total over the whole graph. It is collective.
func (g *Graph) Sum(term func(v Vertex) float64) float64 {
	parts := perChunk(g, func(_ int, from, to Vertex) (part float64) {
		for v := from; v < to; v++ {
			part += term(v)
		}
		return part
	})
	return bsp.AllReduce(g.peer, raw.Sum(parts), bsp.Sum)
}

// Select calls keep as [Graph.Each] does, and returns the vertices that it accepts, in order.
func (g *Graph) Select(keep func(v Vertex) bool) []Vertex {
	return g.collect(func(kept []Vertex, from, to Vertex) []Vertex {
		for v := from; v < to; v++ {
			if keep(v) {
				kept = append(kept, v)
			}
		}
		return kept
	})
}

// collect joins the vertices that choose appends for each chunk, which must be of that chunk.
func (g *Graph) collect(choose func(chosen []Vertex, from, to Vertex) []Vertex) []Vertex {
	all := raw.Array[Vertex](int(g.Owned()))
	parts := perChunk(g, func(_ int, from, to Vertex) []Vertex { return choose(all[from:from:to], from, to) })
	all = all[:0]
	for _, part := range parts {
		all = append(all, part...)
	}
	if len(all) < cap(all)/8 {
		return slices.Clone(all) // a short list should not keep the long array alive
	}
	return all
}

// perChunk returns the results of work in chunk order, whichever cores made them.
func perChunk[T any](g *Graph, work func(core int, from, to Vertex) T) []T {
	results := make([]T, len(g.chunks)-1)
	g.Parallel(len(results), func(core, i int) { results[i] = work(core, g.chunks[i], g.chunks[i+1]) })
	return results
}

// cutChunks cuts n vertices into ranges of about a chunk of work.
func cutChunks(n Vertex, degree func(Vertex) int) []Vertex {
	cuts, work := []Vertex{0}, 0
	for v := range n {
		if work += 4 + degree(v); work >= parallel.Chunk || v == n-1 {
			cuts, work = append(cuts, v+1), 0
		}
	}
	return cuts
}
