package graph

import (
	"math/bits"
	"reflect"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/parallel"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
)

// An audience says where owned vertices' values go. The tasks of a worker mirror mostly the same vertices, so an owner
// makes one list for all of them, from which each picks its own. A value is then copied, held and sent over a link once
// for each worker, however many tasks that has. Only the cost depends on the placement.
type audience struct {
	g *Graph
	// groupOf gives the group of each task that is sent anything, or else -1.
	groupOf []int
	groups  []group
	// places has, by owner, the place of each mirror in that owner's list, or nil if the list is just those. The lists
	// start with a zero value, for mirrors that are sent nothing.
	places [][]uint32
}

// A group is the owned vertices that some tasks are sent, in order and as a set.
type group struct {
	list []Vertex
	set  data.Bitmap
}

// audienceOf returns the audience of all mirrors, for values of type T. It is collective.
func audienceOf[T any](g *Graph) *audience {
	kept, ok := g.buffers[reflect.TypeFor[audience]()].(map[bool]*audience)
	if !ok {
		kept = map[bool]*audience{}
		g.buffers[reflect.TypeFor[audience]()] = kept
	}
	// Values with pointers are encoded and decoded for each task, so those gain nothing from sharing a list.
	flat := raw.Flat[T]()
	if kept[flat] == nil {
		kept[flat] = newAudience(g, g.data.Mirrors.Shared, flat)
	}
	return kept[flat]
}

// newAudience takes, for each task, an ascending list out of the owned vertices that it mirrors. It is collective.
func newAudience(g *Graph, sent [][]Vertex, byWorker bool) *audience {
	p, m := g.peer, &g.data.Mirrors
	a := &audience{g: g, groupOf: slices.Clone((*worker.Task)(p).Config().Assignment.Placement), places: make([][]uint32, p.Size())}
	for task, list := range sent {
		if len(list) == 0 {
			a.groupOf[task] = -1
			continue
		} else if !byWorker {
			a.groupOf[task] = task
		}
		a.groups = append(a.groups, make([]group, max(0, a.groupOf[task]+1-len(a.groups)))...)
		a.groups[a.groupOf[task]].add(list, g.Owned())
	}
	sets := make([][]uint64, len(a.groups))
	for i := range a.groups {
		a.groups[i].order()
		sets[i] = a.groups[i].set
	}
	in := tell(a, sets)
	g.Parallel(len(in), func(_, task int) {
		held := m.Held[task]
		a.places[task] = placesIn(in[task], m.Globals[max(held.From, g.Owned())-g.Owned():][:held.To-held.From], g.data.First[task])
	})
	return a
}

// add leaves the list to [group.order], unless it is the first.
func (r *group) add(list []Vertex, owned Vertex) {
	if r.list = nil; r.set == nil {
		r.list, r.set = list, data.NewBitmap(int(owned))
	}
	for _, v := range list {
		r.set.Add(uint32(v))
	}
}

func (r *group) order() {
	if r.list != nil {
		return
	}
	r.list = make([]Vertex, 0, members(r.set))
	for v := range r.set.All() {
		r.list = append(r.list, Vertex(v))
	}
}

func members(set data.Bitmap) (n int) {
	for _, word := range set {
		n += bits.OnesCount64(word)
	}
	return n
}

// placesIn returns the place in a set, from 1, of each of some ascending numbers less first. One that is not in it has 0.
// It returns nil if the set is just those numbers, or empty.
func placesIn(set data.Bitmap, numbers []uint32, first uint32) []uint32 {
	if len(set) == 0 || members(set) == len(numbers) && !slices.ContainsFunc(numbers, func(n uint32) bool { return !set.Has(n - first) }) {
		return nil
	}
	places, word, before := make([]uint32, len(numbers)), uint32(0), 0
	for i, n := range numbers {
		for n -= first; word < n/64; word++ {
			before += bits.OnesCount64(set[word])
		}
		places[i] = uint32((before + bits.OnesCount64(set[word]<<(63-n%64))) * raw.OneIf(set.Has(n)))
	}
	return places
}

// mute gives the zero value to an owner's mirrors at some positions, even if another task of the worker is sent theirs.
func (a *audience) mute(owner int, positions []Vertex) {
	if held := a.g.data.Mirrors.Held[owner]; a.places[owner] == nil && len(positions) > 0 {
		a.places[owner] = make([]uint32, held.To-held.From)
		for i := range a.places[owner] {
			a.places[owner][i] = uint32(i + 1)
		}
	}
	for _, at := range positions {
		a.places[owner][at] = 0
	}
}

// tell is [bsp.AllToAll] with a list for each group.
func tell[T any](a *audience, lists [][]T) [][]T {
	out := make([][]T, len(a.groupOf))
	for task, group := range a.groupOf {
		if group >= 0 {
			out[task] = lists[group]
		}
	}
	return bsp.AllToAll(a.g.peer, out)
}

// mirrorTo gives each mirror its owner's value, or the zero value if it is sent none. It is collective.
func mirrorTo[T any](a *audience, values []T) {
	g, lists := a.g, outbox[T](a.g)
	for i, group := range a.groups {
		lists[i] = append(slices.Grow(lists[i], 1+len(group.list)), *new(T))[:1+len(group.list)]
		copyAt(g, lists[i][1:], values, group.list)
	}
	for task, list := range tell(a, lists) {
		switch held := g.data.Mirrors.Held[task]; {
		case len(list) == 0:
			clear(values[held.From:held.To])
		case a.places[task] == nil:
			copy(values[held.From:held.To], list[1:])
		default:
			copyAt(g, values[held.From:held.To], list, a.places[task])
		}
	}
}

// copyAt sets to[i] to from[places[i]].
func copyAt[T any, I ~uint32](g *Graph, to, from []T, places []I) {
	parallel.Ranges(g.Cores(), len(places), func(first, end int) {
		to, from := to[first:end], from
		for i, place := range places[first:end] {
			to[i] = from[place]
		}
	})
}
