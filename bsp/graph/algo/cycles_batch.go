package algo

// The rounds in which the searches for cycles work, and the messages between them.

import (
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// A cycleBatch takes some searches through their phases together. Every task has its part of each. On the only task
// a batch has one search and needs no collective, so that each core can have its own.
type cycleBatch struct {
	*cycleFinder
	shared   bool
	searches []*cycleSearch
	couriers []*courier    // for each core
	out      [][]graph.Key // the messages of a round, by task
	// held is the most edges and vertices that any task has kept for these searches.
	held int
	// pace stands in for round while several tasks follow paths for a list.
	pace int
}

// A courier holds one core's messages of a round, and counts its work. A message is the number of its search, the
// number of its words, and those.
type courier struct {
	out  [][]graph.Key // by task
	room int
	_    [64]byte // Another core's room must not share a cache line.
}

func newCycleBatch(f *cycleFinder, cores int) *cycleBatch {
	b := &cycleBatch{cycleFinder: f, shared: f.g.Peer().Size() > 1, out: make([][]graph.Key, f.g.Peer().Size()), pace: min(f.round, 1<<10)}
	for range cores {
		b.couriers = append(b.couriers, &courier{out: make([][]graph.Key, f.g.Peer().Size())})
	}
	return b
}

// send addresses some words to the part of a search at the owner of a vertex.
func (s *cycleSearch) send(to graph.Key, words ...graph.Key) {
	list := &s.courier.out[s.g.Owner(to)]
	*list = append(append(*list, s.number, graph.Key(len(words))), words...)
	s.courier.room -= 2 + len(words)
}

// search finds the cycles of the roots of some heights. It returns false, having found none, if they need too much memory
// together. It is collective.
func (b *cycleBatch) search(roots []uint64) bool {
	if wanted, _ := b.agree(slices.ContainsFunc(roots, func(root uint64) bool { return !b.excludes(root) }), 0); !wanted {
		return true
	}
	b.searches, b.held = slices.Grow(b.searches[:0], len(roots))[:len(roots)], 0
	for i, root := range roots {
		if b.searches[i] == nil {
			b.searches[i] = &cycleSearch{cycleFinder: b.cycleFinder, number: graph.Key(i)}
		}
		b.searches[i].start(root)
	}
	defer b.forgetLarge()
	for hop := 1; hop <= b.length/2+b.length; hop++ {
		if !b.spread(hop) {
			return false
		}
	}
	b.followPaths()
	if b.list == nil {
		b.runRound(b.round, (*cycleSearch).sendCounts, (*cycleSearch).receiveCount)
	}
	return true
}

// forgetLarge keeps small searches to be used again. Large ones would add up, each having been so at another time.
func (b *cycleBatch) forgetLarge() {
	for i, s := range b.searches {
		if b.shared && cap(s.edges)+cap(s.nodes)+cap(s.waiting)/8 > 256 {
			graph.Release(b.g, s.edges)
			graph.Release(b.g, s.targets)
			b.searches[i] = nil
		}
	}
}

// runRound lets each search work while its core has room, and then hands over the messages. It is collective,
// and another collective must come before the next round, which uses the same lists.
func (b *cycleBatch) runRound(room int, work func(*cycleSearch), receive func(s *cycleSearch, words []graph.Key)) {
	for _, c := range b.couriers {
		c.room = room
	}
	if !b.shared {
		b.searches[0].courier = b.couriers[0]
		work(b.searches[0])
		return
	}
	const piece = 16
	pieces, cores := (len(b.searches)+piece-1)/piece, len(b.couriers)
	pieces = max(pieces, min(cores, len(b.searches)))
	b.g.Parallel(pieces, func(core, i int) {
		for _, s := range b.searches[i*len(b.searches)/pieces : (i+1)*len(b.searches)/pieces] {
			s.courier = b.couriers[core]
			work(s)
		}
	})
	for task := range b.out {
		b.out[task] = b.out[task][:0]
		for _, c := range b.couriers {
			b.out[task], c.out[task] = append(b.out[task], c.out[task]...), c.out[task][:0]
		}
	}
	in := bsp.AllToAll(b.g.Peer(), b.out)
	b.g.Parallel(cores, func(_, i int) {
		from, to := graph.Key(i*len(b.searches)/cores), graph.Key((i+1)*len(b.searches)/cores)
		for _, list := range in {
			for ; len(list) > 0; list = list[2+list[1]:] {
				if from <= list[0] && list[0] < to {
					receive(b.searches[list[0]], list[2:2+list[1]])
				}
			}
		}
	})
}

// agree returns whether any task has more to do, and the greatest of their figures. It is collective.
func (b *cycleBatch) agree(more bool, figure int) (anyMore bool, greatest int) {
	if !b.shared {
		return more && b.g.Peer().Context().Err() == nil, figure
	}
	type vote struct {
		More   bool
		Figure int
	}
	all := bsp.AllReduce(b.g.Peer(), vote{more, figure}, func(a, b vote) vote { return vote{a.More || b.More, max(a.Figure, b.Figure)} })
	return all.More, all.Figure
}
