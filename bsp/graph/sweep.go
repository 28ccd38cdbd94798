package graph

import (
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
)

// SendAllAndSum is [Channel.SendAll] followed by [Graph.Sum], which passes each vertex what reached it. That saves the
// slice between the two. Term must not change sent. It is collective.
func (c *Channel[T]) SendAllAndSum(sent []T, term func(v Vertex, received T) float64) float64 {
	g := c.g
	c.check(sent, sent)
	c.count(int64(g.Owned()), int64(len(c.along.data.Targets)))
	Mirror(g, sent)
	scratch := make([][]T, g.Cores())
	parts := perChunk(g, func(core int, from, to Vertex) (part float64) {
		received := slices.Grow(scratch[core][:0], int(to-from))[:to-from]
		scratch[core] = received
		rest := *c.against // with the chunk's first row as row 0
		rest.data.Offsets = rest.data.Offsets[from:]
		chunk := Channel[T]{g: g, against: &rest, combiner: c.combiner, none: c.none}
		chunk.gather(0, to-from, sent, received)
		for i, value := range received {
			part += term(from+Vertex(i), value)
		}
		return part
	})
	return bsp.AllReduce(g.peer, sum(parts), bsp.Sum)
}
