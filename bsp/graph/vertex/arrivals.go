package vertex

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/radix"
	"github.com/lockstep-bsp/lockstep/bsp/internal/memory"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// Arrivals are the envelopes that have come to a task in a superstep. They are sorted by receiver in two steps, each of
// which writes to few enough places to stay in cache: a block at a time into bins as they come, and in the end a bin at
// a time into the inbox.
//
// A bin is a range of places. A place is a vertex's position in the order of visits, and replaces its key in To.
type arrivals[V, M any] struct {
	*Job[V, M]
	bins    int
	shift   int          // from a place to its bin
	batches [][]batch[M] // by the task that sent them
}

// A batch is some envelopes in order of their bins, with the end of each bin's.
type batch[M any] struct {
	envelopes []envelope[M]
	ends      []int32
}

func (b *batch[M]) bin(i int) []envelope[M] { return b.envelopes[b.ends[i]:b.ends[i+1]] }

const mostBins = 256

// A sorter is one core's scratch space for arrivals.
type sorter[M any] struct {
	woken    []graph.Vertex
	places   []uint32
	byPlace  radix.Sorter[uint32]
	bySender radix.Sorter[uint64]
	order    []uint64
	ordered  [2][]envelope[M]
	_        [cacheLine]byte
}

func (j *Job[V, M]) newArrivals(expected int) *arrivals[V, M] {
	r, budget, binBytes := j.directory, j.outbox.pool.budget, blockBytes
	if budget.Spilled() > 0 { // A disk is best read in long stretches, so a bin is as large as memory allows.
		binBytes = max(binBytes, int(budget.Size)/16/r.g.Cores())
	}
	places, bins := r.size(), min(1+expected*raw.Size[envelope[M]]()/binBytes, mostBins)
	shift := min(bits.Len(uint(max(places-1, 0)/bins)), 31)
	j.sorters = extend(j.sorters, r.g.Cores())
	return &arrivals[V, M]{Job: j, bins: places>>shift + 1, shift: shift, batches: make([][]batch[M], r.g.Peer().Size())}
}

// add copies some lists into batches.
func (a *arrivals[V, M]) add(lists [][]envelope[M], sender func(list int) int) {
	var batches []batch[M]
	var sources [][]envelope[M]
	count := 0
	for i, list := range lists {
		for task := sender(i); len(list) > 0; {
			b := batch[M]{a.outbox.packer.extend(&a.outbox.pool, len(list)), make([]int32, a.bins+1)}
			batches, a.batches[task], sources = append(batches, b), append(a.batches[task], b), append(sources, list[:len(b.envelopes)])
			list, count = list[len(b.envelopes):], count+len(b.envelopes)
		}
	}
	a.share(count, len(batches), func(core, i int) { a.fill(batches[i], sources[i], &a.sorters[core]) })
}

func (a *arrivals[V, M]) fill(b batch[M], from []envelope[M], s *sorter[M]) {
	s.places = slices.Grow(s.places[:0], len(from))
	places, next, shift := s.places[:len(from)], b.ends[1:], a.shift&31
	a.findPlaces(places, from)
	for _, place := range places {
		next[place>>shift]++
	}
	var size int32
	for bin, count := range next {
		next[bin], size = size, size+count
	}
	clear(b.envelopes) // which takes its cache lines sooner than stores all over it do, and halves the time of those
	for i, place := range places {
		at := &next[place>>shift]
		e := from[i]
		e.To = Key(place)
		b.envelopes[*at] = e
		*at++
	}
}

func (a *arrivals[V, M]) findPlaces(places []uint32, envelopes []envelope[M]) {
	r := a.directory
	switch base := r.base; {
	case a.inbox.combine != nil:
		for i := range places {
			places[i] = uint32(r.vertex(envelopes[i].To))
		}
	case r.partitioned != nil || len(r.own) > 0:
		for i := range places {
			places[i] = r.place(r.vertex(envelopes[i].To))
		}
	default:
		for i := range places {
			places[i] = uint32(envelopes[i].To - base)
		}
	}
}

// file puts all the envelopes into the inbox. Those for one vertex are taken in the order of their senders' tasks, and
// then in the order sent, so neither the bins nor the shipments show in a result.
func (a *arrivals[V, M]) file() {
	in, batches, starts := &a.inbox, slices.Concat(a.batches...), make([]int, a.bins+1)
	for _, b := range batches {
		for bin, end := range b.ends {
			starts[bin] += int(end)
		}
	}
	count := starts[a.bins]
	if in.combine == nil {
		in.Messages, in.next = memory.Resize(a.outbox.pool.budget, in.Messages, count), extend(in.next, a.directory.size())
	}
	a.share(count, a.bins, func(core, bin int) {
		lists := func(yield func([]envelope[M]) bool) {
			for i := 0; i < len(batches) && starts[bin] < starts[bin+1]; i++ {
				a.outbox.pool.budget.Pace()
				if i+1 < len(batches) { // Each list is too short for the processor to find in time.
					later := batches[i+1].bin(bin)
					raw.Prefetch(later[:min(len(later), 128)])
				}
				yield(batches[i].bin(bin))
			}
		}
		s := &a.sorters[core]
		if in.combine == nil {
			a.list(lists, starts[bin], s)
			return
		}
		for list := range lists {
			for i := range list {
				if at := graph.Vertex(list[i].To); in.put(at, list[i].Message) {
					s.woken = append(s.woken, at)
				}
			}
		}
	})
	for i := range a.sorters {
		s := &a.sorters[i]
		in.woken, s.woken = append(in.woken, s.woken...), s.woken[:0]
	}
}

// list writes a bin's messages into the inbox from start on, by receiver and then by sender.
func (a *arrivals[V, M]) list(lists iter.Seq[[]envelope[M]], start int, s *sorter[M]) {
	in, inOrder, last := &a.inbox, true, Key(0)
	s.places = s.places[:0]
	for list := range lists {
		inOrder = s.count(list, in.next, &last) && inOrder
	}
	s.byPlace.Sort(s.places, 0, a.shift)
	end := start
	for _, place := range s.places {
		at := a.directory.vertexAt(place)
		s.woken, in.Got[at], in.Spans[at] = append(s.woken, at), true, span{end, end + in.next[place]}
		in.next[place], end = end, end+in.next[place]
	}
	if !inOrder {
		lists = slices.Values([][]envelope[M]{s.sortBySender(a.outbox.pool.budget, lists, end-start)})
	}
	clear(in.Messages[start:end]) // as in fill
	for list := range lists {
		unwrap(in.Messages, list, in.next)
	}
	for _, place := range s.places {
		in.next[place] = 0
	}
}

// count adds up the envelopes for each place, notes the new places, and reports whether the senders ascend from last.
func (s *sorter[M]) count(list []envelope[M], counts []int, last *Key) bool {
	falls, previous := 0, *last
	for i := range list {
		e := &list[i]
		if counts[e.To] == 0 {
			s.places = append(s.places, uint32(e.To))
		}
		counts[e.To]++
		falls, previous = falls|raw.OneIf(e.From < previous), e.From
	}
	*last = previous
	return falls == 0
}

func unwrap[M any](messages []M, list []envelope[M], next []int) {
	for i := range list {
		at := &next[list[i].To]
		place := *at
		*at, messages[place] = place+1, list[i].Message
	}
}

// sortBySender is for tasks that do not own ranges of keys, because of a partitioner or added vertices.
func (s *sorter[M]) sortBySender(budget *memory.Budget, lists iter.Seq[[]envelope[M]], count int) []envelope[M] {
	for i := range s.ordered {
		s.ordered[i] = memory.Resize(budget, s.ordered[i], count)
	}
	s.order, s.bySender.Spare = memory.Resize(budget, s.order, count), memory.Resize(budget, s.bySender.Spare, count)
	all, sorted := s.ordered[0][:0], s.ordered[1]
	for list := range lists {
		all = append(all, list...)
	}
	for i := range all {
		s.order[i] = uint64(all[i].From)<<32 | uint64(i)
	}
	s.bySender.Sort(s.order, 32, 32)
	for i, o := range s.order {
		sorted[i] = all[uint32(o)]
	}
	return sorted
}
