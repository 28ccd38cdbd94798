package graph

import (
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// pushWork is the number of edges in one piece of a push.
const pushWork = 1 << 13

// roundSize is about the most entries of rows that a task holds at once, for a push or for other tasks.
const roundSize = 1 << 20

// cut divides the senders of the next push into pieces, and returns the number of their edges.
func (c *Channel[T]) cut(from []Vertex) (edges int64) {
	c.cuts = append(c.cuts[:0], 0)
	work := 0
	for i, v := range from {
		degree := c.along.Degree(v)
		edges += int64(degree)
		if work += 4 + degree; work >= pushWork || i == len(from)-1 {
			c.cuts, work = append(c.cuts, i+1), 0
		}
	}
	c.count(int64(len(from)), edges)
	return edges
}

// push works in two phases. All cores walk the edges, only reading, and list the values that would
// change their receivers. Then one core applies the lists in order. That needs no atomic instruction, and
// no result depends on timing.
//
// A large push takes several such rounds, to bound the lists. A later round lists less for what earlier ones have
// changed, but only values that would have changed nothing in their turn.
func (c *Channel[T]) push(from []Vertex, sent, into []T) {
	const round = roundSize / pushWork
	if len(c.cuts)-1 > round && &sent[0] == &into[0] { // A round must not change what the next one sends.
		c.sending = slices.Grow(c.sending[:0], len(sent))[:len(sent)]
		for _, v := range from {
			c.sending[v] = sent[v]
		}
		sent = c.sending
	}
	for cuts := c.cuts; len(cuts) > 1; cuts = cuts[min(round, len(cuts)-1):] {
		c.pushRound(from, cuts[:min(round+1, len(cuts))], sent, into)
	}
}

func (c *Channel[T]) pushRound(from []Vertex, cuts []int, sent, into []T) {
	pieces, budget := len(cuts)-1, c.g.budget()
	for len(c.updates) < pieces {
		c.updates = append(c.updates, make([]update[T], 0, min(2*pushWork, c.g.Known())))
	}
	c.g.Parallel(pieces, func(_, i int) {
		updates := c.updates[i][:0]
		for j := cuts[i]; j < cuts[i+1]; j++ {
			if later := j + 4; later < len(from) {
				c.along.Prefetch(from[later])
			}
			if j%16 == 15 { // Each row may be in a large page of its own.
				budget.Pace()
			}
			updates = c.offer(updates, from[j], sent[from[j]], into)
		}
		c.updates[i] = updates
	})
	for _, updates := range c.updates[:pieces] {
		if len(c.changed)+len(updates) > pushWork { // Growing by steps would touch five times the memory.
			c.changed = slices.Grow(c.changed, int(c.g.Owned())-len(c.changed))
		}
		for i, u := range updates {
			if later := i + 16; later < len(updates) {
				raw.Prefetch(into[updates[later].At:][:1])
			}
			c.receive(u.At, u.Value, into)
		}
	}
}

// offer appends what v's value would change at its neighbours.
func (c *Channel[T]) offer(updates []update[T], v Vertex, value T, into []T) []update[T] {
	row := c.along.Of(v)
	switch c.combiner {
	case Sum:
		for _, u := range row {
			updates = append(updates, update[T]{u, value})
		}
	case WeightedSum:
		for i, weight := range c.along.Weights(v)[:len(row)] {
			updates = append(updates, update[T]{row[i], value * T(weight)})
		}
	case Min:
		for _, u := range row {
			if value < raw.At(into, u) {
				updates = append(updates, update[T]{u, value})
			}
		}
	case MinPlus:
		for i, weight := range c.along.Weights(v)[:len(row)] {
			if total := value + T(weight); total < raw.At(into, row[i]) {
				updates = append(updates, update[T]{row[i], total})
			}
		}
	case Max:
		for _, u := range row {
			if value > raw.At(into, u) {
				updates = append(updates, update[T]{u, value})
			}
		}
	case Any:
		for _, u := range row {
			if raw.At(into, u) == c.none {
				updates = append(updates, update[T]{u, value})
			}
		}
	}
	return updates
}
