package graph

import (
	"fmt"
	"reflect"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// Vertex numbers the vertices that one task knows: those it owns from 0 to [Graph.Owned], in order of their falling
// degree when loaded, and then its mirrors up to [Graph.Known]. It is a uint32, and means nothing to another task.
type Vertex = data.Vertex

// Key names a vertex on every task: it is the position of the vertex's id among all ids, a uint32 counting from 0.
// So keys compare as ids do, whether those are numbers or text, and do not depend on the task count,
// unless [Options.Partition] is set.
type Key = data.Key

// NoKey is the key of no vertex. It is greater than every other.
const NoKey = data.NoKey

// Graph is one task's share of a graph, with the peer through which it reaches the others. Its topology never changes.
type Graph struct {
	// Out and In hold the neighbours of each owned vertex. In an undirected graph they are the same.
	Out, In *Rows

	data    *data.Graph
	peer    *bsp.Peer
	options Options
	chunks  []Vertex             // cuts of the owned vertices into equal amounts of work
	buffers map[reflect.Type]any // see outbox
}

func newGraph(p *bsp.Peer, d *data.Graph, options Options) *Graph {
	options.Undirected, options.DropLoops = d.Undirected, d.DropLoops
	g := &Graph{Out: &Rows{*d.Out}, data: d, peer: p, options: options, buffers: map[reflect.Type]any{}}
	g.In = g.Out
	if !d.Undirected {
		g.In = &Rows{*d.In}
	}
	g.chunks = cutChunks(g.Owned(), func(v Vertex) int { return max(g.Out.Degree(v), g.In.Degree(v)) })
	return g
}

// Attach returns g for the task of another job in this process, which must have the same rank among as many tasks.
// Nothing is copied, and any number of jobs may use one graph at once.
func Attach(p *bsp.Peer, g *Graph) *Graph {
	if tasks := len(g.data.First) - 1; p.Size() != tasks || p.Rank() != g.peer.Rank() {
		panic(fmt.Sprintf("graph: the share of task %d of %d cannot serve task %d of %d", g.peer.Rank(), tasks, p.Rank(), p.Size()))
	}
	attached := *g
	attached.peer, attached.buffers = p, map[reflect.Type]any{}
	return &attached
}

// Peer returns the peer of the task that holds g.
func (g *Graph) Peer() *bsp.Peer { return g.peer }

// Options returns the options that g was made with. Undirected is set if the job or its files set it.
func (g *Graph) Options() Options { return g.options }

// Vertices returns the number of vertices in the whole graph.
func (g *Graph) Vertices() int { return g.data.Directory.Vertices() }

// Edges returns the number of distinct edges in the whole graph.
func (g *Graph) Edges() int64 { return g.data.Edges() }

// Directed reports whether edges have a direction.
func (g *Graph) Directed() bool { return g.Out != g.In }

// Owned returns the number of vertices that this task owns.
func (g *Graph) Owned() Vertex { return Vertex(len(g.data.ByKey)) }

// Known returns the number of vertices that this task owns or mirrors.
func (g *Graph) Known() Vertex { return Vertex(len(g.data.Keys)) }

// Key returns the key of an owned or mirrored vertex.
func (g *Graph) Key(v Vertex) Key { return g.data.Keys[v] }

// Vertex returns the vertex with key k, if this task owns it.
func (g *Graph) Vertex(k Key) (Vertex, bool) {
	if at := k - g.data.Base; int(at) < len(g.data.ByKey) {
		return g.data.ByKey[at], true
	}
	return 0, false
}

// Owner returns the rank of the task that owns the vertex with key k.
func (g *Graph) Owner(k Key) int { return g.data.Owner(uint32(k)) }

// Fill returns a slice with the same value for each known vertex.
func Fill[T any](g *Graph, value T) []T {
	values := raw.Array[T](int(g.Known()))
	fill(values, value)
	return values
}

func fill[T any](s []T, value T) {
	for i := range s {
		s[i] = value
	}
}
