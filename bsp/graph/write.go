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
// chosen by the first column, which also decides what the job's page shows; see [Graph.Show].
//
// If the output is GraphML or GEXF it gets g's edges too, and Write may be called only once. The first call also writes
// them to the job's edges output, if it has one. It is collective.
func (g *Graph) Write(first Column, others ...Column) error {
	p, columns := g.peer, append([]Column{first}, others...)
	g.Show(columns, first)
	all := tableIn(int(g.Owned()), columns, func(from, to int) []graphio.Column { return table(g, columns, g.data.ByKey[from:to]) })
	if done, err := g.writeGraph(nil, all); done || err != nil {
		return err
	}
	if p.OutputFormat() != "" {
		return result.Write(p, all)
	}
	return result.Print(p, g.brief(columns))
}

// WritePath writes the job's result as [Graph.Write] does, but only for some vertices, such as a path or the
// [Top], in their order, and for the edges among them. Every task must give the same keys.
func (g *Graph) WritePath(path []Key, columns ...Column) error {
	g.ShowPath(path, columns)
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
	g.showRows(rows, columns[len(columns)-1])
	if rows.Width += len(columns); p.OutputFormat() != "" {
		return result.Write(p, rows)
	}
	return result.Print(p, result.Head(p, rows, result.PreviewRows))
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
func Top(g *Graph, by Column, n int) []Key { return keysOf(g.bestBy(by, n)) }

// A rival is a vertex with its merit.
type rival struct {
	Merit float64
	Key   Key
}

func keysOf(rivals []rival) []Key {
	keys := make([]Key, len(rivals))
	for i, r := range rivals {
		keys[i] = r.Key
	}
	return keys
}

func (g *Graph) bestBy(c Column, n int) []rival {
	return best(g, g.data.Keys[:g.Owned()], c.merit(g), n)
}

// best chooses among the keys of all tasks, which merit knows by their index. Every task gets the same.
func best(g *Graph, keys []Key, merit func(Vertex) float64, n int) []rival {
	order := func(a, b rival) int { return cmp.Or(cmp.Compare(b.Merit, a.Merit), cmp.Compare(a.Key, b.Key)) }
	n = max(0, min(n, g.Vertices()))
	trim := func(rivals []rival) []rival {
		slices.SortFunc(rivals, order)
		return rivals[:min(len(rivals), n)]
	}
	// After each trim, only what beats the worst that was kept need be looked at.
	var kept []rival
	worst := rival{math.NaN(), NoKey}
	for v, key := range keys {
		r := rival{merit(Vertex(v)), key}
		if r.Merit < worst.Merit || r.Merit == worst.Merit && r.Key > worst.Key || n == 0 {
			continue
		}
		if kept = append(kept, r); len(kept) == 2*n {
			kept = trim(kept)
			worst = kept[n-1]
		}
	}
	out := make([][]rival, g.peer.Size())
	out[0] = trim(kept)
	return bsp.Broadcast(g.peer, 0, trim(slices.Concat(bsp.HandOver(g.peer, out)...)))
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
