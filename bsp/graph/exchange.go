package graph

import (
	"reflect"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/parallel"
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
	for task, shared := range g.data.Mirrors.Shared {
		list := slices.Grow(out[task], len(shared))[:len(shared)]
		parallel.Ranges(g.Cores(), len(shared), func(from, to int) {
			for i := from; i < to; i++ {
				list[i] = values[shared[i]]
			}
		})
		out[task] = list
	}
	for task, list := range bsp.AllToAll(g.peer, out) {
		held := g.data.Mirrors.Held[task]
		copy(values[held.From:held.To], list)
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
			if at, ok := slices.BinarySearch(g.data.Mirrors.Shared[task], v); ok {
				list = append(list, update[T]{Vertex(at), values[v]})
			}
		}
		out[task] = list
	})
	var updated []Vertex
	for task, list := range bsp.AllToAll(g.peer, out) {
		for _, u := range list {
			v := g.data.Mirrors.Held[task].From + u.At
			values[v], updated = u.Value, append(updated, v)
		}
	}
	return updated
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

// MirrorRows returns the rows of the owned vertices together with those of the mirrors, without weights.
// A mirror's row has only the vertices that this task knows, in their owner's order. It is collective.
func MirrorRows(g *Graph, rows *Rows) *Rows {
	p, m := g.peer, &g.data.Mirrors
	if p.Size() == 1 {
		return &Rows{data.Rows{Offsets: rows.data.Offsets, Targets: rows.data.Targets}}
	}
	out := make([][]uint32, p.Size()) // each row as its length, then its global numbers
	g.Parallel(len(out), func(_, task int) {
		size := 0
		for _, v := range m.Shared[task] {
			size += 1 + rows.Degree(v)
		}
		list := raw.Large[uint32](size)[:0]
		for _, v := range m.Shared[task] {
			list = append(list, uint32(rows.Degree(v)))
			for _, u := range rows.Of(v) {
				list = append(list, g.data.Global(u))
			}
		}
		out[task] = list
	})
	in := bsp.HandOver(p, out)

	own := rows.data.Targets[:rows.data.Offsets[g.Owned()]]
	size := len(own)
	for _, list := range in {
		size += len(list)
	}
	all := data.Rows{Offsets: make([]int64, 0, g.Known()+1), Targets: raw.Large[Vertex](size)[:0]}
	all.Offsets, all.Targets = append(all.Offsets, rows.data.Offsets[:g.Owned()+1]...), append(all.Targets, own...)
	for i := range in {
		task := (p.Rank() + i) % p.Size()
		for list := in[task]; len(list) > 0; list = list[1+list[0]:] {
			for _, global := range list[1 : 1+list[0]] {
				if m.Present.Has(global) {
					all.Targets = append(all.Targets, m.Local(global, uint32(g.Known())))
				}
			}
			all.Offsets = append(all.Offsets, int64(len(all.Targets)))
		}
		raw.Discard(in[task])
	}
	return &Rows{all}
}
