package vertex

import (
	"sync"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// Totals combine what [Vertex.Send] sends to the vertices that a task owns or mirrors, while the superstep is still
// running. So those messages take no memory to speak of, and only one for each receiver goes to another task.
//
// Such a message is a term of its receiver's total. The receivers are dealt out to lanes. A core lists its terms by lane,
// until some core has a round's worth. Then each lane is combined by one core, in the order of the pieces. That needs no
// atomic instruction, and each total gets its terms in the order of their senders, wherever the rounds end.
type totals[M any] struct {
	adder adder[M]
	// A receiver's slot is the rank of its key in slots.
	// The first call makes the arrays, which a program that never calls Send does not need.
	slots   func() data.RankedSet
	values  []M // by slot
	reached data.Bitmap[uint32]
	firsts  [lanes][]receiver // those in reached
}

const (
	lanes = 32
	// laneWidth is the number of slots in a row that have one lane. No two lanes share a cache line of reached.
	laneWidth = 2048
	// roundBytes is what a core lists in a round. Less would stay in a nearer cache, but the cores would wait more.
	roundBytes = 4 << 20
)

type receiver struct {
	slot uint32
	key  Key
}

type term[M any] struct {
	receiver
	message M
}

func newTotals[M any](r *directory, adder adder[M]) *totals[M] {
	t := &totals[M]{adder: adder}
	t.slots = sync.OnceValue(func() data.RankedSet {
		known := int(r.g.Known())
		t.values, t.reached = raw.Array[M](known), data.NewBitmap[uint32](known)
		return knownKeys(r.g, r.key)
	})
	return t
}

// An adder is the loop that every term goes through. It combines terms into their slots' values until it meets a slot
// that is not yet reached, and returns the rest.
type adder[M any] func(values []M, reached data.Bitmap[uint32], terms []term[M]) []term[M]

// termsAhead is the number of terms whose values are fetched together.
const termsAhead = 64

// prefetch starts to load the values for the first terms, and the terms that follow those. It saves two fifths of the time
// of adding: a processor takes those cache misses one by one, since any two terms may be for one slot.
func (t *totals[M]) prefetch(terms []term[M], slots *[termsAhead]uint32) {
	n := min(len(terms), len(slots))
	raw.Prefetch(terms[n:min(len(terms), 2*n)])
	for i := range n {
		slots[i] = terms[i].slot
	}
	raw.PrefetchAt(t.values, slots[:n])
}

func (t *totals[M]) add(lane int, rest []term[M]) {
	var slots [termsAhead]uint32
	firsts := t.firsts[lane]
	for t.prefetch(rest, &slots); len(rest) > 0; {
		terms := rest[:min(len(rest), termsAhead)]
		rest = rest[len(terms):]
		t.prefetch(rest, &slots)
		for terms = t.adder(t.values, t.reached, terms); len(terms) > 0; terms = t.adder(t.values, t.reached, terms[1:]) {
			x := &terms[0]
			t.reached.Add(x.slot)
			t.values[x.slot], firsts = x.message, append(firsts, x.receiver)
		}
	}
	t.firsts[lane] = firsts
}

// addRound combines the terms of a round's pieces, and empties the cores' lists.
func (j *Job[V, M]) addRound(pieces []piece[V, M]) {
	count := 0
	for _, v := range j.cursors {
		count += v.listed()
	}
	if count == 0 {
		return
	}
	j.directory.g.Peer().Activity(0, int64(count))
	j.share(count, lanes, func(_, lane int) {
		for i := range pieces {
			if p := &pieces[i]; p.spans[lane].From < p.spans[lane].To {
				j.totals.add(lane, j.cursors[p.core].terms[lane][p.spans[lane].From:p.spans[lane].To])
			}
		}
	})
	for _, v := range j.cursors {
		for lane := range v.terms {
			v.terms[lane] = v.terms[lane][:0:0]
		}
	}
}

// list appends a term, and readies the room for some more. Another core may have read that room last, and one clear
// takes its cache lines back much sooner than a store for each term does.
func (v *Vertex[V, M]) list(x term[M]) {
	lane := x.slot / laneWidth % lanes
	n, more := len(v.terms[lane]), 1+4096/raw.Size[term[M]]()
	if n == cap(v.terms[lane]) {
		all := &v.termSpace[lane]
		if n+more > cap(*all) {
			*all = graph.Append(v.job.directory.g, (*all)[:n], make([]term[M], more)...)
		}
		v.terms[lane] = (*all)[: n : n+more]
		clear((*all)[n : n+more])
	}
	v.terms[lane] = append(v.terms[lane], x)
}

// listed returns the number of terms that a core has listed in this round.
func (v *Vertex[V, M]) listed() (count int) {
	for lane := range v.terms {
		count += len(v.terms[lane])
	}
	return count
}

// packTotals puts each total into an envelope, and starts afresh.
func (j *Job[V, M]) packTotals() {
	t, w, count := j.totals, &j.outbox.packer, 0
	var rooms [lanes][][]envelope[M]
	for lane := range rooms {
		for left := len(t.firsts[lane]); left > 0; {
			room := w.extend(&j.outbox.pool, left)
			rooms[lane], left, count = append(rooms[lane], room), left-len(room), count+len(room)
		}
	}
	w.seal()
	if count == 0 {
		return
	}
	j.share(count, lanes, func(_, lane int) {
		firsts := t.firsts[lane]
		t.firsts[lane] = firsts[:0]
		for _, room := range rooms[lane] {
			for i, first := range firsts[:len(room)] {
				room[i] = envelope[M]{To: first.key, Message: t.values[first.slot]}
				t.reached.Remove(first.slot)
			}
			firsts = firsts[len(room):]
		}
	})
}
