package saved

import (
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/load"
)

// MoveColumns takes the columns to the owners of their vertices, in a graph that was built from [Graph.Feed].
// Prefix is what that put before each id. A vertex that the saved graph lacks has no values.
func (g *Graph) MoveColumns(to *data.Vertices, prefix string) ([]graphio.Column, error) {
	if len(g.Columns) == 0 {
		return nil, nil
	} else if !to.Textual {
		return moveColumns(g, to, &to.Ints, func(v *data.Vertices) []int64 { return v.Ints.IDs })
	}
	return moveColumns(g, to, &to.Texts, func(v *data.Vertices) (ids []string) {
		for _, id := range v.Ints.IDs { // A table of vertices has made them text.
			ids = append(ids, prefix+data.Text(id))
		}
		for _, id := range v.Texts.IDs {
			ids = append(ids, prefix+id)
		}
		return ids
	})
}

func moveColumns[ID data.Identifier](g *Graph, to *data.Vertices, own *data.Share[ID], byKey func(*data.Vertices) []ID) ([]graphio.Column, error) {
	p := g.p
	ids, tables := make([][]ID, p.Size()), make([][]graphio.Column, p.Size())
	for task := range tables {
		tables[task] = g.emptyColumns(0)
	}
	for _, f := range g.pieces {
		if f.from > 0 {
			continue
		}
		kept, _ := byVertex(f.part, byKey)
		columns := f.columns()
		for v := 0; v < len(kept) && f.err == nil; v++ {
			task := own.Home(kept[v], p.Size())
			ids[task] = append(ids[task], kept[v])
			for i := range columns {
				tables[task][i].Append(&columns[i], v)
			}
		}
	}
	if err := g.fault(); err != nil {
		return nil, err
	}
	type place struct{ task, row int32 }
	from := slices.Repeat([]place{{task: int32(p.Size())}}, int(to.Owned()))
	for task, list := range load.HandOverIDs(p, ids) {
		for row, id := range list {
			at, _ := slices.BinarySearch(own.IDs, id)
			from[to.ByKey[at]] = place{int32(task), int32(row)}
		}
	}
	tables, columns := append(bsp.HandOver(p, tables), g.emptyColumns(1)), g.emptyColumns(0)
	for i := range columns {
		for _, at := range from {
			columns[i].Append(&tables[at.task][i], int(at.row))
		}
	}
	return columns, nil
}

// emptyColumns returns the graph's columns with n rows that have no value.
func (g *Graph) emptyColumns(n int) (columns []graphio.Column) {
	for _, described := range g.Columns {
		c := graphio.Column{Name: described.Name, Nulls: slices.Repeat([]bool{true}, n), Unsigned: described.Unsigned, Infinite: described.Infinite}
		switch described.Type {
		case "int":
			c.Ints = make([]int64, n)
		case "float":
			c.Floats = make([]float64, n)
		case "text":
			c.Texts = make([]string, n)
		default:
			c.Vectors, c.Width = make([]float32, n*described.Width), described.Width
		}
		columns = append(columns, c)
	}
	return columns
}
