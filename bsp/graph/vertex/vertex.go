package vertex

import (
	"fmt"
	"iter"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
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
	from   Key // its key, if messages are ordered by that
	halted bool
	piece[V, M]

	// Send lists a term for a key that has a slot, and packs an envelope for any other.
	slots            data.RankedSet
	dense            Key // the keys below it are their own slots
	terms, termSpace [lanes][]term[M]
	packer           packer[M]
	issued           Key

	job    *Job[V, M]
	edges  *topology
	step   int
	sides  [2]side[M]
	sorter rowSorter
	_      [cacheLine]byte
}

// A side is what a core needs of the edges in one direction. It holds copies, since the pointers to the
// originals would be followed again for every vertex.
type side[M any] struct {
	loaded graph.Rows
	edits  edits
	sent   []M // the fanout's, if there is one

	sorted  *sortedRows // nil until this core first needs them
	keys    []Key       // scratch for a row that has changed
	weights []float64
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
// without a weight has 1. A job that uses it keeps a sorted copy of the edges, of 4 bytes each, or 12 with weights.
func (v *Vertex[V, M]) Out() iter.Seq2[Key, float64] { return v.neighbours(outward) }

// In yields the source and the weight of each edge to the vertex, in key order.
func (v *Vertex[V, M]) In() iter.Seq2[Key, float64] { return v.neighbours(v.edges.back) }

func (v *Vertex[V, M]) neighbours(way direction) iter.Seq2[Key, float64] {
	return func(yield func(Key, float64) bool) {
		keys, weights := v.row(way)
		for i, key := range keys {
			weight := 1.0
			if i < len(weights) {
				weight = weights[i]
			}
			if !yield(key, weight) {
				return
			}
		}
	}
}

// Send sends a message to any vertex. [Job.CreateMissing] has the rule for one that does not exist.
//
// With a combiner, a message without pointers to the key of a vertex that the task owns or has an edge to is combined
// at once. Any other takes 8 bytes and twice its own size until it is read.
func (v *Vertex[V, M]) Send(to Address, message M) {
	// It may be called for each edge, so it only writes where there is room, and leaves the rest to another call.
	if key, ok := to.(Key); ok {
		slot := uint32(key)
		if key >= v.dense {
			if slot, ok = v.slots.Find(slot); !ok {
				if w := &v.packer; len(w.open) < cap(w.open) && key < v.issued {
					w.open = append(w.open, envelope[M]{v.from, key, message})
					return
				}
				v.sendSlowly(to, message)
				return
			}
		}
		if list := &v.terms[slot/laneWidth%lanes]; len(*list) < cap(*list) {
			*list = append(*list, term[M]{receiver{slot, key}, message})
			return
		}
	}
	v.sendSlowly(to, message)
}

// sendSlowly is the rest of Send: it makes room, and takes addresses that must be looked up or refused.
func (v *Vertex[V, M]) sendSlowly(to Address, message M) {
	j, ref := v.job, v.refer(to, needed)
	if j.totals != nil && v.slots == nil {
		v.slots = j.totals.slots()
		if len(j.totals.values) == j.directory.g.Vertices() {
			v.dense = Key(len(j.totals.values))
		}
	}
	// A message for an id always has an envelope, so that no rounding depends on whether the id has been met.
	_, isKey := to.(Key)
	if slot, ok := v.slots.Find(uint32(ref)); ok && isKey {
		v.list(term[M]{receiver{slot, Key(ref)}, message})
		return
	}
	e := &v.packer.extend(&j.outbox.pool, 1)[0]
	*e = envelope[M]{v.from, Key(ref), message}
	if ref >= firstIDUse {
		v.idUses[ref-firstIDUse].to = &e.To
	}
}

// SendOut sends a message along each edge from the vertex. With a combiner it stores one value however
// many edges there are, so it is several times faster than a loop over [Vertex.Out].
func (v *Vertex[V, M]) SendOut(message M) { v.spread(outward, message) }

// SendIn is [Vertex.SendOut] backwards, along each edge to the vertex.
func (v *Vertex[V, M]) SendIn(message M) { v.spread(v.edges.back, message) }

func (v *Vertex[V, M]) spread(way direction, message M) {
	w, at := &v.sides[way], v.at
	if w.sent == nil || w.edits.has(at) {
		v.sendEach(way, message)
	} else if senders := v.senders[way]; len(senders) > 0 && senders[len(senders)-1] == at {
		w.sent[at] = v.job.inbox.combine(w.sent[at], message)
	} else {
		w.sent[at] = message
		v.senders[way] = append(v.senders[way], at)
	}
}

// sendEach sends a message for each edge, where no fanout can take it.
func (v *Vertex[V, M]) sendEach(way direction, message M) {
	j := v.job
	if w := &v.sides[way]; w.edits.has(v.at) {
		for _, e := range w.edits.row(v.at) {
			if j.inbox.weigh != nil {
				v.Send(e.Other, j.inbox.weigh(message, e.Weight))
			} else {
				v.Send(e.Other, message)
			}
		}
		return
	}
	// A job that has no fanout has no totals either, and uses no weights.
	for row := v.sides[way].loaded.Of(v.at); len(row) > 0; {
		room := v.packer.extend(&j.outbox.pool, len(row))
		for i, other := range row[:len(room)] {
			room[i] = envelope[M]{v.from, j.directory.key(other), message}
		}
		row = row[len(room):]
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
		if key, met := v.job.directory.byID[to]; met {
			return ref(key)
		}
		v.idUses = append(v.idUses, idUse{id: to, by: v.at, want: want})
		return firstIDUse + ref(len(v.idUses)-1)
	}
	panic("an address must be a vertex.Key or a vertex.ID")
}

func (v *Vertex[V, M]) onCore() int { return v.core }
