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

// A birth asks for a new vertex. Ref is a key by the time it is sent.
type birth[V any] struct {
	By    Key // NoKey if Job.CreateMissing asks, so that it yields to any vertex
	Ref   ref
	Value V
}

// A rewiring is a change to an edge, as one of its ends sees it.
type rewiring struct {
	At, By Key
	Way    direction
	Kind   kind
	Edge   edge
}

// mutate makes the changes that a superstep asked for. It is collective.
func (j *Job[V, M]) mutate() {
	var requests [addEdge + 1][]request
	var births []birth[V]
	for i := range j.pieces {
		p := &j.pieces[i]
		for _, q := range p.requests {
			if q.from, q.to = ref(p.key(q.from)), ref(p.key(q.to)); Key(q.from) != NoKey && Key(q.to) != NoKey {
				requests[q.kind] = append(requests[q.kind], q)
			}
		}
		for _, b := range p.births {
			b.Ref = ref(p.key(b.Ref))
			births = append(births, b)
		}
	}

	rewirings, removed := j.removeVertices(requests[removeVertex])
	if j.CreateMissing {
		births = append(births, j.missing(requests[addEdge], removed)...)
	}
	j.addVertices(births)
	for _, q := range slices.Concat(requests[removeEdge], requests[addEdge]) {
		if from, to := Key(q.from), Key(q.to); j.roster.present(from) && j.roster.present(to) {
			rewirings = append(rewirings,
				rewiring{from, q.by, outward, q.kind, edge{to, q.weight}},
				rewiring{to, q.by, j.edges.back, q.kind, edge{from, q.weight}})
		}
	}
	j.edges.rewire(toOwners(j.roster, rewirings, func(w rewiring) Key { return w.At }))
}

// toOwners sends each item to the owner of a vertex, and returns those for this task. It is collective.
func toOwners[T any](r *roster, items []T, key func(T) Key) []T {
	out := make([][]T, r.g.Peer().Size())
	for _, item := range items {
		task := r.owner(key(item))
		out[task] = append(out[task], item)
	}
	return slices.Concat(bsp.HandOver(r.g.Peer(), out)...)
}

// removeVertices returns what their neighbours must do about it, and the places of this task's.
func (j *Job[V, M]) removeVertices(requests []request) (rewirings []rewiring, removed []graph.Vertex) {
	r, t, p := j.roster, j.edges, j.roster.g.Peer()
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
		at := r.place(key)
		j.values[at], removed = zero, append(removed, at)
		for way := range t.back + 1 {
			row = t.appendRow(row[:0], at, way)
			for _, e := range row {
				rewirings = append(rewirings, rewiring{At: e.Other, Way: t.back - way, Kind: removeEdge, Edge: edge{Other: key}})
			}
			t.replace(at, way, nil)
		}
	}
	return rewirings, removed
}

// missing asks for the absent vertices that have mail or a new edge.
func (j *Job[V, M]) missing(edges []request, removed []graph.Vertex) (births []birth[V]) {
	need := func(k Key) {
		if !j.roster.present(k) {
			births = append(births, birth[V]{By: NoKey, Ref: ref(k)})
		}
	}
	for _, q := range edges {
		need(Key(q.from))
		need(Key(q.to))
	}
	// Even in a flood woken has those that were absent before, since no edge leads to them.
	for _, at := range slices.Concat(j.inbox.woken, removed) {
		if j.inbox.Got[at] {
			need(j.roster.key(at))
		}
	}
	return births
}

func (j *Job[V, M]) addVertices(births []birth[V]) {
	r := j.roster
	births = toOwners(r, births, func(b birth[V]) Key { return Key(b.Ref) })
	slices.SortStableFunc(births, func(a, b birth[V]) int { return cmp.Compare(a.By, b.By) })
	var born []Key
	for _, b := range births {
		if key := Key(b.Ref); r.setPresent(key, true) {
			at := r.place(key)
			j.values[at], j.inbox.woken, born = b.Value, append(j.inbox.woken, at), append(born, key)
		}
	}
	for _, key := range gather(r.g.Peer(), born) {
		r.setPresent(key, true)
	}
}

// rewire makes each row that is to change anew, once however many changes it has.
func (t *topology) rewire(all []rewiring) {
	slices.SortStableFunc(all, func(a, b rewiring) int {
		if a.At != b.At {
			return cmp.Compare(a.At, b.At)
		}
		// An addition comes first, since it overrules a removal.
		return cmp.Or(cmp.Compare(a.Way, b.Way), cmp.Compare(a.Edge.Other, b.Edge.Other), cmp.Compare(b.Kind, a.Kind), cmp.Compare(a.By, b.By))
	})
	sameRow := func(a, b rewiring) bool { return a.At == b.At && a.Way == b.Way }
	all = slices.CompactFunc(all, func(a, b rewiring) bool { return sameRow(a, b) && a.Edge.Other == b.Edge.Other })
	var groups [][]rewiring
	for from, to := 0, 1; from < len(all); from, to = to, to+1 {
		for to < len(all) && sameRow(all[from], all[to]) {
			to++
		}
		groups = append(groups, all[from:to])
	}

	rows, changed := make([][]edge, len(groups)), make([]bool, len(groups))
	t.roster.g.Parallel(len(groups), func(_, i int) {
		old := t.sortedRow(nil, t.roster.place(groups[i][0].At), groups[i][0].Way)
		rows[i] = rewired(old, groups[i])
		changed[i] = !slices.Equal(old, rows[i])
	})
	for i, group := range groups {
		if changed[i] {
			t.replace(t.roster.place(group[0].At), group[0].Way, rows[i])
		}
	}
}

// rewired merges a row with its changes. Both are in key order, with no key twice.
func rewired(old []edge, changes []rewiring) (row []edge) {
	for _, w := range changes {
		n, found := slices.BinarySearchFunc(old, w.Edge.Other, func(e edge, k Key) int { return cmp.Compare(e.Other, k) })
		if row, old = append(row, old[:n]...), old[n:]; found {
			old = old[1:]
		}
		if w.Kind == addEdge {
			row = append(row, w.Edge)
		}
	}
	return append(row, old...)
}
