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
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// A Column is a result with a value for each owned vertex, or for each row of [Graph.WriteRows].
type Column struct {
	name string
	// width is that of a column of vectors.
	width int
	// cells returns the values of some owned vertices, without the name. It is collective.
	cells func(g *Graph, vertices []Vertex) graphio.Column
	// merit returns what makes one owned vertex's row better than another's. It is collective.
	merit func(g *Graph) func(Vertex) float64
	// These say what a person is shown; see show.go. A column of numbers has spread, and one of vertices has labels.
	look   look
	spread func(p *bsp.Peer, n int, at []Vertex, skewed bool) wire.Picture
	labels []Key
	// If the column is a subgraph's, its values are those of the vertices origin in the graph home.
	home   *Graph
	origin []Vertex
}

// Name returns the column's heading.
func (c Column) Name() string { return c.name }

// As returns the column under another name.
func (c Column) As(name string) Column {
	c.name = name
	return c
}

// Cells returns the column's name and its values for some owned vertices. It is collective.
func (c Column) Cells(g *Graph, vertices []Vertex) graphio.Column {
	cells := c.cells(g, vertices)
	cells.Name = c.name
	return cells
}

// Of returns a column of parent as a column of a subgraph, whose owned vertex v is the parent's origin[v].
// Labels still name the parent's vertices, whether or not the subgraph has them.
func (c Column) Of(parent *Graph, origin []Vertex) Column {
	inParent := func(vertices []Vertex) []Vertex { return pick(origin, vertices, same) }
	of := c
	of.cells = func(_ *Graph, vertices []Vertex) graphio.Column { return c.cells(parent, inParent(vertices)) }
	of.merit = func(*Graph) func(Vertex) float64 {
		merit := c.merit(parent)
		return func(v Vertex) float64 { return merit(origin[v]) }
	}
	if of.home, of.origin = parent, origin; c.home != nil {
		of.home, of.origin = c.home, pick(c.origin, origin, same)
	}
	return of
}

// Stored is a column that has a cell for each owned vertex. The highest numbers are the best, and nulls the worst.
// The slice that is in use gives the type, so it must not be nil even on a task without vertices.
func Stored(c graphio.Column) Column {
	return Column{
		name:  c.Name,
		width: c.Width,
		cells: func(_ *Graph, vertices []Vertex) graphio.Column {
			cells := c.Empty()
			cells.Nulls = make([]bool, 0, len(vertices)) // Another task may have nulls.
			for _, v := range vertices {
				cells.Append(&c, int(v))
			}
			return cells
		},
		merit: func(*Graph) func(Vertex) float64 {
			return func(v Vertex) float64 {
				switch {
				case c.Null(int(v)):
					return math.NaN() // which sorts below every number
				case len(c.Floats) > 0:
					return c.Floats[v]
				case len(c.Ints) == 0:
					return 0
				case c.Unsigned:
					return float64(uint64(c.Ints[v]))
				}
				return float64(c.Ints[v])
			}
		},
	}
}

// Scores is a column of numbers of which the highest are the most telling. They are written as float64, as int64,
// or as uint64 if T may not fit that.
func Scores[T Number](name string, values []T) Column {
	return Column{
		name: name,
		cells: func(_ *Graph, vertices []Vertex) graphio.Column {
			if isFloat[T]() {
				return graphio.Column{Floats: pick(values, vertices, widen[T])}
			}
			return integers(values, vertices)
		},
		merit:  func(*Graph) func(Vertex) float64 { return func(v Vertex) float64 { return float64(values[v]) } },
		look:   ranked,
		spread: spread(values, false),
	}
}

func integers[T Number](values []T, vertices []Vertex) graphio.Column {
	return graphio.Column{
		Ints:     pick(values, vertices, func(x T) int64 { return int64(x) }),
		Unsigned: uint64(Infinity[T]()) > math.MaxInt64,
	}
}

// Levels is [Scores] for numbers that many vertices share, so that their spread tells more than the highest do.
func Levels[T Number](name string, values []T) Column {
	c := Scores(name, values)
	c.look = levelled
	return c
}

// Measures is [Scores] for numbers such as degrees, of which both the highest and the spread are telling.
func Measures[T Number](name string, values []T) Column {
	c := Scores(name, values)
	c.look = measured
	return c
}

// spread counts the first n values, or else those of some vertices. If endless is set, [Infinity] is no number.
func spread[T Number](values []T, endless bool) func(*bsp.Peer, int, []Vertex, bool) wire.Picture {
	return func(p *bsp.Peer, n int, at []Vertex, skewed bool) wire.Picture {
		infinity := math.Inf(1)
		if endless {
			infinity = float64(Infinity[T]())
		}
		if at != nil {
			return result.Spread(p, pick(values, at, same), infinity, skewed)
		}
		return result.Spread(p, values[:n], infinity, skewed)
	}
}

// Distances is a column of numbers whose spread is the most telling, and of which the least are the best.
// They are written as float64, and [Infinity] as inf. But 64-bit integers, which that would round, stay integers,
// so in a typed format such as Parquet their infinity is a null.
func Distances[T Number](name string, values []T) Column {
	infinity := Infinity[T]()
	asFloat := func(x T) float64 {
		if x == infinity {
			return math.Inf(1)
		}
		return widen(x)
	}
	return Column{
		name: name,
		cells: func(_ *Graph, vertices []Vertex) graphio.Column {
			if isFloat[T]() || raw.Size[T]() < 8 {
				return graphio.Column{Floats: pick(values, vertices, asFloat)}
			}
			cells := integers(values, vertices)
			cells.Nulls, cells.Infinite = pick(values, vertices, func(x T) bool { return x == infinity }), true
			return cells
		},
		merit:  func(*Graph) func(Vertex) float64 { return func(v Vertex) float64 { return -asFloat(values[v]) } },
		look:   levelled,
		spread: spread(values, true),
	}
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
// telling. [NoKey] is a null.
func Labels(name string, labels []Key) Column {
	return Column{
		name: name,
		cells: func(g *Graph, vertices []Vertex) graphio.Column {
			cells := idColumn(g, pick(labels, vertices, same))
			cells.Nulls = pick(labels, vertices, func(k Key) bool { return k == NoKey })
			return cells
		},
		merit:  func(g *Graph) func(Vertex) float64 { return sizeOfGroup(g, labels) },
		look:   grouped,
		labels: labels,
	}
}

// Communities is [Labels] for groups that edges join, so that those edges are telling too.
func Communities(name string, labels []Key) Column {
	c := Labels(name, labels)
	c.look = linked
	return c
}

// sizeOfGroup returns how many vertices have the label of an owned one. It is collective.
func sizeOfGroup(g *Graph, labels []Key) func(Vertex) float64 {
	sizes, remote := g.GroupSizes(labels), []Key(nil)
	for _, label := range labels[:g.Owned()] {
		if _, owned := g.Vertex(label); !owned {
			remote = append(remote, label)
		}
	}
	slices.Sort(remote)
	remote = slices.Compact(remote)
	remoteSizes := Lookup(g, sizes, remote)
	return func(v Vertex) float64 {
		if u, owned := g.Vertex(labels[v]); owned {
			return float64(sizes[u])
		}
		at, _ := slices.BinarySearch(remote, labels[v])
		return float64(remoteSizes[at])
	}
}

// Texts is a column of text, of which the first rows are as telling as any.
func Texts(name string, values []string) Column {
	return Column{
		name: name,
		cells: func(_ *Graph, vertices []Vertex) graphio.Column {
			return graphio.Column{Texts: pick(values, vertices, same)}
		},
		merit: noMerit,
	}
}

// Vectors is a column of lists, of which number i is values[i*width:(i+1)*width]. It is a list of floats in Parquet,
// an array in JSON Lines, and elsewhere text such as [0.5,-1]. The first rows are as telling as any.
func Vectors(name string, values []float32, width int) Column {
	return Column{
		name:  name,
		width: width,
		cells: func(g *Graph, vertices []Vertex) graphio.Column {
			cells := raw.Array[float32](len(vertices) * width)
			for i, v := range vertices {
				g.paceRandom(i)
				copy(cells[i*width:(i+1)*width], values[int(v)*width:])
			}
			return graphio.Column{Vectors: cells, Width: width}
		},
		merit: noMerit,
	}
}

func noMerit(*Graph) func(Vertex) float64 { return func(Vertex) float64 { return 0 } }

func idColumn(g *Graph, keys []Key) graphio.Column {
	if g.TextIDs() {
		return graphio.Column{Texts: g.IDs(keys)}
	}
	return graphio.Column{Ints: idsOf(g, g.data.Ints.IDs, keys)}
}

func same[T any](x T) T { return x }

func pick[T, U any](values []T, vertices []Vertex, convert func(T) U) []U {
	picked := raw.Array[U](len(vertices))
	for i, v := range vertices {
		picked[i] = convert(values[v])
	}
	return picked
}
