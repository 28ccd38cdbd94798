package graph

import "github.com/lockstep-bsp/lockstep/bsp/graph/internal/load"

// Subgraph returns the graph of those owned vertices that are kept, and of the edges among them. Its owned vertex v
// is origin[v] of g; see [Column.Of]. It has keys of its own, and may have no vertex at all. It is collective.
func Subgraph(g *Graph, kept []bool) (sub *Graph, origin []Vertex) {
	d, origin := load.Subgraph(g.peer, g.data, kept, func(globals []uint32) { Mirror(g, globals) })
	return newGraph(g.peer, d, g.options), origin
}
