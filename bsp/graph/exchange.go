package graph

import (
	"encoding/binary"
	"reflect"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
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

// MirrorRows returns the rows of the owned vertices together with those of the mirrors, without weights.
// A mirror's row has only the vertices that this task knows, in their owner's order. It is collective.
func MirrorRows(g *Graph, rows *Rows) *Rows {
	p := g.peer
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

	a := audienceOf[byte](g)
	unsent := slices.Clone(a.groups)
	for more := true; more; {
		lists := outbox[byte](g)
		g.Parallel(len(unsent), func(_, i int) {
			list, rest := lists[i], unsent[i].list
			for ; len(rest) > 0 && len(list) <= 2*roundSize/len(unsent); rest = rest[1:] {
				list = g.appendRow(list, rest[0], rows.Of(rest[0]))
			}
			lists[i], unsent[i].list = list, rest
		})
		in := tell(a, lists)
		g.Parallel(len(in), func(_, task int) {
			for list := in[task]; len(list) > 0; {
				end := rowHead + int(binary.LittleEndian.Uint32(list[4:]))
				if v, ok := g.known(binary.LittleEndian.Uint32(list)); ok {
					degree[v] = uint32(g.readRow(all.Of(v), list[rowHead:end]))
				}
				list = list[end:]
			}
		})
		more = bsp.AllReduce(p, raw.OneIf(slices.ContainsFunc(unsent, func(r group) bool { return len(r.list) > 0 })), bsp.Max) > 0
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

// A row travels as the global number of its vertex, its length in bytes, and the step from each global number in it to
// the next as a varint. Rows mostly ascend and hold hubs, whose numbers are close, so most steps take one byte.
const rowHead = 4 + 4

func (g *Graph) appendRow(b []byte, v Vertex, row []Vertex) []byte {
	start, last := len(b), uint32(0)
	b = binary.LittleEndian.AppendUint64(b, uint64(g.data.Global(v)))
	for _, u := range row {
		global := g.data.Global(u)
		b, last = binary.AppendUvarint(b, uint64(global-last)), global
	}
	binary.LittleEndian.PutUint32(b[start+4:], uint32(len(b)-start-rowHead))
	return b
}

// readRow fills a row with those vertices of an encoded one that this task knows, and returns their number.
func (g *Graph) readRow(row []Vertex, steps []byte) (n int) {
	m, known := &g.data.Mirrors, uint32(g.Known())
	for global := uint32(0); len(steps) > 0; {
		step, size := binary.Uvarint(steps)
		if global, steps = global+uint32(step), steps[size:]; m.Present.Has(global) {
			row[n] = m.Local(global, known)
			n++
		}
	}
	return n
}

// roundSize is about the most entries of rows that a task holds at once, for a push or for other tasks.
const roundSize = 1 << 20
