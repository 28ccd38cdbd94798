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
	// Each task's rows get as much space as they have at their owner, and the gaps are closed at the end.
	degree := Fill(g, uint32(0))
	g.Each(func(v Vertex) { degree[v] = uint32(rows.Degree(v)) })
	Mirror(g, degree)
	all := data.Rows{Offsets: raw.Large[int64](int(g.Known()) + 1)}
	for v, n := range degree {
		all.Offsets[v+1] = all.Offsets[v] + int64(n)
	}
	all.Targets = Large[Vertex](g, int(all.Offsets[g.Known()]))
	g.Chunks(func(_ int, from, to Vertex) {
		copy(all.Targets[all.Offsets[from]:], rows.data.Targets[all.Offsets[from]:all.Offsets[to]])
	})

	unsent, unfilled := slices.Clone(m.Shared), slices.Clone(m.Held)
	for more := true; more; {
		out := outbox[uint32](g)
		g.Parallel(len(out), func(_, task int) {
			list := out[task]
			for ; len(unsent[task]) > 0 && len(list) <= roundSize/len(out); unsent[task] = unsent[task][1:] {
				for _, u := range rows.Of(unsent[task][0]) {
					list = append(list, g.data.Global(u))
				}
			}
			out[task] = list
		})
		in := bsp.AllToAll(p, out)
		g.Parallel(len(in), func(_, task int) {
			for list, v := in[task], &unfilled[task].From; len(list) > 0; *v++ {
				row := all.Of(*v)[:0]
				for _, global := range list[:cap(row)] {
					if m.Present.Has(global) {
						row = append(row, m.Local(global, uint32(g.Known())))
					}
				}
				list, degree[*v] = list[cap(row):], uint32(len(row))
			}
		})
		more = bsp.AllReduce(p, len(slices.MaxFunc(unsent, func(a, b []Vertex) int { return len(a) - len(b) })), bsp.Max) > 0
	}
	size := all.Offsets[g.Owned()]
	for v := g.Owned(); v < g.Known(); v++ {
		row := all.Of(v)[:degree[v]]
		all.Offsets[v] = size
		size += int64(copy(all.Targets[size:], row))
	}
	all.Offsets[g.Known()], all.Targets = size, all.Targets[:size]
	return &Rows{all}
}

// roundSize is about the most entries of rows that a task holds at once, for a push or for other tasks.
const roundSize = 1 << 20
