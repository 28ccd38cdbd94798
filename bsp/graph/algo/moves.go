package algo

import (
	"math"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// The moves of the Louvain and Leiden methods. If all vertices moved at once, neighbours would swap places for ever,
// and if they moved one by one, nothing could be shared out. So a sweep deals them into batches by lot.
// Those of a batch choose at once, from what all tasks knew before it, and then the tasks exchange the
// moves. On a small level each vertex is a batch. Lots and ties go by keys, so neither the cores nor the
// tasks have a say in any choice.
//
// Once few move, a vertex has another turn only when enough of its neighbours have gone elsewhere. If one were
// enough, the hubs would always have a turn, and they have most of the edges.

// A division puts the vertices of a level in groups.
type division struct {
	*level
	*ledger
	// label and slot have the group of each known vertex.
	label []graph.Key
	slot  []slot
	// now is the batch whose turn it is, among those of this sweep, and salt decides the sweep's lots.
	now, batches int
	salt         uint64
	// slack is the share of the weight to its own community that a vertex disregards when it chooses.
	slack float64
	// gained is about what the moves have added to modularity.
	gained float64
}

// More batches have fewer clashes, but each costs three exchanges. So a sweep has one for so many vertices and edges.
const (
	batchWork                  = 1 << 13
	fewestBatches, mostBatches = 4, 32
)

// A move takes an owned vertex to another group.
type move struct {
	v  graph.Vertex
	to slot
	// inside is the weight of its edges to the group that it joins, less that of those to the one that it leaves.
	// It knows nothing of the other moves of its batch.
	inside float64
}

// divide starts from the groups in label. Own gives what an owned vertex brings to its group. It is collective.
func (l *level) divide(label []graph.Key, own func(graph.Vertex) balance) *division {
	graph.Mirror(l.Graph, label)
	s, of := newSlots(l.Graph, label)
	d := &division{level: l, ledger: newLedger(s), label: label, slot: of}
	for v := range l.Owned() {
		d.post(of[v], own(v))
	}
	d.settle()
	return d
}

// share returns the part of the level's work that some of each task's vertices make up. It is collective.
func (l *level) share(some []graph.Vertex) float64 {
	volume := 0.0
	for _, v := range some {
		volume += l.degree[v]
	}
	all := bsp.AllReduce(l.Peer(), [2]float64{float64(len(some)), volume}, func(a, b [2]float64) [2]float64 {
		return [2]float64{a[0] + b[0], a[1] + b[1]}
	})
	return (all[0] + float64(all[1]/l.volume*float64(2*l.Gauge.Edges))) / l.work()
}

// A rule says how vertices move.
type rule struct {
	// choose returns the move of v, which is to its own group if it stays. It is called on all cores.
	choose func(v graph.Vertex, t *ties) move
	// brings returns what a move adds to the group that it joins.
	brings func(m move) balance
}

// sweep gives a turn to some vertices, which are such a share of the level. It returns those that moved, and the sum of
// their moves' inside. It is collective.
func (d *division) sweep(r rule, due []graph.Vertex, share float64, salt uint64) (moved []graph.Vertex, inside float64) {
	var (
		batch, mirrors []graph.Vertex
		moves          []move
		pieces         int
	)
	choose := func(core, piece int) {
		// The first vertices have the most edges, so the pieces grow.
		i, end := len(batch)*piece*piece/(pieces*pieces), len(batch)*(piece+1)*(piece+1)/(pieces*pieces)
		for v := range d.fetching(batch[i:end]) {
			moves[i], i = r.choose(v, d.ties[core]), i+1
		}
	}
	order, start := d.deal(due, share, salt)
	moved = order[:0] // No more have moved than have had their turn.
	for d.now = range d.batches {
		batch = order[start[d.now]:start[d.now+1]]
		moves, pieces = slices.Grow(moves[:0], len(batch))[:len(batch)], min(len(batch), max(16*len(d.ties), len(batch)>>9))
		d.Parallel(pieces, choose)
		earlier := len(moved)
		for _, m := range moves {
			if from := d.slot[m.v]; from != m.to {
				d.post(from, balance{Volume: -d.degree[m.v]})
				d.post(m.to, r.brings(m))
				d.slot[m.v], d.label[m.v], moved, inside = m.to, d.name[m.to], append(moved, m.v), inside+m.inside
			}
		}
		if d.Peer().Size() > 1 {
			mirrors = graph.MirrorSome(d.Graph, d.label, moved[earlier:])
		}
		for _, u := range mirrors {
			d.slot[u] = d.find(d.label[u])
		}
		d.settle()
	}
	d.Peer().Activity(int64(len(due)), 0)
	return moved, inside
}

// deal gives out the turns. Batch i is order[start[i]:start[i+1]].
func (d *division) deal(due []graph.Vertex, share float64, salt uint64) (order []graph.Vertex, start []uint32) {
	if d.salt = salt; !d.small {
		d.batches = min(max(int(share*d.work()/batchWork), fewestBatches), mostBatches)
		return sortInto(d.batches, due, d.batchOf)
	}
	order, _ = sortInto(int(d.Owned()), due, func(v graph.Vertex) int { return int(d.Key(v)) })
	d.batches, start = len(order), make([]uint32, len(order)+1)
	for i := range order { // the shuffle of Fisher and Yates
		other := scramble(graph.Key(i), salt) % uint64(i+1)
		order[i], order[other], start[i+1] = order[other], order[i], uint32(i+1)
	}
	return order, start
}

// batchOf returns the batch of a known vertex, if it has a turn, on a level that is not small.
func (d *division) batchOf(v graph.Vertex) int {
	return int(scramble(d.Key(v), d.salt) >> 32 * uint64(d.batches) >> 32)
}

// best returns the index of the tie that gains most, and its gain, or -1 and 0 if none gains. Pull is the weight that
// chance would give to each unit of a group's volume. Of equal gains the one that draws the lower lot is the best.
func (d *division) best(found []tie, pull float64) (best int, gain float64) {
	// Positive floats compare as their bits do. That needs no branch, so the waits for the volumes overlap.
	// The conversion forbids a fused multiply-add, which would round differently on arm64.
	balance, most := d.balance, int64(1)
	bitsOf := func(t tie) int64 { return int64(math.Float64bits(t.weight - float64(pull*balance[t.group()].Volume))) }
	for _, t := range found {
		most = max(most, bitsOf(t))
	}
	best = -1
	for i, t := range found {
		if bitsOf(t) == most && (best < 0 || d.lot(t) < d.lot(found[best])) {
			best, gain = i, math.Float64frombits(uint64(most))
		}
	}
	return best, gain
}

func (d *division) lot(t tie) uint64 { return scramble(d.name[t.group()], d.salt) }

// improve moves vertices between the communities that label gives them, for as long as that pays. Only the first
// sweep has the slack. It is collective.
func (l *level) improve(label []graph.Key, slack float64, salt uint64) *division {
	// Moves that clash gain less than they seem to, so the gains alone might never end the sweeps.
	const mostSweeps = 100
	d := l.divide(label, func(v graph.Vertex) balance { return balance{Volume: l.degree[v]} })
	r := rule{d.bestCommunity, func(m move) balance { return balance{Volume: l.degree[m.v]} }}
	all, stirred := allOwned(l.Graph), graph.Fill(l.Graph, 0.0)
	due, share, expected := all, 1.0, d.expected()
	for sweep := range graph.Key(mostSweeps) {
		d.slack, slack = slack, 0
		moved, inside := d.sweep(r, due, share, scramble(sweep, salt))
		before := expected
		expected = d.expected()
		// A sweep must gain in proportion to its cost, since the levels above make up for most of what is left.
		gain, worthwhile := bsp.AllReduce(l.Peer(), 2*inside/l.volume+before-expected, bsp.Sum), 3e-4*(share+0.02)
		if d.gained += gain; !(gain > worthwhile) {
			break
		}
		if due = all; l.share(moved) < 0.1 { // Otherwise nearly all would be woken.
			due = d.wake(moved, stirred)
		} else {
			clear(stirred)
		}
		share = l.share(due)
	}
	return d
}

// wake returns the vertices that are due after some have moved. Stirred has the weight of each one's edges to those
// that have gone to other groups than its own, since it was last woken. It is collective.
func (d *division) wake(moved []graph.Vertex, stirred []float64) []graph.Vertex {
	for some := range slices.Chunk(moved, 1<<8) {
		d.Parallel(1, func(_, _ int) { // on one core, since the cores would fight over the hubs
			for v := range d.fetching(some) {
				row, weights := d.row(v)
				stir(stirred, row, weights, d.slot, d.slot[v])
			}
		})
	}
	graph.Fold(d.Graph, stirred, bsp.Sum)
	clear(stirred[d.Owned():])
	if d.slack > 0 {
		for _, v := range moved { // It may have moved at a loss.
			stirred[v] = math.Inf(1)
		}
	}
	hub := 128 * (d.volume / float64(2*d.Gauge.Edges)) // the weight of so many edges
	return d.Select(func(v graph.Vertex) bool {
		outward, enough := d.degree[v]-2*d.loop(v), 1.0/24
		if d.small { // Its turns cost little.
			enough = 0
		} else if outward > hub { // The changes among so many neighbours mostly cancel out.
			enough = 1.0 / 8
		}
		woken := stirred[v] > enough*outward
		if woken {
			stirred[v] = 0
		}
		return woken
	})
}

// stir adds the weights of a row to its vertices that are outside a group. Inlined, its loop runs out of registers.
//
//go:noinline
func stir(stirred []float64, row []graph.Vertex, weights []float64, group []slot, own slot) {
	for i, u := range row {
		stirred[u] += math.Float64frombits(math.Float64bits(weightAt(weights, i)) & -uint64(oneIf(group[u] != own)))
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

// bestCommunity moves v to the community in which it adds most to modularity. It stays unless another is better.
func (d *division) bestCommunity(v graph.Vertex, t *ties) move {
	// What is read before the edges is waited for together with them.
	own, pull, loop := d.slot[v], d.resolution*(d.degree[v]/d.volume), d.loopInRow(v)
	others := d.balance[own].Volume - d.degree[v]
	row, weights := d.row(v)
	t.reset(min(len(row), len(d.balance)))
	t.add(row, weights, d.slot, nil, 0)
	held := float64((1 - d.slack) * (t.take(own) - loop))
	stay := held - float64(pull*others) + float64(roundingGain*d.degree[v])
	found := t.drain(max(stay, 0)) // The volumes of the others need not be fetched.
	switch best, gain := d.best(found, pull); {
	case gain <= stay:
	case best >= 0:
		return move{v, found[best].group(), found[best].weight - held}
	case d.balance[v].Volume <= float64(roundingGain*d.volume): // It is best off alone, and the community of its name is empty.
		return move{v, slot(v), -held}
	}
	return move{v: v, to: own}
}
