package load

import (
	"errors"
	"math"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/parallel"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/property"
)

// EdgeColumns returns every row of edges that has an end among g's owned vertices, repeats included, with the
// given properties. It follows [Assemble], and is collective.
func (in *Intake) EdgeColumns(p *bsp.Peer, g *data.Graph, headings []graphio.Property) (*property.Edges, error) {
	l, sheets, rows := newLoader(p, g.Vertices), in.takeSheets(false), 0
	for _, s := range sheets {
		rows += s.rows
	}
	fits := !slices.ContainsFunc(sheets, (*sheet).spilled) && l.budget.Fits(int64(rows)*rowCost(headings))
	if slices.Contains(bsp.AllGather(p, fits), false) {
		return l.spillEdgeColumns(in, g, sheets, headings)
	}
	all := l.receive(in, sheets, headings)
	if all.rows > math.MaxUint32 {
		return nil, errTooManyRows
	}
	e := &property.Edges{Columns: all.columns}
	if owned := (data.Span{To: g.Owned()}); g.Undirected {
		e.Out = index(p.Cores(), g, owned, all, 0, 1)
		e.In = e.Out
	} else {
		e.Out, e.In = index(p.Cores(), g, owned, all, 0), index(p.Cores(), g, owned, all, 1)
	}
	arrange(p.Cores(), e, all.rows)
	return e, nil
}

var errTooManyRows = errors.New("a task has more edges with properties than 32 bits can count; use more tasks")

// rowCost is about the bytes that a row of edges takes on its way into an index.
func rowCost(headings []graphio.Property) int64 { return 48 + 24*int64(len(headings)) }

// receive returns those rows of all tasks' sheets that concern this one, with vertices for ends. It is collective.
func (l *loader) receive(in *Intake, sheets []*sheet, headings []graphio.Property) *sheet {
	ends, columns := in.deliver(l.p, &l.Directory, sheets, headings)
	if l.p.Size() > 1 {
		parallel.Ranges(l.p.Cores(), len(ends), func(from, to int) {
			for i := from; i < to; i++ {
				ends[i] = uint32(l.Mirrors.Local(ends[i], uint32(l.Known())))
			}
		})
	}
	return &sheet{block: block{ends: ends}, rows: len(ends) / 2, columns: columns}
}

// arrange moves the rows into the order of the out-edges, so that a loop over those reads each column straight
// through. In the order of the input it misses the cache for every cell. Rows that no list has are dropped.
func arrange(cores int, e *property.Edges, rows int) {
	from, places := make([]uint32, 0, rows), make([]uint32, rows) // one more than each row's new number
	for _, x := range slices.Compact([]*property.Index{e.Out, e.In}) {
		for i, edge := range x.Edges {
			if places[edge.Row] == 0 {
				from = append(from, edge.Row)
				places[edge.Row] = uint32(len(from))
			}
			x.Edges[i].Row = places[edge.Row] - 1
		}
	}
	for i := range e.Columns {
		pickCells(cores, &e.Columns[i], from)
	}
}

// pickCells leaves a column only some of its rows.
func pickCells(cores int, c *property.Column, rows []uint32) {
	c.Words = picked(cores, c.Words, rows)
	if c.Nulls != nil {
		c.Nulls = picked(cores, c.Nulls, rows)
	}
}

func picked[T any](cores int, cells []T, rows []uint32) []T {
	some := make([]T, len(rows))
	parallel.Gather(cores, some, cells, rows)
	return some
}

// index lists edges under those of their sources (side 0), their targets (side 1) or both that are in a span. Each list
// is ordered by the keys of the other ends and then by the properties, so it does not show which task or core read an edge.
func index(cores int, g *data.Graph, span data.Span, rows *sheet, sides ...int) *property.Index {
	ends, columns, first, owned := rows.ends, rows.columns, uint32(span.From), uint32(span.To-span.From)
	each := func(visit func(v, other uint32, row int)) {
		for _, side := range sides {
			for row := range len(ends) / 2 {
				v, other := ends[2*row+side], ends[2*row+1-side]
				if v-first < owned && (v != other || !g.DropLoops && side == sides[0]) {
					visit(v-first, other, row)
				}
			}
		}
	}
	// The counts start two places on, so that filling the lists leaves the offsets where they belong.
	offsets := make([]int64, owned+2)
	each(func(v, _ uint32, _ int) { offsets[v+2]++ })
	for v := range owned {
		offsets[v+2] += offsets[v+1]
	}
	x := &property.Index{Offsets: offsets[:owned+1], Edges: make([]property.Edge, offsets[owned+1])}
	each(func(v, other uint32, row int) {
		x.Edges[offsets[v+1]] = property.Edge{Other: Vertex(other), Row: uint32(row)}
		offsets[v+1]++
	})

	const run = 256 // vertices; the first have the most edges
	keyed := make([][]uint64, cores)
	parallel.For(cores, (int(owned)+run-1)/run, func(core, i int) {
		for v := i * run; v < min(int(owned), (i+1)*run); v++ {
			keyed[core] = sortEdges(x.Of(Vertex(v)), keyed[core][:0], g.Keys, ends, first+uint32(v), columns)
		}
	})
	return x
}

// sortEdges orders the list of v. It sorts plain numbers, in the space of keyed, and compares only parallel edges.
func sortEdges(list []property.Edge, keyed []uint64, keys []data.Key, ends []uint32, v uint32, columns []property.Column) []uint64 {
	for _, e := range list {
		keyed = append(keyed, uint64(keys[e.Other])<<32|uint64(e.Row))
	}
	slices.Sort(keyed)
	for i, k := range keyed {
		row := int(uint32(k))
		list[i] = property.Edge{Other: Vertex(ends[2*row] ^ ends[2*row+1] ^ v), Row: uint32(row)}
	}
	for len(list) > 1 {
		n := 1
		for n < len(list) && list[n].Other == list[0].Other {
			n++
		}
		slices.SortFunc(list[:n], func(a, b property.Edge) (order int) {
			for i := 0; i < len(columns) && order == 0; i++ {
				order = columns[i].Compare(int(a.Row), int(b.Row))
			}
			return order
		})
		list = list[n:]
	}
	return keyed
}
