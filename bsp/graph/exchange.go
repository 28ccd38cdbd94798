package graph

import (
	"reflect"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
)

// outbox returns an empty list for each task, to be passed to [bsp.AllToAll]. Two sets take turns, since
// a receiver in the same process reads the sender's lists until its next collective.
func outbox[T any](g *Graph) [][]T {
	sets, ok := g.buffers[reflect.TypeFor[T]()].(*[2][][]T)
	if !ok {
		sets = &[2][][]T{make([][]T, g.peer.Size()), make([][]T, g.peer.Size())}
		g.buffers[reflect.TypeFor[T]()] = sets
	}
	sets[0], sets[1] = sets[1], sets[0]
	for task := range sets[0] {
		sets[0][task] = sets[0][task][:0]
	}
	return sets[0]
}

// Mirror copies the value of every owned vertex to its mirrors. It is collective.
func Mirror[T any](g *Graph, values []T) {
	if g.peer.Size() > 1 {
		mirrorTo(audienceOf[T](g), values)
	}
}

// An update is a value for the vertex at some position.
type update[T any] struct {
	At    Vertex
	Value T
}

// MirrorSome is [Mirror] for some owned vertices, at a cost that follows their number. It returns the
// mirrors of this task that were sent a value.
func MirrorSome[T any](g *Graph, values []T, some []Vertex) []Vertex {
	if g.peer.Size() == 1 {
		return nil
	}
	a, lists := audienceOf[T](g), outbox[update[T]](g)
	g.Parallel(len(a.groups), func(_, i int) {
		list, set := lists[i], a.groups[i].set
		for j := 0; j < len(some) && set != nil; j++ {
			if v := some[j]; set.Has(uint32(v)) {
				list = append(list, update[T]{v, values[v]})
			}
		}
		lists[i] = list
	})
	var updated []Vertex
	for task, list := range tell(a, lists) {
		for _, u := range list {
			if v, ok := g.known(g.data.First[task] + uint32(u.At)); ok {
				values[v], updated = u.Value, append(updated, v)
			}
		}
	}
	return updated
}

// known returns the vertex of a global number, if this task, which must be one of several, knows it.
func (g *Graph) known(global uint32) (Vertex, bool) {
	m := &g.data.Mirrors
	if !m.Present.Has(global) {
		return 0, false
	}
	return m.Local(global, uint32(g.Known())), true
}

// Fold is the reverse of [Mirror]: it combines the values of each owned vertex's mirrors into its own, in
// rank order. The mirrors keep their values. It is collective.
func Fold[T any](g *Graph, values []T, combine func(own, mirror T) T) {
	out := outbox[T](g)
	for task, held := range g.data.Mirrors.Held {
		out[task] = append(out[task], values[held.From:held.To]...)
	}
	for task, list := range bsp.AllToAll(g.peer, out) {
		for i, v := range g.data.Mirrors.Shared[task] {
			values[v] = combine(values[v], list[i])
		}
	}
}

// onAnyTask reports whether a condition holds on some task. It is collective.
func onAnyTask(p *bsp.Peer, condition bool) bool {
	return slices.Contains(bsp.AllGather(p, condition), true)
}
