package algo

import (
	"slices"
	"sync/atomic"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// The moves of the Louvain and Leiden methods. If all vertices moved at once, neighbours would swap places for ever,
// and if they moved one by one, nothing could be shared out. So a sweep deals them into batches by lot.
// Those of a batch choose at once, from what all tasks knew before it, and then the tasks exchange the
// moves. On a small level each vertex is a batch. Lots and ties go by keys, so neither the cores nor the
// tasks have a say in any choice.
//
// After the first sweep only those vertices have a turn that were woken: a neighbour has moved since their last,
// and not into their community.

// A division puts the vertices of a level in groups.
type division struct {
	*level
	*ledger
	// label and slot have the group of each known vertex.
	label []graph.Key
	slot  []slot
	// turn has each known vertex's batch in this sweep, from 1, or 0 for none. The bit woken asks for a turn in the next.
	turn []uint32
	// now is the batch whose turn it is, and salt decides this sweep's lots.
	now  uint32
	salt uint64
}

const woken = 1 << 31

// More batches have fewer clashes, but each costs three exchanges. So a sweep has one for so many vertices and edges.
const (
	batchWork                  = 1 << 13
	fewestBatches, mostBatches = 4, 32
)

// A move takes an owned vertex to another group.
type move struct {
	v  graph.Vertex
	to slot
	// inside is its share of the batch's change to the weight inside groups, in which an edge counts at both its ends.
	inside float64
}

// divide starts with all vertices woken. Own gives what an owned vertex brings to its group. It is collective.
func (l *level) divide(label []graph.Key, own func(graph.Vertex) balance) *division {
	graph.Mirror(l.Graph, label)
	s, of := newSlots(l.Graph, label)
	d := &division{level: l, ledger: newLedger(s), label: label, slot: of, turn: graph.Fill(l.Graph, uint32(woken))}
	for v := range l.Owned() {
		d.post(of[v], own(v))
	}
	d.settle()
	return d
}

// A rule says how vertices move.
type rule struct {
	// choose returns the group that v should be in. It is called on all cores.
	choose func(v graph.Vertex, t *ties) slot
	// brings returns what a move adds to the group that it joins.
	brings func(m move) balance
	// wakes is set if a move wakes the neighbours that it leaves outside.
	wakes bool
}

// sweep gives a turn to each vertex that was woken. It returns this task's part of the change to the weight inside
// groups, and the share of the level that had a turn. It is collective.
func (d *division) sweep(r rule, salt uint64) (inside, share float64) {
	d.salt = salt
	order, start, share := d.deal()
	var (
		batch, moved, mirrors []graph.Vertex
		moves                 []move
	)
	choose := func(core, piece int) {
		first, t := piece*pieceSize, d.ties[core]
		some := batch[first:min(len(batch), first+pieceSize)]
		d.fetch(some, t)
		for _, v := range some {
			t.fetched += d.balance[d.slot[v]].Volume
		}
		for i, v := range some {
			moves[first+i] = move{v: v, to: r.choose(v, t)}
		}
	}
	weigh := func(_, piece int) {
		for i := piece * pieceSize; i < min(len(moves), (piece+1)*pieceSize); i++ {
			d.weigh(&moves[i], r.wakes)
		}
	}
	for b := range len(start) - 1 {
		d.now, batch = uint32(b+1), order[start[b]:start[b+1]]
		moves, moved = slices.Grow(moves[:0], len(batch))[:len(batch)], moved[:0]
		d.Parallel((len(batch)+pieceSize-1)/pieceSize, choose)
		moves = slices.DeleteFunc(moves, func(m move) bool { return m.to == d.slot[m.v] })
		for _, m := range moves {
			moved, d.label[m.v] = append(moved, m.v), d.name[m.to]
		}
		if d.Peer().Size() > 1 {
			mirrors = graph.MirrorSome(d.Graph, d.label, moved)
		}
		d.Parallel((len(moves)+pieceSize-1)/pieceSize, weigh)
		for _, m := range moves {
			d.post(d.slot[m.v], balance{Volume: -d.degree[m.v]})
			d.post(m.to, r.brings(m))
			d.slot[m.v], inside = m.to, inside+m.inside
		}
		for _, u := range mirrors {
			d.slot[u] = d.find(d.label[u])
		}
		d.settle()
	}
	d.Peer().Activity(int64(len(order)), 0)
	return inside, share
}

// deal gives out the turns. Batch i is order[start[i]:start[i+1]]. It is collective.
func (d *division) deal() (order []graph.Vertex, start []uint32, share float64) {
	graph.Fold(d.Graph, d.turn, func(own, mirror uint32) uint32 { return own | mirror })
	work, batches := 0, 0
	for v := range d.Owned() {
		if d.turn[v] >= woken {
			order, work = append(order, v), work+1+d.Out.Degree(v)
		}
	}
	clear(d.turn)
	if work = bsp.AllReduce(d.Peer(), work, bsp.Sum); d.small {
		batches = len(order)
		order, _ = sortInto(int(d.Owned()), order, func(v graph.Vertex) int { return int(d.Key(v)) })
		for i, v := range order { // the shuffle of Fisher and Yates
			other := order[scramble(graph.Key(i), d.salt)%uint64(i+1)]
			d.turn[v] = uint32(i + 1)
			d.turn[v], d.turn[other] = d.turn[other], d.turn[v]
		}
	} else if work > 0 {
		batches = min(max(work/batchWork, fewestBatches), mostBatches)
		for _, v := range order {
			d.turn[v] = 1 + uint32(scramble(d.Key(v), d.salt)>>32*uint64(batches)>>32)
		}
		graph.Mirror(d.Graph, d.turn)
	}
	order, start = sortInto(batches, order, func(v graph.Vertex) int { return int(d.turn[v] - 1) })
	return order, start, float64(work) / float64(d.size()+d.Edges())
}

// weigh finds what a move changes, and may wake the neighbours that it leaves outside. The labels are those after
// the batch, and the slots still those before it.
func (d *division) weigh(m *move, wakes bool) {
	group, turn, now := d.slot, d.turn, d.now
	from, to, weights, inside := group[m.v], m.to, d.Out.Weights(m.v), 0.0
	for i, u := range d.Out.Of(m.v) {
		at, t := group[u], atomic.LoadUint32(&turn[u])
		joins, leaves := oneIf(at == to), oneIf(at == from)
		change := 2 * (joins - leaves)
		if t&^woken == now && d.label[u] != d.name[at] { // it has moved too, and counts its own end
			joins = oneIf(d.label[u] == d.name[to])
			change = joins - leaves
		}
		inside += float64(float64(change) * weightAt(weights, i))
		if wakes && oneIf(t <= now)&^joins == 1 {
			atomic.StoreUint32(&turn[u], t|woken)
		}
	}
	m.inside = inside
}

// A choice is the best group that a vertex has seen so far.
type choice struct {
	at   slot
	gain float64
}

// offer takes a group if it is better, or as good and draws the lower lot.
func (d *division) offer(best *choice, at slot, gain float64) {
	if gain > best.gain || gain == best.gain && d.drawsLower(at, best.at) {
		*best = choice{at, gain}
	}
}

func (d *division) drawsLower(a, b slot) bool {
	return scramble(d.name[a], d.salt) < scramble(d.name[b], d.salt)
}

// improve moves vertices between the communities that label gives them, for as long as that pays. It is collective.
func (l *level) improve(label []graph.Key, salt uint64) *division {
	d := l.divide(label, func(v graph.Vertex) balance { return balance{Volume: l.degree[v]} })
	r := rule{d.bestCommunity, func(m move) balance { return balance{Volume: l.degree[m.v]} }, true}
	for sweep, expected := graph.Key(0), d.expected(); ; sweep++ {
		inside, share := d.sweep(r, scramble(sweep, salt))
		before := expected
		expected = d.expected()
		// A sweep must gain in proportion to its cost, since the levels above make up for most of what is left.
		worthwhile := 3e-4 * (share + 0.02)
		if gain := bsp.AllReduce(l.Peer(), inside/l.volume+before-expected, bsp.Sum); !(gain > worthwhile) {
			return d
		}
	}
}

// expected returns the share of the weight that chance would put inside the communities whose namesakes this task owns.
func (d *division) expected() (sum float64) {
	for _, t := range d.balance[:d.Owned()] {
		share := t.Volume / d.volume
		sum += float64(share * share)
	}
	return float64(d.resolution * sum)
}

// bestCommunity returns the community in which v adds most to modularity. It stays unless another is better.
func (d *division) bestCommunity(v graph.Vertex, t *ties) slot {
	t.reset(d.Out.Degree(v))
	addTies(t, d.Out, v, d.slot, sieve{})
	// The conversions forbid a fused multiply-add, which would round differently on arm64.
	own, pull := d.slot[v], d.resolution*(d.degree[v]/d.volume)
	stay := -d.loop(v) - float64(pull*(d.balance[own].Volume-d.degree[v]))
	best := choice{at: own}
	for at, weight := range t.drain {
		if slot(at) == own {
			stay += weight
		} else if weight >= best.gain { // otherwise its volume need not be fetched
			d.offer(&best, slot(at), weight-float64(pull*d.balance[at].Volume))
		}
	}
	switch {
	case best.gain <= stay+float64(roundingGain*d.degree[v]):
		return own
	case best.gain > 0:
		return best.at
	case d.balance[v].Volume <= float64(roundingGain*d.volume): // It is best off alone, and the community of its name is empty.
		return slot(v)
	}
	return own
}
