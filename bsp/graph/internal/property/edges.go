package property

import "github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"

// Edges are the rows of the input that touch a task's own vertices. Both directions refer to the same columns.
type Edges struct {
	Columns []Column
	// Out and In are the same if the graph is undirected.
	Out, In *Index
}

// An Index lists the edges of each owned vertex.
type Index struct {
	Offsets []int64
	Edges   []Edge
}

// An Edge is seen from one of its ends.
type Edge struct {
	Other data.Vertex
	Row   uint32
}

// Of returns the edges of v.
func (x *Index) Of(v data.Vertex) []Edge { return x.Edges[x.Offsets[v]:x.Offsets[v+1]] }
