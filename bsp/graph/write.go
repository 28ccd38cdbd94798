package graph

import (
	"cmp"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/result"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
	"github.com/lockstep-bsp/lockstep/bsp/private/output"
)

// WritesEdges reports whether the job's outputs hold the edges of the graph on which [Graph.Write] is called. That
// should then be a view with the direction, loops and weights of the input.
func WritesEdges(p *bsp.Peer) bool {
	spec := &(*worker.Task)(p).Config().Assignment.Spec
	return spec.EdgesOutput != "" || output.HoldsGraph(spec.OutputFormat)
}

// Write writes the job's result: a row for each vertex with its id and the columns. The rows are in id
// order, through the parts too. If the job has no output, it writes a few lines for a person instead,
// chosen by the first column. It is collective.
func (g *Graph) Write(first Column, others ...Column) error {
	p, columns := g.peer, append([]Column{first}, others...)
	if err := p.Err(); err != nil {
		return err
	}
	if p.Phase(bsp.Write); p.OutputFormat() != "" {
		return result.Write(p, table(g, columns, g.data.ByKey))
	}
	if first.preview != nil {
		if rows := first.preview(g, first.name, g.data.ByKey); rows != nil {
			return result.Print(p, rows)
		}
	}
	return result.Print(p, bestRows(g, columns...))
}

// WritePath writes the job's result as [Graph.Write] does, but only for some vertices, such as a path or the
// [Top], in their order. Every task must give the same keys.
func (g *Graph) WritePath(path []Key, columns ...Column) error {
	g.peer.Phase(bsp.Write)
	return result.Write(g.peer, tableOf(g, path, columns))
}

// Top returns the keys of the n best vertices by a column, best first: those with the highest scores, the least
// distances or the largest groups. The least key wins a tie. It is collective, and every task gets the same.
func Top(g *Graph, by Column, n int) []Key {
	type entry struct {
		Merit float64
		Key   Key
	}
	order := func(a, b entry) int { return cmp.Or(cmp.Compare(b.Merit, a.Merit), cmp.Compare(a.Key, b.Key)) }
	n = min(n, g.Vertices())
	trim := func(entries []entry) []entry {
		slices.SortFunc(entries, order)
		return entries[:min(len(entries), n)]
	}
	// After each trim, only what beats the worst that was kept need be looked at.
	merit, out := by.merit(g), make([][]entry, g.peer.Size())
	var best []entry
	for v, full := Vertex(0), false; v < g.Owned() && n > 0; v++ {
		if e := (entry{merit(v), g.Key(v)}); !full || order(e, best[n-1]) < 0 {
			if best = append(best, e); len(best) == 2*n {
				best, full = trim(best), true
			}
		}
	}
	out[0] = trim(best)
	var keys []Key
	for _, e := range trim(slices.Concat(bsp.HandOver(g.peer, out)...)) {
		keys = append(keys, e.Key)
	}
	return bsp.Broadcast(g.peer, 0, keys)
}

// bestRows gives the first task a few rows for a person, chosen by the first column. It is collective.
func bestRows(g *Graph, columns ...Column) [][]string {
	return result.Text(tableOf(g, Top(g, columns[0], result.PreviewRows), columns))
}

// tableOf gives the first task the rows of some vertices, in their order. It is collective.
func tableOf(g *Graph, keys []Key, columns []Column) []graphio.Column {
	var owned []Vertex
	owners := make([]int, len(keys))
	for i, key := range keys {
		owners[i] = g.Owner(key)
		if v, ok := g.Vertex(key); ok {
			owned = append(owned, v)
		}
	}
	return result.Gather(g.peer, table(g, columns, owned), owners)
}

// table returns the ids and the cells of some owned vertices. It is collective.
func table(g *Graph, columns []Column, vertices []Vertex) []graphio.Column {
	table := []graphio.Column{idColumn(g, pick(g.data.Keys, vertices, same))}
	table[0].Name = "id"
	for _, column := range columns {
		table = append(table, column.Cells(g, vertices))
	}
	return table
}
