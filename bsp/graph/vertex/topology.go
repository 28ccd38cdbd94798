package vertex

import (
	"cmp"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// direction tells a vertex's out-edges from its in-edges.
type direction uint8

const (
	outward direction = iota
	inward
)

// An edge is seen from one of its ends, and Other is the other.
type edge struct {
	Other  Key
	Weight float64
}

// topology is the loaded rows, under those that the program has changed. Only the latter are checkpointed.
type topology struct {
	directory *directory
	loaded    [2]*graph.Rows
	back      direction // of in-edges: outward if the graph is undirected
	edits     [2]edits
}

// edits holds rows that replace loaded ones, each in key order. Every added vertex has one.
type edits struct {
	Index []uint32 // by vertex: one more than an index into Rows, or 0, as it is past the end
	Rows  [][]edge
}

func (e *edits) has(at graph.Vertex) bool { return int(at) < len(e.Index) && e.Index[at] > 0 }

func (e *edits) row(at graph.Vertex) []edge { return e.Rows[e.Index[at]-1] }

func newTopology(r *directory) *topology {
	t := &topology{directory: r, loaded: [2]*graph.Rows{r.g.Out, r.g.In}}
	if r.g.Directed() {
		t.back = inward
	}
	return t
}

func (t *topology) replace(at graph.Vertex, way direction, row []edge) {
	e := &t.edits[way]
	if e.Index = extend(e.Index, int(at)+1); e.Index[at] == 0 {
		e.Rows = append(e.Rows, nil)
		e.Index[at] = uint32(len(e.Rows))
	}
	e.Rows[e.Index[at]-1] = row
}

// appendRow appends a vertex's edges to row, in an order that depends on the layout.
func (t *topology) appendRow(row []edge, at graph.Vertex, way direction) []edge {
	if e := &t.edits[way]; e.has(at) {
		return append(row, e.row(at)...)
	}
	weights := t.loaded[way].Weights(at)
	for i, other := range t.loaded[way].Of(at) {
		e := edge{t.directory.key(other), 1}
		if weights != nil {
			e.Weight = weights[i]
		}
		row = append(row, e)
	}
	return row
}

// sortedRow returns a vertex's edges in key order.
func (t *topology) sortedRow(at graph.Vertex, way direction) []edge {
	row := t.appendRow(nil, at, way)
	slices.SortFunc(row, func(a, b edge) int { return cmp.Compare(a.Other, b.Other) })
	return row
}

// list returns the two ends and the weight of each edge from some of this task's vertices. It is collective.
func (t *topology) list(vertices []graph.Vertex) (ends []ID, weights []float64) {
	var keys []Key
	var row []edge
	for _, at := range vertices {
		row = t.appendRow(row[:0], at, outward)
		for _, e := range row {
			keys, weights = append(keys, t.directory.key(at), e.Other), append(weights, e.Weight)
		}
	}
	return t.directory.ids(keys), weights
}
