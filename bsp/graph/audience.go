package graph

import (
	"reflect"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/parallel"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
)

// An audience is the tasks that mirror a task's vertices, grouped by worker. The tasks of a worker mirror mostly the same
// vertices, so the owner makes one list of values for the whole group, from which each task picks its own. A value is then
// copied, held and sent over a link once for each worker, however many tasks that has. Only the cost depends on the placement.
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
	set  data.RankedSet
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
	p := g.peer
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
	sets := make([]data.RankedSet, len(a.groups))
	for i := range a.groups {
		a.groups[i].finish()
		sets[i] = a.groups[i].set
	}
	in := tell(a, sets)
	g.Parallel(len(in), func(_, task int) { a.places[task] = a.placesIn(in[task], task) })
	return a
}

// add takes in what one more task is sent. The list of a group of several is left to [group.finish].
func (r *group) add(list []Vertex, owned Vertex) {
	r.list = nil
	if r.set == nil {
		r.list, r.set = list, data.NewRankedSet(int(owned))
	}
	for _, v := range list {
		r.set.Add(uint32(v))
	}
}

func (r *group) finish() {
	if members := r.set.Finish(); r.list == nil {
		r.list = make([]Vertex, 0, members)
		for v := range r.set.All() {
			r.list = append(r.list, Vertex(v))
		}
	}
}

// placesIn returns the place of each of an owner's mirrors in the list that the owner sends, or 0 if it is not there.
// It returns nil if the list is just those mirrors, or empty.
func (a *audience) placesIn(sent data.RankedSet, owner int) []uint32 {
	if len(sent) == 0 {
		return nil
	}
	d := a.g.data
	held, first := d.Mirrors.Held[owner], d.First[owner]
	places := make([]uint32, held.To-held.From)
	whole := int(sent.Rank(d.First[owner+1]-first)) == len(places)
	for i := range places {
		if rank, ok := sent.Find(d.Global(held.From+Vertex(i)) - first); ok {
			places[i] = rank + 1
		} else {
			whole = false
		}
	}
	if whole {
		return nil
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
func tell[L ~[]T, T any](a *audience, lists []L) [][]T {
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
		parallel.Gather(g.Cores(), lists[i][1:], values, group.list)
	}
	for task, list := range tell(a, lists) {
		switch held := g.data.Mirrors.Held[task]; {
		case len(list) == 0:
			clear(values[held.From:held.To])
		case a.places[task] == nil:
			copy(values[held.From:held.To], list[1:])
		default:
			parallel.Gather(g.Cores(), values[held.From:held.To], list, a.places[task])
		}
	}
}
