package graph

import (
	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// SendAll has every vertex send, and sets into[v] to the combination of what reaches each owned vertex:
// zero for a sum of nothing, [Infinity] for the least of nothing. It uses the mirrors in sent as scratch, and
// sent must be another slice than into. It is collective.
func (c *Channel[T]) SendAll(sent, into []T) {
	c.check(sent, into)
	if len(sent) > 0 && &sent[0] == &into[0] {
		panic("graph: SendAll needs two different slices")
	}
	c.shareAll(sent)
	c.g.Chunks(func(_ int, from, to Vertex) { c.gatherAll(from, sent, into[from:to]) })
}

// SendAllAndSum is [Channel.SendAll] followed by [Graph.Sum], which passes each vertex what reached it. That saves the
// slice between the two. Term must not change sent. It is collective.
func (c *Channel[T]) SendAllAndSum(sent []T, term func(v Vertex, received T) float64) float64 {
	g := c.g
	c.check(sent, sent)
	c.shareAll(sent)
	const batch = 512
	scratch := make([][batch]T, g.Cores())
	parts := perChunk(g, func(core int, from, to Vertex) (part float64) {
		for ; from < to; from += min(batch, to-from) {
			received := scratch[core][:min(batch, to-from)]
			c.gatherAll(from, sent, received)
			for i, value := range received {
				part += term(from+Vertex(i), value)
			}
		}
		return part
	})
	return bsp.AllReduce(g.peer, raw.Sum(parts), bsp.Sum)
}

// shareAll is the exchange of a send by all vertices. It is collective.
func (c *Channel[T]) shareAll(sent []T) {
	g := c.g
	c.count(int64(g.Owned()), int64(len(c.along.data.Targets)))
	if c.partial == nil {
		c.partial = newPartialSums(c)
	}
	if c.partial.audience == nil {
		Mirror(g, sent)
	} else {
		c.partial.exchange(c, sent)
	}
}

// gatherAll is [Channel.gather] after [Channel.shareAll].
func (c *Channel[T]) gatherAll(from Vertex, sent, totals []T) {
	c.gather(c.against, from, sent, totals)
	if c.partial.audience != nil {
		for i, sum := range c.partial.received[from:][:len(totals)] {
			totals[i] += sum
		}
	}
}
