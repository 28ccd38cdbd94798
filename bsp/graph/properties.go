package graph

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/load"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/property"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// Properties are the further columns of a graph's input: an E for each row of edges, and a V for each vertex. They are
// kept as columns, never change, and are in no checkpoint. An edge takes 16 bytes and each cell 8, and each distinct text
// is held once. Their methods take owned vertices, and may run on all cores.
type Properties[E, V any] struct {
	edgeFields   property.Fields[E]
	vertexFields property.Fields[V]
	edges        *property.Edges
	vertices     []property.Column
}

// LoadProperties is [Load] for a program that needs more columns than the ends and the weight. E and V are structs,
// or struct{} for no properties; V is read from the job's --vertices. It is collective.
//
// Each field takes the column of its name, or of its tag as in `column:"sent at"`, in any case and with any
// punctuation. Without a header, the tag is the column's number. The tag "-" leaves a field out.
//
// A field is an integer, a float, a string, a bool, a [time.Time] or a pointer to one. Times are read as ISO 8601, kept
// to the microsecond and given in UTC. Where a cell has no value or a vertex has no row, a pointer is nil and a string
// is empty; for any other field that is an error.
func LoadProperties[E, V any](p *bsp.Peer, options Options) (*Graph, *Properties[E, V], error) {
	p.Phase(bsp.Load)
	defer p.Phase(bsp.Compute)
	edgeFields, edgeErr := property.FieldsOf[E]()
	vertexFields, vertexErr := property.FieldsOf[V]()
	tables, err := TablesOf(p.Settings())
	if err := cmp.Or(edgeErr, vertexErr, err); err != nil {
		return nil, nil, err
	}
	listed := slices.ContainsFunc(p.Split().Ranges, func(r storage.Range) bool { return r.Role == storage.RoleVertices })
	if len(vertexFields) > 0 && !onAnyTask(p, listed) {
		return nil, nil, errors.New("the program reads properties of the vertices; pass their table with --vertices")
	}
	tables[0].Options.Properties, tables[1].Options.Properties = edgeFields.Asked(), vertexFields.Asked()
	in := newInput(p, tables, []Options{options})
	in.KeepRepeats = true
	loaded, err := in.load()
	if err != nil {
		return nil, nil, err
	}
	g, err := loaded.View(0)
	if err != nil {
		return nil, nil, err
	}
	t := &Properties[E, V]{edgeFields: edgeFields, vertexFields: vertexFields}
	if t.edges, err = in.EdgeColumns(p, g.data, edgeFields.Headings()); err != nil {
		return nil, nil, err
	}
	if t.vertices, err = in.VertexColumns(p, g.data.Vertices, vertexFields.Headings()); err != nil {
		return nil, nil, err
	}
	err = cmp.Or(
		edgeFields.Check(t.edges.Columns, func(row int) string { return describeEdge(g, t.edges, row) }),
		vertexFields.Check(t.vertices, func(v int) string { return fmt.Sprintf("the vertex %q", g.ID(Vertex(v))) }))
	if err := load.FirstError(p, err); err != nil {
		return nil, nil, err
	}
	return g, t, nil
}

// describeEdge names a row by an end that this task owns.
func describeEdge(g *Graph, edges *property.Edges, row int) string {
	v := Vertex(0)
	for !slices.ContainsFunc(slices.Concat(edges.Out.Of(v), edges.In.Of(v)), func(e property.Edge) bool { return int(e.Row) == row }) {
		v++
	}
	return fmt.Sprintf("an edge of the vertex %q", g.ID(v))
}

// Out yields the target and the properties of each edge from v. Unlike [Graph.Out], it keeps repeated edges apart. They
// come in the order of their targets' keys, and then of their fields, whatever the order of the input.
func (t *Properties[E, V]) Out(v Vertex) iter.Seq2[Vertex, E] { return t.along(t.edges.Out.Of(v)) }

// In is [Properties.Out] for the edges to v, and yields their sources. In an undirected graph the two are the same.
func (t *Properties[E, V]) In(v Vertex) iter.Seq2[Vertex, E] { return t.along(t.edges.In.Of(v)) }

func (t *Properties[E, V]) along(edges []property.Edge) iter.Seq2[Vertex, E] {
	return func(yield func(Vertex, E) bool) {
		for i, e := range edges {
			if i%edgesAhead == 0 {
				t.prefetch(edges[i:])
			}
			if !yield(e.Other, t.edgeFields.Row(t.edges.Columns, int(e.Row))) {
				return
			}
		}
	}
}

const edgesAhead = 64

// prefetch starts to load the cells of the first edges. Their rows lie anywhere in the columns, and a program's loop would
// take those cache misses one by one.
func (t *Properties[E, V]) prefetch(edges []property.Edge) {
	var rows [edgesAhead]uint32
	edges = edges[:min(len(edges), len(rows))]
	for i, e := range edges {
		rows[i] = e.Row
	}
	for i := range t.edges.Columns {
		raw.PrefetchAt(t.edges.Columns[i].Words, rows[:len(edges)])
	}
}

// Vertex returns the properties of v.
func (t *Properties[E, V]) Vertex(v Vertex) V { return t.vertexFields.Row(t.vertices, int(v)) }
