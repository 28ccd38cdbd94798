package algo

// The list of cycles, up to a limit.
//
// The lengths are searched in turn, until the list is full. Cycles of one length are in order of their keys from the root on,
// which no task count changes, and a task keeps the first of those that it finds. Once it has enough, the last is a bar
// that ends every path past it, in any task. So a short list is quick even where the cycles are too many to count.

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
	// length is that of the cycles being searched, and room is how many of them may be kept.
	length, room int
	bar          atomic.Pointer[[]graph.Key]

	mu sync.Mutex
	// byLength has the cycles one after another. Between supersteps the first task has them all.
	byLength [][]graph.Key
}

// excludes reports whether no cycle that begins with a path would be kept.
func (l *cycleList) excludes(path ...graph.Key) bool {
	bar := l.bar.Load()
	return bar != nil && slices.Compare(path, (*bar)[:len(path)]) > 0
}

// lowerBar makes a cycle the bar, unless it is empty or past the bar.
func (l *cycleList) lowerBar(cycle []graph.Key) {
	if len(cycle) > 0 && !l.excludes(cycle...) {
		l.bar.Store(&cycle)
	}
}

// shareBar gives every task the lowest bar that any has. It is collective.
func (l *cycleList) shareBar() {
	var own []graph.Key
	if bar := l.bar.Load(); bar != nil {
		own = *bar
	}
	for _, bar := range bsp.AllGather(l.g.Peer(), own) {
		l.lowerBar(bar)
	}
}

// add may be called on any core.
func (l *cycleList) add(cycle []graph.Key) {
	if len(cycle) < l.length || l.excludes(cycle...) {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byLength[l.length] = graph.Append(l.g, l.byLength[l.length], cycle...); len(l.byLength[l.length]) >= 2*l.room*l.length {
		l.trim()
	}
}

// trim drops the cycles that there is no room for. If there are enough, it lowers the bar to the last.
func (l *cycleList) trim() (full bool) {
	keys, size := l.byLength[l.length], l.room*l.length
	if full = len(keys) >= size; full {
		sort.Sort(keyTuples{keys, l.length})
		l.byLength[l.length] = keys[:size]
		l.lowerBar(slices.Clone(keys[size-l.length : size]))
	}
	return full
}

// shorterThan returns the number of cycles in the list below some length. It is collective.
func (l *cycleList) shorterThan(length int) (n int) {
	for shorter := 1; shorter < length; shorter++ {
		n += len(l.byLength[shorter]) / shorter
	}
	return bsp.Broadcast(l.g.Peer(), 0, n)
}

// collect calls search, and moves the cycles of some length that it adds to the first task, in an order that does not
// depend on timing. It reports whether the list is full, and is collective.
func (l *cycleList) collect(length, round int, search func()) (full bool) {
	p, before := l.g.Peer(), len(l.byLength[length])
	l.length, l.room = length, l.keep-l.shorterThan(length)
	l.trim()
	l.shareBar()
	search()
	var unsent []graph.Key
	if p.Rank() > 0 {
		l.trim()
		unsent, l.byLength[length] = l.byLength[length], nil
		defer graph.Release(l.g, unsent)
	}
	for anyTask(p, len(unsent) > 0) {
		out, n := make([][]graph.Key, p.Size()), min(len(unsent), (1+round/length)*length)
		out[0], unsent = slices.Clone(unsent[:n]), unsent[n:]
		for cycle := range slices.Chunk(slices.Concat(bsp.HandOver(p, out)...), length) {
			l.add(cycle)
		}
	}
	if full = l.trim(); !full {
		sort.Sort(keyTuples{l.byLength[length][before:], length})
	}
	return anyTask(p, full)
}

// rows turns each cycle to start at its least key, towards the lesser neighbour if it may, and sorts them so.
// It is collective.
func (l *cycleList) rows() (r FoundCycles) {
	found := l.shorterThan(len(l.byLength))
	r.Total, r.Cut = int64(min(found, l.keep-1)), found == l.keep
	size := 0
	for _, keys := range l.byLength {
		size += len(keys)
	}
	r.Cycle, r.Step = graph.Large[int64](l.g, size)[:0], graph.Large[int32](l.g, size)[:0]
	r.ID, r.Next = graph.Large[graph.Key](l.g, size)[:0], graph.Large[graph.Key](l.g, size)[:0]
	number := int64(0)
	for length := 1; length < len(l.byLength); length++ {
		keys := l.byLength[length]
		keys = keys[:min(len(keys), int(r.Total-number)*length)]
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
