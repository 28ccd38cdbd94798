package graph

import (
	"reflect"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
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
	if g.peer.Size() == 1 {
		return
	}
	out := outbox[T](g)
	for task, shared := range g.mirrors.shared {
		list := slices.Grow(out[task], len(shared))[:len(shared)]
		inRanges(g.Cores(), len(shared), func(from, to int) {
			for i := from; i < to; i++ {
				list[i] = values[shared[i]]
			}
		})
		out[task] = list
	}
	for task, list := range bsp.AllToAll(g.peer, out) {
		held := g.mirrors.held[task]
		copy(values[held.from:held.to], list)
	}
}

// An update is a value for the vertex at some position.
type update[T any] struct {
	At    Vertex
	Value T
}

// MirrorSome is [Mirror] for a few owned vertices, at a cost that follows their number. It returns the
// mirrors of this task that were sent a value.
func MirrorSome[T any](g *Graph, values []T, some []Vertex) []Vertex {
	out := outbox[update[T]](g)
	g.Parallel(len(out), func(_, task int) {
		list := out[task]
		for _, v := range some {
			if at, ok := slices.BinarySearch(g.mirrors.shared[task], v); ok {
				list = append(list, update[T]{Vertex(at), values[v]})
			}
		}
		out[task] = list
	})
	var updated []Vertex
	for task, list := range bsp.AllToAll(g.peer, out) {
		for _, u := range list {
			v := g.mirrors.held[task].from + u.At
			values[v], updated = u.Value, append(updated, v)
		}
	}
	return updated
}

// Fold is the reverse of [Mirror]: it combines the values of each owned vertex's mirrors into its own, in
// rank order. The mirrors keep their values. It is collective.
func Fold[T any](g *Graph, values []T, combine func(own, mirror T) T) {
	out := outbox[T](g)
	for task, held := range g.mirrors.held {
		out[task] = append(out[task], values[held.from:held.to]...)
	}
	for task, list := range bsp.AllToAll(g.peer, out) {
		for i, v := range g.mirrors.shared[task] {
			values[v] = combine(values[v], list[i])
		}
	}
}

// MirrorRows returns the rows of the owned vertices together with those of the mirrors, without weights.
// A mirror's row has only the vertices that this task knows, in their owner's order. It is collective.
func MirrorRows(g *Graph, rows *Rows) *Rows {
	p, m := g.peer, g.mirrors
	if p.Size() == 1 {
		return &Rows{offsets: rows.offsets, targets: rows.targets}
	}
	out := make([][]uint32, p.Size()) // each row as its length, then its slots
	g.Parallel(len(out), func(_, task int) {
		size := 0
		for _, v := range m.shared[task] {
			size += 1 + rows.Degree(v)
		}
		list := raw.Large[uint32](size)[:0]
		for _, v := range m.shared[task] {
			list = append(list, uint32(rows.Degree(v)))
			for _, u := range rows.Of(v) {
				list = append(list, m.slot(u))
			}
		}
		out[task] = list
	})
	in := bsp.HandOver(p, out)

	own := rows.targets[:rows.offsets[g.Owned()]]
	size := len(own)
	for _, list := range in {
		size += len(list)
	}
	all := &Rows{offsets: make([]int64, 0, g.Known()+1), targets: raw.Large[Vertex](size)[:0]}
	all.offsets, all.targets = append(all.offsets, rows.offsets[:g.Owned()+1]...), append(all.targets, own...)
	for i := range in {
		task := (p.Rank() + i) % p.Size()
		for list := in[task]; len(list) > 0; list = list[1+list[0]:] {
			for _, slot := range list[1 : 1+list[0]] {
				if turned := m.turn(slot); m.present.has(turned) {
					all.targets = append(all.targets, m.vertex(turned))
				}
			}
			all.offsets = append(all.offsets, int64(len(all.targets)))
		}
		raw.Discard(in[task])
	}
	return all
}
