package vertex

import (
	"cmp"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// A request asks for any change to the graph but a new vertex.
type request struct {
	kind     kind
	by       Key
	from, to ref
	weight   float64
}

type kind uint8

const (
	removeEdge kind = iota
	removeVertex
	addEdge
)

// An addition asks for a new vertex. Ref is a key by the time it is sent.
type addition[V any] struct {
	By    Key // NoKey if Job.CreateMissing asks, so that it yields to any vertex
	Ref   ref
	Value V
}

// An edgeChange is a change to an edge, as one of its ends sees it.
type edgeChange struct {
	At, By Key
	Way    direction
	Kind   kind
	Edge   edge
}

// mutate makes the changes that a superstep asked for. It is collective.
func (j *Job[V, M]) mutate() {
	var requests [addEdge + 1][]request
	var additions []addition[V]
	for i := range j.pieces {
		p := &j.pieces[i]
		for _, q := range p.requests {
			if q.from, q.to = ref(p.key(q.from)), ref(p.key(q.to)); Key(q.from) != NoKey && Key(q.to) != NoKey {
				requests[q.kind] = append(requests[q.kind], q)
			}
		}
		for _, b := range p.additions {
			b.Ref = ref(p.key(b.Ref))
			additions = append(additions, b)
		}
	}

	edgeChanges, removed := j.removeVertices(requests[removeVertex])
	if j.CreateMissing {
		additions = append(additions, j.missing(requests[addEdge], removed)...)
	}
	j.addVertices(additions)
	for _, q := range slices.Concat(requests[removeEdge], requests[addEdge]) {
		if from, to := Key(q.from), Key(q.to); j.directory.present(from) && j.directory.present(to) {
			edgeChanges = append(edgeChanges,
				edgeChange{from, q.by, outward, q.kind, edge{to, q.weight}},
				edgeChange{to, q.by, j.edges.back, q.kind, edge{from, q.weight}})
		}
	}
	j.edges.rewire(toOwners(j.directory, edgeChanges, func(w edgeChange) Key { return w.At }))
}

// toOwners sends each item to the owner of a vertex, and returns those for this task. It is collective.
func toOwners[T any](r *directory, items []T, key func(T) Key) []T {
	r.locate(func(yield func(Key) bool) {
		for _, item := range items {
			if !yield(key(item)) {
				return
			}
		}
	})
	out := make([][]T, r.g.Peer().Size())
	for _, item := range items {
		task := r.owner(key(item))
		out[task] = append(out[task], item)
	}
	return slices.Concat(bsp.HandOver(r.g.Peer(), out)...)
}

// removeVertices returns what their neighbours must do about it, and those of them that were this task's.
func (j *Job[V, M]) removeVertices(requests []request) (edgeChanges []edgeChange, removed []graph.Vertex) {
	r, t, p := j.directory, j.edges, j.directory.g.Peer()
	keys := make([]Key, len(requests))
	for i, q := range requests {
		keys[i] = Key(q.from)
	}
	var row []edge
	for _, key := range gather(p, keys) {
		if !r.setPresent(key, false) || r.owner(key) != p.Rank() {
			continue
		}
		var zero V
		at := r.vertex(key)
		j.values[at], removed = zero, append(removed, at)
		for way := range t.back + 1 {
			row = t.appendRow(row[:0], at, way)
			for _, e := range row {
				edgeChanges = append(edgeChanges, edgeChange{At: e.Other, Way: t.back - way, Kind: removeEdge, Edge: edge{Other: key}})
			}
			t.replace(at, way, nil)
		}
	}
	return edgeChanges, removed
}

// missing asks for the absent vertices that have a message or a new edge.
func (j *Job[V, M]) missing(edges []request, removed []graph.Vertex) (additions []addition[V]) {
	need := func(k Key) {
		if !j.directory.present(k) {
			additions = append(additions, addition[V]{By: NoKey, Ref: ref(k)})
		}
	}
	for _, q := range edges {
		need(Key(q.from))
		need(Key(q.to))
	}
	// Even if the inbox is dense, woken has those that were absent before, since no edge leads to them.
	for _, at := range slices.Concat(j.inbox.woken, removed) {
		if j.inbox.Got[at] {
			need(j.directory.key(at))
		}
	}
	return additions
}

func (j *Job[V, M]) addVertices(additions []addition[V]) {
	r := j.directory
	additions = toOwners(r, additions, func(b addition[V]) Key { return Key(b.Ref) })
	slices.SortStableFunc(additions, func(a, b addition[V]) int { return cmp.Compare(a.By, b.By) })
	var added []Key
	for _, b := range additions {
		if key := Key(b.Ref); r.setPresent(key, true) {
			at := r.vertex(key)
			j.values[at], j.inbox.woken, added = b.Value, append(j.inbox.woken, at), append(added, key)
		}
	}
	for _, key := range gather(r.g.Peer(), added) {
		r.setPresent(key, true)
	}
}

// rewire makes each row that is to change anew, once however many changes it has.
func (t *topology) rewire(all []edgeChange) {
	slices.SortStableFunc(all, func(a, b edgeChange) int {
		if a.At != b.At {
			return cmp.Compare(a.At, b.At)
		}
		// An addition comes first, since it overrules a removal.
		return cmp.Or(cmp.Compare(a.Way, b.Way), cmp.Compare(a.Edge.Other, b.Edge.Other), cmp.Compare(b.Kind, a.Kind), cmp.Compare(a.By, b.By))
	})
	sameRow := func(a, b edgeChange) bool { return a.At == b.At && a.Way == b.Way }
	all = slices.CompactFunc(all, func(a, b edgeChange) bool { return sameRow(a, b) && a.Edge.Other == b.Edge.Other })
	var groups [][]edgeChange
	for from, to := 0, 1; from < len(all); from, to = to, to+1 {
		for to < len(all) && sameRow(all[from], all[to]) {
			to++
		}
		groups = append(groups, all[from:to])
	}

	rows, changed := make([][]edge, len(groups)), make([]bool, len(groups))
	t.directory.g.Parallel(len(groups), func(_, i int) {
		old := t.sortedRow(t.directory.vertex(groups[i][0].At), groups[i][0].Way)
		rows[i] = rewired(old, groups[i])
		changed[i] = !slices.Equal(old, rows[i])
	})
	for i, group := range groups {
		if changed[i] {
			t.replace(t.directory.vertex(group[0].At), group[0].Way, rows[i])
		}
	}
}

// rewired merges a row with its changes. Both are in key order, with no key twice.
func rewired(old []edge, changes []edgeChange) (row []edge) {
	for _, w := range changes {
		n, found := slices.BinarySearchFunc(old, w.Edge.Other, func(e edge, k Key) int { return cmp.Compare(e.Other, k) })
		row, old = append(row, old[:n]...), old[n:]
		if found {
			old = old[1:]
		}
		if w.Kind == addEdge {
			row = append(row, w.Edge)
		}
	}
	return append(row, old...)
}
