package graph

import (
	"io"
	"math"
	"reflect"
	"slices"
	"strconv"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
)

// A Column is a result with a value for each owned vertex.
type Column struct {
	// cells returns the values of some owned vertices. It is collective.
	cells func(g *Graph, vertices []Vertex) graphio.Column
	// preview returns a short table, headings first, that tells a person about all the columns.
	// It is collective.
	preview func(g *Graph, columns []Column) [][]string
}

// Scores is a column of numbers of which the highest are the most telling.
// An integer beyond the range of int64 makes the whole column text.
func Scores[T Number](name string, values []T) Column {
	return Column{
		cells: func(g *Graph, vertices []Vertex) graphio.Column {
			if isFloat[T]() {
				return graphio.Column{Name: name, Floats: pick(values, vertices, widen[T])}
			}
			if g.anywhere(vertices, func(v Vertex) bool { return values[v] > 0 && int64(values[v]) < 0 }) {
				return graphio.Column{Name: name, Texts: pick(values, vertices, digits[T])}
			}
			return graphio.Column{Name: name, Ints: pick(values, vertices, func(x T) int64 { return int64(x) })}
		},
		preview: func(g *Graph, columns []Column) [][]string {
			return g.bestRows(columns, func(v Vertex) float64 { return float64(values[v]) })
		},
	}
}

// Distances is a column of numbers whose spread is the most telling. [Infinity] is written as inf.
// An integer beyond 2^53, which a float64 would round, makes the whole column text.
func Distances[T Number](name string, values []T) Column {
	infinity := Infinity[T]()
	asFloat := func(x T) float64 {
		if x == infinity {
			return math.Inf(1)
		}
		return widen(x)
	}
	asText := func(x T) string {
		if x == infinity {
			return "inf"
		}
		return digits(x)
	}
	rounded := func(v Vertex) bool {
		x := values[v]
		return x != infinity && (x > 0 && uint64(x) > 1<<53 || x < 0 && int64(x) < -1<<53)
	}
	return Column{
		cells: func(g *Graph, vertices []Vertex) graphio.Column {
			if !isFloat[T]() && g.anywhere(vertices, rounded) {
				return graphio.Column{Name: name, Texts: pick(values, vertices, asText)}
			}
			return graphio.Column{Name: name, Floats: pick(values, vertices, asFloat)}
		},
		preview: func(g *Graph, columns []Column) [][]string {
			if g.Vertices() <= previewRows {
				return g.bestRows(columns, func(v Vertex) float64 { return -asFloat(values[v]) })
			}
			return g.histogram(name, pick(values, g.byKey, asFloat))
		},
	}
}

// anywhere reports whether any task's vertices include one that passes a test. It is collective.
func (g *Graph) anywhere(vertices []Vertex, test func(Vertex) bool) bool {
	return slices.Contains(bsp.AllGather(g.peer, slices.ContainsFunc(vertices, test)), true)
}

// digits writes an integer in full, whatever methods its type has.
func digits[T Number](x T) string {
	if x < 0 {
		return strconv.FormatInt(int64(x), 10)
	}
	return strconv.FormatUint(uint64(x), 10)
}

// widen converts a number. A float32 keeps its shortest decimal form, so that 0.1 is still written as 0.1.
func widen[T Number](x T) float64 {
	if reflect.TypeFor[T]().Kind() != reflect.Float32 {
		return float64(x)
	}
	wide, _ := strconv.ParseFloat(strconv.FormatFloat(float64(x), 'g', -1, 32), 64) // it parses what it wrote
	return wide
}

// Labels is a column of vertices, written as their ids. The largest groups with one label are the most
// telling. [NoKey] is written as an empty text, and makes the whole column text.
func Labels(name string, labels []Key) Column {
	return Column{
		cells: func(g *Graph, vertices []Vertex) graphio.Column {
			return g.idColumn(name, pick(labels, vertices, func(k Key) Key { return k }))
		},
		preview: func(g *Graph, _ []Column) [][]string {
			sizes := g.GroupSizes(labels)
			table := g.bestRows([]Column{Scores("vertices", sizes)}, func(v Vertex) float64 { return float64(sizes[v]) })
			table[0][0] = name
			return slices.DeleteFunc(table, func(row []string) bool { return row[1] == "0" })
		},
	}
}

// Texts is a column of text, of which the first rows are as telling as any.
func Texts(name string, values []string) Column {
	return Column{
		cells: func(_ *Graph, vertices []Vertex) graphio.Column {
			return graphio.Column{Name: name, Texts: pick(values, vertices, func(s string) string { return s })}
		},
		preview: func(g *Graph, columns []Column) [][]string {
			return g.bestRows(columns, func(Vertex) float64 { return 0 })
		},
	}
}

// GroupSizes returns, for each owned vertex, the number of vertices that have its key as their label.
// It is collective.
func (g *Graph) GroupSizes(labels []Key) []int64 {
	sizes, remote := make([]int64, g.Owned()), []Key(nil)
	for _, label := range labels[:g.Owned()] {
		if v, ok := g.Vertex(label); ok {
			sizes[v]++
		} else if label != NoKey {
			remote = append(remote, label)
		}
	}
	slices.Sort(remote)
	var counts []Message[int64]
	for i, label := range remote {
		if i == 0 || label != remote[i-1] {
			counts = append(counts, Message[int64]{To: label})
		}
		counts[len(counts)-1].Value++
	}
	for v, count := range Deliver(g, counts) {
		sizes[v] += count
	}
	return sizes
}

// Write writes the job's result: a row for each vertex with its id and the columns. The rows are in id
// order, through the parts too. If the job has no output, it writes a few lines for a person instead,
// chosen by the first column. It is collective.
func (g *Graph) Write(first Column, others ...Column) error {
	p, columns := g.peer, append([]Column{first}, others...)
	if err := p.Err(); err != nil {
		return err
	}
	p.Phase(bsp.Write)
	if p.OutputFormat() == "" {
		return g.printTable(first.preview(g, columns))
	}
	return g.writeTable(g.table(columns, g.byKey))
}

// WritePath writes the job's result as [Graph.Write] does, but only for the vertices of a path, in the
// path's order. Every task must give the same path.
func (g *Graph) WritePath(path []Key, columns ...Column) error {
	p := g.peer
	p.Phase(bsp.Write)
	var owned []Vertex
	for _, key := range path {
		if v, ok := g.Vertex(key); ok {
			owned = append(owned, v)
		}
	}
	table := g.table(columns, owned)
	parts, next := bsp.AllGather(p, table), make([]int, p.Size())
	for i, c := range table { // The cells decided each column's type, which a part without rows must have too.
		table[i] = graphio.Column{Name: c.Name, Ints: c.Ints[:0:0], Floats: c.Floats[:0:0], Texts: c.Texts[:0:0]}
	}
	if p.Rank() == 0 {
		for _, key := range path {
			task := g.Owner(key)
			for i, column := range parts[task] {
				table[i] = appendCell(table[i], column, next[task])
			}
			next[task]++
		}
	}
	if p.OutputFormat() == "" {
		return g.printTable(append([][]string{headings(table)}, textRows(table)...))
	}
	return g.writeTable(table)
}

func appendCell(to, from graphio.Column, row int) graphio.Column {
	switch {
	case len(from.Ints) > 0:
		to.Ints = append(to.Ints, from.Ints[row])
	case len(from.Floats) > 0:
		to.Floats = append(to.Floats, from.Floats[row])
	default:
		to.Texts = append(to.Texts, from.Texts[row])
	}
	return to
}

// checkFormat refuses an output that this program could not write, before any work is done for it.
func checkFormat(p *bsp.Peer) error {
	if p.OutputFormat() == "" {
		return nil
	}
	_, err := graphio.NewTableWriter(io.Discard, p.OutputFormat(), false, 1)
	return err
}

func (g *Graph) writeTable(table []graphio.Column) error {
	p := g.peer
	w, err := graphio.NewTableWriter(p.Output(), p.OutputFormat(), p.BeginsFile(), p.Cores())
	if err != nil {
		return err
	}
	if err := w.Write(table); err != nil {
		return err
	}
	if err := w.Close(); err != nil {
		return err
	}
	if guarded := bsp.AllReduce(p, w.Guarded(), bsp.Sum); guarded > 0 {
		p.Summarize("formulas", graphio.GuardNote(guarded))
	}
	return nil
}

// table returns the ids and the cells of some owned vertices. It is collective.
func (g *Graph) table(columns []Column, vertices []Vertex) []graphio.Column {
	table := []graphio.Column{g.idColumn("id", pick(g.keys, vertices, func(k Key) Key { return k }))}
	for _, column := range columns {
		table = append(table, column.cells(g, vertices))
	}
	return table
}

func (g *Graph) idColumn(name string, keys []Key) graphio.Column {
	if g.TextIDs() || slices.Contains(bsp.AllGather(g.peer, slices.Contains(keys, NoKey)), true) {
		return graphio.Column{Name: name, Texts: g.IDs(keys)}
	}
	return graphio.Column{Name: name, Ints: idsOf(g, g.names.ints.ids, keys)}
}

func pick[T, U any](values []T, vertices []Vertex, convert func(T) U) []U {
	picked := allocate[U](len(vertices))
	for i, v := range vertices {
		picked[i] = convert(values[v])
	}
	return picked
}
