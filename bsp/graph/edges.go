package graph

import (
	"cmp"
	"iter"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/result"
)

// arc is an edge from an owned vertex.
type arc struct {
	key    Key // of its target
	target Vertex
	weight float64
}

// arcs yields the edges that this task writes, in order of source and then of target. An undirected edge is written
// from its lesser end. If among is not nil, it holds the only keys whose edges count.
func (g *Graph) arcs(among map[Key]bool) iter.Seq2[Vertex, []arc] {
	return func(yield func(Vertex, []arc) bool) {
		var row []arc
		for i, v := range g.data.ByKey {
			g.paceRandom(i)
			if among != nil && !among[g.Key(v)] {
				continue
			}
			row = row[:0]
			weights := g.Out.Weights(v)
			for i, target := range g.Out.Of(v) {
				if key := g.Key(target); (g.Directed() || key >= g.Key(v)) && (among == nil || among[key]) {
					row = append(row, arc{key: key, target: target})
					if weights != nil {
						row[len(row)-1].weight = weights[i]
					}
				}
			}
			if !yield(v, row) {
				return
			}
		}
	}
}

// edgeTables returns this task's arcs as tables of source, target and perhaps weight: at least one, each of which is
// good until the next. The call is collective, and the loop is not.
func (g *Graph) edgeTables(among map[Key]bool) iter.Seq[[]graphio.Column] {
	own, mirrors := graphio.Column{Ints: g.data.Ints.IDs, Texts: g.data.Texts.IDs}, idColumn(g, g.data.Keys[g.Owned():])
	appendID := func(to *graphio.Column, v Vertex, key Key) {
		if v < g.Owned() {
			to.Append(&own, int(key-g.data.Base))
		} else {
			to.Append(&mirrors, int(v-g.Owned()))
		}
	}
	return func(yield func([]graphio.Column) bool) {
		table := []graphio.Column{mirrors.Empty(), mirrors.Empty()}
		table[0].Name, table[1].Name = "source", "target"
		if g.Out.Weighted() {
			table = append(table, graphio.Column{Name: "weight", Floats: []float64{}})
		}
		for v, row := range g.arcs(among) {
			slices.SortFunc(row, func(a, b arc) int { return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.weight, b.weight)) })
			for _, a := range row {
				if table[0].Len() == result.BatchRows {
					if !yield(table) {
						return
					}
					for i := range table {
						c := &table[i]
						c.Ints, c.Floats, c.Texts = c.Ints[:0], c.Floats[:0], c.Texts[:0]
					}
				}
				appendID(&table[0], v, g.Key(v))
				appendID(&table[1], a.target, a.key)
				if len(table) > 2 {
					table[2].Floats = append(table[2].Floats, a.weight)
				}
			}
		}
		yield(table)
	}
}

// edgeCount returns the number of this task's arcs.
func (g *Graph) edgeCount(among map[Key]bool) (count int64) {
	for _, row := range g.arcs(among) {
		count += int64(len(row))
	}
	return count
}
