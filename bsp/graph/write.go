package graph

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/result"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
	"github.com/lockstep-bsp/lockstep/bsp/private/output"
)

// WritesEdges reports whether the job's outputs hold the edges of the graph on which [Graph.Write] is called. That
// should then be a view with the direction, loops and weights of the input.
func WritesEdges(p *bsp.Peer) bool { return result.HasEdges(p) }

// Write writes the job's result: a row for each vertex with its id and the columns. The rows are in id
// order, through the parts too. If the job has no output, it writes a few lines for a person instead,
// chosen by the first column.
//
// If the output is GraphML or GEXF it gets g's edges too, and Write may be called only once. The first call also writes
// them to the job's edges output, if it has one. It is collective.
func (g *Graph) Write(first Column, others ...Column) error {
	p, columns := g.peer, append([]Column{first}, others...)
	all := tableIn(int(g.Owned()), columns, func(from, to int) []graphio.Column { return table(g, columns, g.data.ByKey[from:to]) })
	if done, err := g.writeGraph(nil, all); done || err != nil {
		return err
	}
	if p.OutputFormat() != "" {
		return result.Write(p, all)
	}
	if first.preview != nil {
		if rows := first.preview(g, first.name, g.data.ByKey); rows != nil {
			return result.Print(p, rows)
		}
	}
	return result.Print(p, bestRows(g, columns...))
}

// WritePath writes the job's result as [Graph.Write] does, but only for some vertices, such as a path or the
// [Top], in their order, and for the edges among them. Every task must give the same keys.
func (g *Graph) WritePath(path []Key, columns ...Column) error {
	among, nodes := map[Key]bool{}, []Key(nil)
	for i := 0; i < len(path) && WritesEdges(g.peer); i++ {
		if key := path[i]; !among[key] { // A walk may come back to a vertex, but a graph has it once.
			among[key], nodes = true, append(nodes, key)
		}
	}
	if done, err := g.writeGraph(among, tableOf(g, nodes, columns)); done || err != nil {
		return err
	}
	return result.Write(g.peer, tableOf(g, path, columns))
}

// WriteRows writes a result whose rows are not vertices, such as pairs or paths. This task has n rows, which index the
// columns as vertices otherwise do, and no id is added. The tasks' rows follow each other in order of rank. If the job
// has no output, a person is shown the first few. An edges output gets g's edges. It is collective.
func (g *Graph) WriteRows(n int, first Column, others ...Column) error {
	p, columns := g.peer, append([]Column{first}, others...)
	if n > math.MaxUint32 {
		return fmt.Errorf("a task has %d rows of the result, and may have %d; use more --tasks", n, uint32(math.MaxUint32))
	}
	if output.HoldsGraph(p.OutputFormat()) {
		return fmt.Errorf("a .%s file has a row for each vertex, and these rows are not vertices; write a table", p.OutputFormat())
	}
	if _, err := g.writeGraph(nil, result.Table{}); err != nil {
		return err
	}
	rows := tableIn(n, columns, func(from, to int) []graphio.Column {
		numbers := raw.Array[Vertex](to - from)
		for i := range numbers {
			numbers[i] = Vertex(from + i)
		}
		return cellsOf(g, columns, numbers)
	})
	if rows.Width += len(columns); p.OutputFormat() != "" {
		return result.Write(p, rows)
	}
	var owners []int
	for task, n := range bsp.AllGather(p, n) {
		owners = append(owners, slices.Repeat([]int{task}, min(n, result.PreviewRows-len(owners)))...)
	}
	return result.Print(p, result.Text(result.Gather(p, rows.Cells(0, min(n, result.PreviewRows)), owners)))
}

// writeGraph begins to write, with the outputs that hold edges. Done says that the result was one of them.
// It is collective.
func (g *Graph) writeGraph(among map[Key]bool, nodes result.Table) (done bool, err error) {
	p := g.peer
	if err := p.Err(); err != nil {
		return false, err
	}
	p.Phase(bsp.Write)
	network, edgeTable, err := (*worker.Task)(p).GraphParts()
	if err != nil || network == nil && edgeTable == nil {
		return false, err
	}
	edges := g.edgeTables(among)
	if edgeTable != nil {
		err = result.WriteEdges(p, edgeTable, edges)
	}
	if err != nil || network == nil {
		return false, err
	}
	return true, result.WriteNetwork(p, network, result.Network{
		Directed: g.Directed(), Weighted: g.Out.Weighted(), Nodes: nodes, Edges: edges, EdgeCount: g.edgeCount(among),
	})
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
	return result.Text(gather(g, Top(g, columns[0], result.PreviewRows), columns))
}

func tableIn(rows int, columns []Column, cells func(from, to int) []graphio.Column) result.Table {
	t := result.Table{Rows: rows, Cells: cells}
	for _, c := range columns {
		t.Width += c.width
	}
	return t
}

// tableOf gives the first task the rows of some vertices, in their order. Every task must give the same keys.
func tableOf(g *Graph, keys []Key, columns []Column) result.Table {
	if g.peer.Rank() != 0 {
		keys = nil
	}
	return tableIn(len(keys), columns, func(from, to int) []graphio.Column {
		return gather(g, bsp.Broadcast(g.peer, 0, keys[from:to]), columns)
	})
}

// gather gives the first task the cells of some vertices, in their order. It is collective.
func gather(g *Graph, keys []Key, columns []Column) []graphio.Column {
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
	ids := idColumn(g, pick(g.data.Keys, vertices, same))
	ids.Name = "id"
	return append([]graphio.Column{ids}, cellsOf(g, columns, vertices)...)
}

func cellsOf(g *Graph, columns []Column, vertices []Vertex) (cells []graphio.Column) {
	for _, column := range columns {
		g.budget().Pace()
		cells = append(cells, column.Cells(g, vertices))
	}
	return cells
}

// paceRandom is for each turn of a loop that reads at random in an array that may be mapped. Every read may bring in
// many pages, so the pieces of [Graph.Parallel] would be too long.
func (g *Graph) paceRandom(turn int) {
	if turn%32 == 0 {
		g.budget().Pace()
	}
}
