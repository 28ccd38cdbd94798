package graph

import (
	"errors"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/load"
)

// View returns g as options would have it, as far as that leaves something out: its directions, its self loops or
// its weights. SumRepeats says what weight two opposite edges have as one. The view has the same vertices, and
// shares what rows it can. It is collective.
func View(g *Graph, options Options) (*Graph, error) {
	options.SumRepeats = options.SumRepeats || g.data.Counted
	form, has := options.form(), g.data.Form
	switch {
	case options.Weights == graphio.RequireWeights && !has.Weighted:
		return nil, errors.New("the graph has no weights: load or build it with Options.Weights")
	case (has.Undirected || !form.Undirected) && (has.DropLoops || !form.DropLoops) && (form.Weighted || !has.Weighted):
		return g, nil
	case !has.Weighted:
		options.Weights = graphio.IgnoreWeights
	}
	d, err := load.View(g.peer, g.data, form)
	if err != nil {
		return nil, err
	}
	options.Partition = g.options.Partition
	return newGraph(g.peer, d, options), nil
}

// Subgraph returns the graph of those owned vertices that are kept, and of the edges among them. Its owned vertex v
// is origin[v] of g; see [Column.Of]. It has keys of its own, and may have no vertex at all. It is collective.
func Subgraph(g *Graph, kept []bool) (sub *Graph, origin []Vertex) {
	d, origin := load.Subgraph(g.peer, g.data, kept, func(globals []uint32) { Mirror(g, globals) })
	return newGraph(g.peer, d, g.options), origin
}
