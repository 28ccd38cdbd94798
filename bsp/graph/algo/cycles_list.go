package algo

// The list of cycles, up to a limit.
//
// Cycles are in order of length and then of their keys from the root on, which no task count changes. A task keeps
// the first of those it finds. Once it has enough, the last is a bar that ends every path which could only lead past it.
// So a short list is quick even where the cycles are too many to count.

import (
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

type cycleList struct {
	g *graph.Graph
	// keep is one more than the limit, which tells whether the limit has cut anything.
	keep int
	bar  atomic.Pointer[[]graph.Key]

	mu sync.Mutex
	// Keys has the cycles of each length, one after another.
	Keys [][]graph.Key
	held int
}

func newCycleList(g *graph.Graph, o CyclesOptions) *cycleList {
	return &cycleList{g: g, keep: o.Limit + 1, Keys: make([][]graph.Key, o.MaxLength+1)}
}

// excludes reports whether no cycle that begins with a path and has at least some length would be kept.
func (l *cycleList) excludes(path []graph.Key, length int) bool {
	bar := l.bar.Load()
	return bar != nil && (length > len(*bar) || length == len(*bar) && slices.Compare(path, (*bar)[:len(path)]) > 0)
}

// longest returns the greatest length of a cycle from a root that could be kept.
func (l *cycleList) longest(root graph.Key) int {
	length := len(l.Keys) - 1
	for length > 1 && l.excludes([]graph.Key{root}, length) {
		length--
	}
	return length
}

// add may be called on any core.
func (l *cycleList) add(cycle []graph.Key) {
	if l.excludes(cycle, len(cycle)) {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.Keys[len(cycle)] = graph.Append(l.g, l.Keys[len(cycle)], cycle...)
	if l.held++; l.held >= 2*l.keep {
		l.trim()
	}
}

// trim drops the cycles that are too many, and sets the bar if there are enough.
func (l *cycleList) trim() {
	l.held = 0
	for length := 1; length < len(l.Keys); length++ {
		keys := l.Keys[length]
		n := min(len(keys)/length, l.keep-l.held)
		if l.held += n; n == 0 {
			graph.Release(l.g, keys)
			l.Keys[length] = nil
		} else if l.held == l.keep {
			sort.Sort(keyTuples{keys, length})
			l.Keys[length] = keys[:n*length]
			l.lowerBar(keys[(n-1)*length : n*length])
		}
	}
}

func (l *cycleList) lowerBar(cycle []graph.Key) {
	if len(cycle) > 0 && !l.excludes(cycle, len(cycle)) {
		l.bar.Store(new(slices.Clone(cycle)))
	}
}

// collect calls search, and moves what it adds to the first task, in an order that does not depend on timing.
// It is collective.
func (l *cycleList) collect(round int, search func()) {
	p := l.g.Peer()
	l.trim() // This finds the bar again after a recovery.
	var bar []graph.Key
	if own := l.bar.Load(); own != nil {
		bar = *own
	}
	l.lowerBar(bsp.Broadcast(p, 0, bar))
	var before []int
	for _, keys := range l.Keys {
		before = append(before, len(keys))
	}
	search()
	l.trim()
	for length := 1; length < len(l.Keys); length++ {
		for sent := 0; anyTask(p, p.Rank() > 0 && sent < len(l.Keys[length])); {
			out, keys := make([][]graph.Key, p.Size()), l.Keys[length]
			if p.Rank() > 0 {
				out[0] = slices.Clone(keys[sent:min(len(keys), sent+(1+round/length)*length)])
				sent += len(out[0])
			}
			for cycle := range slices.Chunk(slices.Concat(bsp.HandOver(p, out)...), length) {
				l.add(cycle)
			}
		}
		if keys := l.Keys[length]; p.Rank() > 0 {
			l.Keys[length] = keys[:0]
		} else {
			sort.Sort(keyTuples{keys[min(before[length], len(keys)):], length})
		}
	}
	l.trim()
}

// rows turns each cycle to start at its least key, towards the lesser neighbour if it may, and sorts them so.
// It is collective.
func (l *cycleList) rows() (r FoundCycles) {
	l.trim()
	if r.Cut = l.held == l.keep; r.Cut {
		l.keep--
		l.trim()
	}
	r.Cut, r.Total = anyTask(l.g.Peer(), r.Cut), bsp.Broadcast(l.g.Peer(), 0, int64(l.held))
	size := 0
	for _, keys := range l.Keys {
		size += len(keys)
	}
	r.Cycle, r.Step = graph.Large[int64](l.g, size)[:0], graph.Large[int32](l.g, size)[:0]
	r.ID, r.Next = graph.Large[graph.Key](l.g, size)[:0], graph.Large[graph.Key](l.g, size)[:0]
	number := int64(0)
	for length := 1; length < len(l.Keys); length++ {
		keys := l.Keys[length]
		for cycle := range slices.Chunk(keys, length) {
			least := slices.Index(cycle, slices.Min(cycle))
			slices.Reverse(cycle[:least])
			slices.Reverse(cycle[least:])
			slices.Reverse(cycle)
			if !l.g.Directed() && length > 2 && cycle[1] > cycle[length-1] {
				slices.Reverse(cycle[1:])
			}
		}
		sort.Sort(keyTuples{keys, length})
		for cycle := range slices.Chunk(keys, length) {
			for step, key := range cycle {
				r.Cycle, r.Step = append(r.Cycle, number), append(r.Step, int32(step))
				r.ID, r.Next = append(r.ID, key), append(r.Next, cycle[(step+1)%length])
			}
			number++
		}
		graph.Release(l.g, keys)
	}
	return r
}

// keyTuples sorts runs of a fixed number of keys in place.
type keyTuples struct {
	keys  []graph.Key
	width int
}

func (t keyTuples) at(i int) []graph.Key { return t.keys[i*t.width : (i+1)*t.width] }
func (t keyTuples) Len() int             { return len(t.keys) / t.width }
func (t keyTuples) Less(i, j int) bool   { return slices.Compare(t.at(i), t.at(j)) < 0 }

func (t keyTuples) Swap(i, j int) {
	a, b := t.at(i), t.at(j)
	for k := range a {
		a[k], b[k] = b[k], a[k]
	}
}
