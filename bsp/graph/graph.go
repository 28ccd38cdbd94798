package graph

import (
	"math"
	"reflect"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// Vertex numbers the vertices that one task knows: those it owns from 0 to [Graph.Owned], in order of
// falling degree, and then its mirrors up to [Graph.Known]. It means nothing to another task.
type Vertex uint32

// Key names a vertex on every task: it is the place of the vertex's id among all ids, counting from 0.
// So keys compare as ids do, whether those are numbers or text, and do not depend on the task count,
// unless [Options.Partition] is set.
type Key uint32

// NoKey is the key of no vertex. It is greater than every other.
const NoKey Key = math.MaxUint32

// Graph is one task's share of a graph. Its topology never changes.
type Graph struct {
	// Out and In hold the neighbours of each owned vertex. In an undirected graph they are the same.
	Out, In *Rows

	peer    *bsp.Peer
	options Options
	names   *directory
	mirrors *mirrors
	keys    []Key    // of each known vertex
	byKey   []Vertex // the owned vertices in key order
	chunks  []Vertex // cuts of the owned vertices into equal amounts of work
	edges   int64
	arcs    int64 // entries of Out, over all tasks

	buffers map[reflect.Type]any // see outbox
}

// Peer returns the peer of the task that holds g.
func (g *Graph) Peer() *bsp.Peer { return g.peer }

// Options returns the options that g was made with. Undirected is set if the job or its files set it.
func (g *Graph) Options() Options { return g.options }

// Vertices returns the number of vertices in the whole graph.
func (g *Graph) Vertices() int { return int(g.names.first[g.peer.Size()]) }

// Edges returns the number of distinct edges in the whole graph.
func (g *Graph) Edges() int64 { return g.edges }

// Directed reports whether edges have a direction.
func (g *Graph) Directed() bool { return g.Out != g.In }

// Owned returns the number of vertices that this task owns.
func (g *Graph) Owned() Vertex { return Vertex(len(g.byKey)) }

// Known returns the number of vertices that this task owns or mirrors.
func (g *Graph) Known() Vertex { return Vertex(len(g.keys)) }

// Key returns the key of an owned or mirrored vertex.
func (g *Graph) Key(v Vertex) Key { return g.keys[v] }

// Vertex returns the vertex with key k, if this task owns it.
func (g *Graph) Vertex(k Key) (Vertex, bool) {
	if place := k - g.names.base; int(place) < len(g.byKey) {
		return g.byKey[place], true
	}
	return 0, false
}

// Owner returns the rank of the task that owns the vertex with key k.
func (g *Graph) Owner(k Key) int { return g.names.owner(uint32(k)) }

// Fill returns a slice with the same value for each known vertex.
func Fill[T any](g *Graph, value T) []T {
	values := allocate[T](int(g.Known()))
	fill(values, value)
	return values
}

func allocate[T any](n int) []T {
	if raw.Flat[T]() {
		return raw.Large[T](n)
	}
	return make([]T, n)
}

func fill[T any](s []T, value T) {
	for i := range s {
		s[i] = value
	}
}
