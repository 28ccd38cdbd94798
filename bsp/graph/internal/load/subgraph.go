package load

import (
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/internal/memory"
)

// dropped is the global number of a vertex that a subgraph leaves out.
const dropped = uint32(data.NoKey)

// Subgraph returns the owned vertices of g that are kept, with the edges among them, and the vertex of g that each
// was. Every vertex stays with its task, so no edge travels. Its number does not depend on the form of g, so
// the subgraphs of a graph's views can share their values. Mirror copies values to the mirrors of g. It is collective.
func Subgraph(p *bsp.Peer, g *data.Graph, kept []bool, mirror func([]uint32)) (sub *data.Graph, origin []Vertex) {
	vertices := *g.Vertices
	vertices.Mirrors, vertices.ByKey = data.Mirrors{}, nil
	l := newLoader(p, &vertices)
	l.Ints.IDs, l.Texts.IDs = keptIDs(g.Ints.IDs, g.ByKey, kept), keptIDs(g.Texts.IDs, g.ByKey, kept)
	_ = l.countVertices(len(l.Ints.IDs) + len(l.Texts.IDs)) // fewer vertices are within the limit too

	globals := slices.Repeat([]uint32{dropped}, g.Known())
	for v := range g.Owned() {
		if kept[v] {
			globals[v], origin = uint32(l.Base)+uint32(len(origin)), append(origin, v)
		}
	}
	for _, v := range g.ByKey {
		if kept[v] {
			l.ByKey = append(l.ByKey, Vertex(globals[v]-uint32(l.Base)))
		}
	}
	mirror(globals)

	edges := edgesAmong(l.budget, g, origin, globals)
	l.findMirrors(edges.blocks)
	sub = &data.Graph{Vertices: l.Vertices, Form: g.Form, Counted: g.Counted}
	sub.Loops = bsp.AllReduce(p, l.buildRows(sub, edges, true), bsp.Sum)
	_ = Count(p, sub) // a part of the weights has a sum, as all of them had
	l.findKeys()
	return sub, origin
}

func keptIDs[ID identifier](ids []ID, byKey []Vertex, kept []bool) (left []ID) {
	for i, id := range ids {
		if kept[byKey[i]] {
			left = append(left, id)
		}
	}
	return left
}

// edgesAmong lists once, by their global numbers, each edge of some owned vertices whose other end is not dropped.
func edgesAmong(budget *memory.Budget, g *data.Graph, vertices []Vertex, globals []uint32) *blockList {
	list := &blockList{budget: budget, weighted: g.Weighted}
	add := func(from, to Vertex, weights []float64, i int) {
		if globals[from] != dropped && globals[to] != dropped {
			edge := list.extend(2)
			edge.ends[0], edge.ends[1] = globals[from], globals[to]
			if g.Weighted {
				edge.weights[0] = weights[i]
			}
		}
	}
	for _, v := range vertices {
		weights := g.Out.WeightsOf(v)
		for i, u := range g.Out.Of(v) {
			if !g.Undirected || u >= v {
				add(v, u, weights, i)
			}
		}
		weights = g.In.WeightsOf(v)
		for i, u := range g.In.Of(v) {
			if !g.Undirected && u >= g.Owned() {
				add(u, v, weights, i)
			}
		}
	}
	return list
}
