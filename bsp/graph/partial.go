package graph

import (
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// In a graph with hubs, most mirrors are small vertices whose few edges lead to hubs. When all vertices send to be
// summed, it takes fewer bytes to add those up at their owner, and to send one sum for each hub. So an owner withholds a
// vertex from a task if it has few receivers there, all of higher degree. Its mirror then holds zero, and the rows need no change.
//
// This changes the order of additions. So it goes by tasks and not by workers, which keeps placement out of the result.
const (
	// mostWithheld is the most receivers on one task for which a vertex is withheld. It bounds the extra rows.
	mostWithheld = 8
	// fewMirrors take about half a millisecond on a link of 1 Gbit/s, which is not worth saving.
	fewMirrors = 1 << 13
)

// partialSums is a channel's plan of which vertices are withheld, and of the sums that go in their place.
type partialSums[T Number] struct {
	// audience leaves out the withheld. It is nil if no task withholds anything.
	audience *audience
	// By task: a row of withheld senders for each sum that goes there, and the owned vertices that its sums are for.
	senders   []Rows
	receivers [][]Vertex
	received  []T
}

// newPartialSums is collective.
func newPartialSums[T Number](c *Channel[T]) *partialSums[T] {
	g, p, m := c.g, c.g.peer, &c.g.data.Mirrors
	s := &partialSums[T]{senders: make([]Rows, p.Size())}
	if p.Size() == 1 || !c.combiner.adds() {
		return s
	}
	sent, withheld, receivers := slices.Clone(m.Shared), make([][]Vertex, p.Size()), make([][]Vertex, p.Size())
	g.Parallel(p.Size(), func(_, task int) {
		if len(m.Shared[task]) > fewMirrors {
			sent[task], withheld[task], receivers[task], s.senders[task].data = c.withhold(task)
		}
	})
	if !onAnyTask(p, slices.ContainsFunc(withheld, func(list []Vertex) bool { return len(list) > 0 })) {
		return s
	}
	s.audience, s.receivers, s.received = newAudience(g, sent, true), bsp.HandOver(p, receivers), raw.Array[T](int(g.Owned()))
	for task, list := range bsp.AllToAll(p, withheld) {
		s.audience.mute(task, list)
	}
	return s
}

// withhold divides the vertices that a task mirrors into those that are sent there, and the positions of the others.
// It also returns their receivers, as that task numbers them, with a row of senders for each. It withholds
// nothing if that would save less than an eighth.
func (c *Channel[T]) withhold(task int) (sent, withheld, receivers []Vertex, senders data.Rows) {
	g, rows := c.g, &c.along.data
	shared, held := g.data.Mirrors.Shared[task], g.data.Mirrors.Held[task]
	// A vertex's number at its owner rises as its degree falls.
	number := func(mirror Vertex) Vertex { return Vertex(g.data.Global(mirror) - g.data.First[task]) }
	next := make([]int64, held.To-held.From)  // the length of each mirror's row, and then where it goes on
	edges := make([][2]int64, 0, len(shared)) // of each withheld vertex to that task
	for at, v := range shared {
		g.paceRandom(at)
		row := rows.Of(v)
		first := firstFrom(row, held.From)
		there := row[first:min(len(row), first+mostWithheld+1)]
		there = there[:firstFrom(there, held.To)]
		if len(there) > mostWithheld || len(there) > 0 && number(there[len(there)-1]) >= v {
			sent = append(sent, v)
			continue
		}
		for _, u := range there {
			next[u-held.From]++
		}
		from := rows.Offsets[v] + int64(first)
		withheld, edges = append(withheld, Vertex(at)), append(edges, [2]int64{from, from + int64(len(there))})
	}
	size := int64(0)
	senders.Offsets = []int64{0}
	for i, n := range next {
		next[i], size = size, size+n
		if n > 0 {
			receivers, senders.Offsets = append(receivers, number(held.From+Vertex(i))), append(senders.Offsets, size)
		}
	}
	if len(withheld)-len(receivers) < len(shared)/8 {
		return shared, nil, nil, data.Rows{}
	}
	senders.Targets = Large[Vertex](g, int(size))
	if c.combiner == WeightedSum {
		senders.Weights = Large[float64](g, int(size))
	}
	for i, at := range withheld {
		g.paceRandom(i)
		for edge := edges[i][0]; edge < edges[i][1]; edge++ {
			place := &next[rows.Targets[edge]-held.From]
			senders.Targets[*place] = shared[at]
			if senders.Weights != nil {
				senders.Weights[*place] = rows.Weights[edge]
			}
			*place++
		}
	}
	return sent, withheld, receivers, senders
}

// firstFrom returns the number of vertices in a row that are less than v. Having no branch to mispredict, it is
// faster than [slices.BinarySearch].
func firstFrom(row []Vertex, v Vertex) (first int) {
	for n := len(row) + 1; n > 1; n -= n / 2 {
		first += n / 2 & -raw.OneIf(row[first+n/2-1] < v)
	}
	return first
}

// exchange fills the mirrors in sent, and s.received. It is collective.
func (s *partialSums[T]) exchange(c *Channel[T], sent []T) {
	const piece = 1 << 12
	g := c.g
	mirrorTo(s.audience, sent)
	out := outbox[T](g)
	for task := range out {
		n := max(len(s.senders[task].data.Offsets)-1, 0)
		out[task] = slices.Grow(out[task], n)[:n]
		g.Parallel((n+piece-1)/piece, func(_, i int) {
			c.gather(&s.senders[task], Vertex(i*piece), sent, out[task][i*piece:min(n, (i+1)*piece)])
		})
	}
	clear(s.received)
	for task, sums := range bsp.AllToAll(g.peer, out) {
		for i, v := range s.receivers[task] {
			s.received[v] += sums[i]
		}
	}
}
