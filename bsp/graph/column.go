package graph

import (
	"math"
	"reflect"
	"slices"
	"strconv"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/result"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// A Column is a result with a value for each owned vertex.
type Column struct {
	name string
	// cells returns the values of some owned vertices, without the name. It is collective.
	cells func(g *Graph, vertices []Vertex) graphio.Column
	// merit returns what makes one owned vertex's row better than another's. It is collective.
	merit func(g *Graph) func(Vertex) float64
	// preview, if set, returns a short table, headings first, that tells a person more than the best rows do.
	// It is collective.
	preview func(g *Graph, name string) [][]string
}

// Name returns the column's heading.
func (c Column) Name() string { return c.name }

// As returns the column under another name.
func (c Column) As(name string) Column {
	c.name = name
	return c
}

// Scores is a column of numbers of which the highest are the most telling.
// An integer beyond the range of int64 makes the whole column text.
func Scores[T Number](name string, values []T) Column {
	return Column{
		name: name,
		cells: func(g *Graph, vertices []Vertex) graphio.Column {
			if isFloat[T]() {
				return graphio.Column{Floats: pick(values, vertices, widen[T])}
			}
			if anywhere(g, vertices, func(v Vertex) bool { return values[v] > 0 && int64(values[v]) < 0 }) {
				return graphio.Column{Texts: pick(values, vertices, digits[T])}
			}
			return graphio.Column{Ints: pick(values, vertices, func(x T) int64 { return int64(x) })}
		},
		merit: func(*Graph) func(Vertex) float64 { return func(v Vertex) float64 { return float64(values[v]) } },
	}
}

// Levels is [Scores] for numbers that many vertices share, so that their spread tells more than the highest do.
func Levels[T Number](name string, values []T) Column {
	c := Scores(name, values)
	c.preview = spread(values, widen)
	return c
}

// spread previews numbers by a histogram, unless they are few enough to be shown whole.
func spread[T Number](values []T, asFloat func(T) float64) func(*Graph, string) [][]string {
	return func(g *Graph, name string) [][]string {
		if g.Vertices() <= result.PreviewRows {
			return nil
		}
		return result.Histogram(g.peer, name, pick(values, g.data.ByKey, asFloat))
	}
}

// Distances is a column of numbers whose spread is the most telling, and of which the least are the best.
// [Infinity] is written as inf.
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
		name: name,
		cells: func(g *Graph, vertices []Vertex) graphio.Column {
			if !isFloat[T]() && anywhere(g, vertices, rounded) {
				return graphio.Column{Texts: pick(values, vertices, asText)}
			}
			return graphio.Column{Floats: pick(values, vertices, asFloat)}
		},
		merit:   func(*Graph) func(Vertex) float64 { return func(v Vertex) float64 { return -asFloat(values[v]) } },
		preview: spread(values, asFloat),
	}
}

// anywhere reports whether any task's vertices include one that passes a test. It is collective.
func anywhere(g *Graph, vertices []Vertex, test func(Vertex) bool) bool {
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
		name: name,
		cells: func(g *Graph, vertices []Vertex) graphio.Column {
			return idColumn(g, pick(labels, vertices, func(k Key) Key { return k }))
		},
		merit: func(g *Graph) func(Vertex) float64 {
			sizes := Lookup(g, g.GroupSizes(labels), labels[:g.Owned()])
			return func(v Vertex) float64 { return float64(sizes[v]) }
		},
		preview: func(g *Graph, name string) [][]string {
			table := bestRows(g, Scores("vertices", g.GroupSizes(labels)))
			table[0][0] = name
			return slices.DeleteFunc(table, func(row []string) bool { return row[1] == "0" })
		},
	}
}

// Texts is a column of text, of which the first rows are as telling as any.
func Texts(name string, values []string) Column {
	return Column{
		name: name,
		cells: func(_ *Graph, vertices []Vertex) graphio.Column {
			return graphio.Column{Texts: pick(values, vertices, func(s string) string { return s })}
		},
		merit: func(*Graph) func(Vertex) float64 { return func(Vertex) float64 { return 0 } },
	}
}

func idColumn(g *Graph, keys []Key) graphio.Column {
	if g.TextIDs() || slices.Contains(bsp.AllGather(g.peer, slices.Contains(keys, NoKey)), true) {
		return graphio.Column{Texts: g.IDs(keys)}
	}
	return graphio.Column{Ints: idsOf(g, g.data.Ints.IDs, keys)}
}

func pick[T, U any](values []T, vertices []Vertex, convert func(T) U) []U {
	picked := raw.Array[U](len(vertices))
	for i, v := range vertices {
		picked[i] = convert(values[v])
	}
	return picked
}
