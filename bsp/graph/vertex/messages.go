package vertex

import (
	"cmp"
	"iter"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/load"
	"github.com/lockstep-bsp/lockstep/bsp/internal/memory"
)

// A send is a call to send that no fanout takes. It becomes an envelope for each receiver.
type send[M any] struct {
	from    graph.Vertex
	to      ref
	message M
}

type envelope[M any] struct {
	From, To Key
	Message  M
}

// leastShare is the number of envelopes that are worth waking another core for.
const leastShare = 1 << 12

// A bundle is the sends of one vertex.
type bundle[V, M any] struct {
	from  Key
	sends []send[M]
	piece *piece[V, M]
}

// exchangeMessages returns the envelopes for this task, in order of their senders' keys unless there is a
// combiner. They are good until the next collective, which this is too.
func (j *Job[V, M]) exchangeMessages() []envelope[M] {
	p := j.directory.g.Peer()
	bundles := j.bundles()
	j.directory.locate(j.farReceivers(bundles))
	j.fillOutbox(bundles)
	lists := j.transfer.allToAll(p, j.outbox)
	if len(lists) == 1 {
		return lists[0]
	}
	size := 0
	for _, list := range lists {
		size += len(list)
	}
	if j.arrived = memory.Resize(load.Budget(p), j.arrived, size); j.inbox.combine == nil {
		merge(j.arrived, slices.Clone(lists))
		return j.arrived
	}
	rest := j.arrived
	for _, list := range lists {
		rest = rest[copy(rest, list):]
	}
	return j.arrived
}

// bundles sorts the senders rather than the envelopes, of which there are many more.
func (j *Job[V, M]) bundles() (bundles []bundle[V, M]) {
	for i := range j.pieces {
		for sends := j.pieces[i].sends; len(sends) > 0; {
			n := 1
			for n < len(sends) && sends[n].from == sends[0].from {
				n++
			}
			bundles, sends = append(bundles, bundle[V, M]{j.directory.key(sends[0].from), sends[:n], &j.pieces[i]}), sends[n:]
		}
	}
	if j.inbox.combine == nil {
		slices.SortFunc(bundles, func(a, b bundle[V, M]) int { return cmp.Compare(a.from, b.from) })
	}
	return bundles
}

// farReceivers yields the receivers that may be no loaded neighbour of their sender.
func (j *Job[V, M]) farReceivers(bundles []bundle[V, M]) iter.Seq[Key] {
	return func(yield func(Key) bool) {
		var row []edge
		more := true
		for _, b := range bundles {
			from := b.sends[0].from
			direct := slices.ContainsFunc(b.sends, func(p send[M]) bool { return p.to < alongEdges || p.to >= firstIDUse })
			if direct || j.edges.edits[outward].has(from) || j.edges.edits[inward].has(from) {
				row = j.unbundle(b, row, func(to Key, _ M) { more = more && yield(to) })
			}
		}
	}
}

// fillOutbox goes over shares of the bundles twice: to count each share's envelopes for each task, and then
// to write them in their places.
func (j *Job[V, M]) fillOutbox(bundles []bundle[V, M]) {
	r, tasks := j.directory, j.directory.g.Peer().Size()
	next := make([][]int, min(16*r.g.Cores(), 1+len(bundles)/64))
	inShares := func(write bool) {
		r.g.Parallel(len(next), func(_, i int) {
			counts, row := extend(slices.Clone(next[i]), tasks), []edge(nil)
			for _, b := range bundles[i*len(bundles)/len(next) : (i+1)*len(bundles)/len(next)] {
				row = j.unbundle(b, row, func(to Key, message M) {
					task := r.owner(to)
					if write {
						j.outbox[task][counts[task]] = envelope[M]{b.from, to, message}
					}
					counts[task]++
				})
			}
			next[i] = counts
		})
	}
	inShares(false)
	j.outbox = extend(j.outbox, tasks)
	for task, list := range j.outbox {
		size := 0
		for _, counts := range next {
			counts[task], size = size, size+counts[task]
		}
		j.outbox[task] = memory.Resize(load.Budget(r.g.Peer()), list, size)
		r.g.Peer().Activity(0, int64(size))
	}
	inShares(true)
}

// unbundle calls send for each receiver of a bundle's messages. Row is scratch space, which it returns.
func (j *Job[V, M]) unbundle(b bundle[V, M], row []edge, send func(Key, M)) []edge {
	for _, s := range b.sends {
		if s.to < alongEdges || s.to >= firstIDUse {
			send(b.piece.key(s.to), s.message)
			continue
		}
		row = j.edges.appendRow(row[:0], s.from, direction(s.to-alongEdges))
		for _, e := range row {
			if weigh := j.inbox.weigh; weigh != nil {
				send(e.Other, weigh(s.message, e.Weight))
			} else {
				send(e.Other, s.message)
			}
		}
	}
	return row
}

// merge fills all from lists that are each in order of sender, and uses them up. No sender is in two of them, and
// tasks mostly own ranges of keys, so it takes long runs from one list.
func merge[M any](all []envelope[M], lists [][]envelope[M]) {
	for len(all) > 0 {
		least, next := -1, NoKey
		for i, list := range lists {
			switch {
			case len(list) == 0:
			case least < 0:
				least = i
			case list[0].From < lists[least][0].From:
				least, next = i, lists[least][0].From
			default:
				next = min(next, list[0].From)
			}
		}
		n, _ := slices.BinarySearchFunc(lists[least], next, func(e envelope[M], k Key) int { return cmp.Compare(e.From, k) })
		all, lists[least] = all[copy(all, lists[least][:n]):], lists[least][n:]
	}
}
