package allocator

import (
	"cmp"
	"container/heap"
	"slices"
)

// BestEffortDataLocal puts as many tasks as possible on grooms that hold their splits, and spreads the
// rest over the least loaded grooms, where they read remotely.
//
// The first part is a maximum bipartite matching. Taking tasks one by one would not do: a split with three
// replicas could use up the only groom that holds another.
type BestEffortDataLocal struct{}

// Allocate implements [Allocator].
func (BestEffortDataLocal) Allocate(tasks []Task, grooms []Groom) []int {
	a := allocation{grooms: grooms, holders: holders(tasks, grooms), chosen: make([]int, len(tasks)), placed: make([][]int, len(grooms))}
	var remote []int
	visited := make([]bool, len(grooms))
	for task := range tasks {
		if a.match(task, visited) {
			clear(visited) // After a failure the marks stay: those grooms lead nowhere for the next task either.
		} else {
			remote = append(remote, task)
		}
	}
	a.spread(remote)
	return a.chosen
}

type allocation struct {
	grooms []Groom
	// holders and chosen give grooms for each task, and placed tasks for each groom.
	holders [][]int
	chosen  []int
	placed  [][]int
}

func holders(tasks []Task, grooms []Groom) [][]int {
	found := make([][]int, len(tasks))
	if !slices.ContainsFunc(tasks, func(t Task) bool { return len(t.Hosts) > 0 }) {
		return found
	}
	known := map[string][]int{}
	for i, groom := range grooms {
		known[groom.Name] = append(known[groom.Name], i)
		known[groom.host()] = append(known[groom.host()], i)
	}
	for i, task := range tasks {
		for _, host := range task.Hosts {
			found[i] = append(found[i], known[host]...)
		}
	}
	return found
}

// match finds a holder for a task, if need be by moving a task that is there to another holder of its own.
func (a *allocation) match(task int, visited []bool) bool {
	best := -1
	for _, g := range a.holders[task] {
		if len(a.placed[g]) < a.grooms[g].Room && (best < 0 || a.compareLoad(g, best) < 0) {
			best = g
		}
	}
	if best >= 0 {
		a.chosen[task], a.placed[best] = best, append(a.placed[best], task)
		return true
	}
	for _, g := range a.holders[task] {
		if visited[g] {
			continue
		}
		visited[g] = true
		for i, other := range a.placed[g] {
			if a.match(other, visited) {
				a.chosen[task], a.placed[g][i] = g, task
				return true
			}
		}
	}
	return false
}

// spread gives each groom a run of neighbouring ranks, which tend to have the most to say to each other.
func (a *allocation) spread(tasks []int) {
	open := &byLoad{allocation: a}
	for g, groom := range a.grooms {
		if len(a.placed[g]) < groom.Room {
			open.order = append(open.order, g)
		}
	}
	heap.Init(open)
	picks := make([]int, len(tasks))
	for i, task := range tasks {
		g := open.order[0]
		picks[i], a.placed[g] = g, append(a.placed[g], task)
		if len(a.placed[g]) == a.grooms[g].Room {
			heap.Pop(open)
		} else {
			heap.Fix(open, 0)
		}
	}
	slices.Sort(picks)
	for i, task := range tasks {
		a.chosen[task] = picks[i]
	}
}

// compareLoad orders grooms by the share of their slots in use, and then the larger first.
func (a *allocation) compareLoad(g, h int) int {
	x, y := &a.grooms[g], &a.grooms[h]
	return cmp.Or(
		cmp.Compare((x.Used+len(a.placed[g]))*y.Slots, (y.Used+len(a.placed[h]))*x.Slots),
		cmp.Compare(y.Slots, x.Slots),
		cmp.Compare(g, h))
}

// byLoad is a heap of grooms, with the least loaded on top.
type byLoad struct {
	*allocation
	order []int
}

func (h *byLoad) Len() int           { return len(h.order) }
func (h *byLoad) Less(i, j int) bool { return h.compareLoad(h.order[i], h.order[j]) < 0 }
func (h *byLoad) Swap(i, j int)      { h.order[i], h.order[j] = h.order[j], h.order[i] }
func (h *byLoad) Push(g any)         { h.order = append(h.order, g.(int)) }

func (h *byLoad) Pop() any {
	last := h.order[len(h.order)-1]
	h.order = h.order[:len(h.order)-1]
	return last
}
