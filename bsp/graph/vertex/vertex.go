package vertex

import (
	"fmt"
	"iter"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// Vertex is the vertex that a compute function is called for.
//
// What it sends arrives in the next superstep, and each receiver gets a copy of its own. The copy is made
// when the superstep ends, so do not change what a message points to after sending it.
//
// The changes that it asks for are made between the supersteps, after messages have left, in this order:
// edges are removed, vertices are removed, vertices are added, edges are added. Of several requests to add
// one thing, the first from the vertex with the least key counts. Removing what is not there does nothing.
// In an undirected graph a change to an edge holds both ways.
type Vertex[V, M any] struct {
	// Value is kept from one superstep to the next.
	Value V

	at     graph.Vertex
	halted bool
	piece[V, M]

	job        *Job[V, M]
	edges      *topology
	step, core int
	sides      [2]side[M]
	_          [cacheLine]byte
}

// A side is what a core needs of the edges in one direction. It holds copies, since the pointers to the
// originals would be followed again for every vertex.
type side[M any] struct {
	loaded graph.Rows
	edits  edits
	sent   []M // the fanout's, if there is one

	sortedAt graph.Vertex // one more than the vertex whose edges are in sorted
	sorted   []edge
}

func (w *side[M]) degree(at graph.Vertex) int {
	if w.edits.has(at) {
		return len(w.edits.row(at))
	}
	return w.loaded.Degree(at)
}

// Superstep returns the number of the superstep, counting from 0.
func (v *Vertex[V, M]) Superstep() int { return v.step }

// Vertices returns the number of vertices that the whole graph has in this superstep.
func (v *Vertex[V, M]) Vertices() int { return v.job.directory.vertices() }

// ID returns the vertex's id.
func (v *Vertex[V, M]) ID() ID { return v.job.directory.id(v.at) }

// Key returns the vertex's key.
func (v *Vertex[V, M]) Key() Key { return v.job.directory.key(v.at) }

// VoteToHalt makes the vertex inactive until a message comes for it.
func (v *Vertex[V, M]) VoteToHalt() { v.halted = true }

// OutDegree returns the number of edges from the vertex.
func (v *Vertex[V, M]) OutDegree() int { return v.sides[outward].degree(v.at) }

// InDegree returns the number of edges to the vertex. In an undirected graph those are its out-edges.
func (v *Vertex[V, M]) InDegree() int { return v.sides[v.edges.back].degree(v.at) }

// Out yields the target and the weight of each edge from the vertex, in key order. An edge that was loaded
// without a weight has 1.
func (v *Vertex[V, M]) Out() iter.Seq2[Key, float64] { return v.neighbours(outward) }

// In yields the source and the weight of each edge to the vertex, in key order.
func (v *Vertex[V, M]) In() iter.Seq2[Key, float64] { return v.neighbours(v.edges.back) }

func (v *Vertex[V, M]) neighbours(way direction) iter.Seq2[Key, float64] {
	return func(yield func(Key, float64) bool) {
		w := &v.sides[way]
		if w.sortedAt != v.at+1 {
			w.sortedAt, w.sorted = v.at+1, v.edges.sortedRow(w.sorted, v.at, way)
		}
		for _, e := range w.sorted {
			if !yield(e.Other, e.Weight) {
				return
			}
		}
	}
}

// Send sends a message to any vertex. [Job.CreateMissing] has the rule for one that does not exist.
func (v *Vertex[V, M]) Send(to Address, message M) {
	if len(v.sends) == cap(v.sends) { // There may be one for each edge.
		v.sends = graph.Append(v.job.directory.g, v.sends, send[M]{})[:len(v.sends)]
	}
	v.sends = append(v.sends, send[M]{v.at, v.refer(to, needed), message})
}

// SendOut sends a message along each edge from the vertex. With a combiner it stores one value however
// many edges there are, so it is much faster than a loop over [Vertex.Out].
func (v *Vertex[V, M]) SendOut(message M) { v.spread(outward, message) }

// SendIn is [Vertex.SendOut] backwards, along each edge to the vertex.
func (v *Vertex[V, M]) SendIn(message M) { v.spread(v.edges.back, message) }

func (v *Vertex[V, M]) spread(way direction, message M) {
	w, at := &v.sides[way], v.at
	if w.sent == nil || w.edits.has(at) {
		v.sends = append(v.sends, send[M]{at, alongEdges + ref(way), message})
	} else if senders := v.senders[way]; len(senders) > 0 && senders[len(senders)-1] == at {
		w.sent[at] = v.job.inbox.combine(w.sent[at], message)
	} else {
		w.sent[at] = message
		v.senders[way] = append(v.senders[way], at)
	}
}

// AddVertex adds a vertex without edges, which is active in the next superstep. If there is one with that
// id already, it keeps its value. The value is copied as a message is.
func (v *Vertex[V, M]) AddVertex(id ID, value V) {
	v.additions = append(v.additions, addition[V]{By: v.Key(), Ref: v.refer(id, created), Value: value})
}

// RemoveVertex removes a vertex, with its value and all the edges from and to it.
func (v *Vertex[V, M]) RemoveVertex(which Address) {
	v.requests = append(v.requests, request{kind: removeVertex, from: v.refer(which, optional)})
}

// AddEdge adds an edge between any two vertices, or sets the weight of the one that is there. It wakes
// neither end. [Job.CreateMissing] has the rule for an end that does not exist.
func (v *Vertex[V, M]) AddEdge(from, to Address, weight float64) {
	v.requests = append(v.requests, request{addEdge, v.Key(), v.refer(from, needed), v.refer(to, needed), weight})
}

// RemoveEdge removes the edge between any two vertices.
func (v *Vertex[V, M]) RemoveEdge(from, to Address) {
	v.requests = append(v.requests, request{kind: removeEdge, from: v.refer(from, optional), to: v.refer(to, optional)})
}

func (v *Vertex[V, M]) refer(to Address, want want) ref {
	switch to := to.(type) {
	case Key:
		if to < v.job.directory.issued() {
			return ref(to)
		} else if want != optional {
			panic(fmt.Sprintf("vertex %q used key %d, which is NoKey or made up: no vertex has had it", v.ID(), to))
		}
		return ref(NoKey)
	case ID:
		v.idUses = append(v.idUses, idUse{to, v.at, want})
		return firstIDUse + ref(len(v.idUses)-1)
	}
	panic("an address must be a vertex.Key or a vertex.ID")
}

func (v *Vertex[V, M]) onCore() int { return v.core }
