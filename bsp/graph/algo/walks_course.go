package algo

import (
	"slices"
	"sort"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// A course is the out-edges of the owned vertices as walks need them: by key, since the graph's own order of vertices
// depends on the task count.
type course struct {
	g       *graph.Graph
	first   graph.Key
	offsets []int
	targets []graph.Key
	// ends, if there are weights, has the sum of those in a row up to and including each edge.
	ends []float64
	// The bias of a step back, of one to a neighbour of the vertex before, and of any other. The greater of the last two is 1.
	back, near, far float64
}

func newCourse(g *graph.Graph, o WalkOptions) *course {
	most := max(1, 1 / *o.Q)
	c := &course{g: g, first: firstKey(g), offsets: make([]int, g.Owned()+1), back: 1 / *o.P / most, near: 1 / most, far: 1 / *o.Q / most}
	g.Each(func(v graph.Vertex) {
		if g.Out.Strength(v) > 0 {
			c.offsets[g.Key(v)-c.first+1] = g.Out.Degree(v)
		}
	})
	for i := range g.Owned() {
		c.offsets[i+1] += c.offsets[i]
	}
	if c.targets = graph.Large[graph.Key](g, c.offsets[g.Owned()]); g.Out.Weighted() {
		c.ends = graph.Large[float64](g, len(c.targets))
	}
	g.Chunks(func(_ int, from, to graph.Vertex) {
		var order []uint64 // each neighbour's key above its place in the graph's row
		for v := from; v < to; v++ {
			start, end := c.row(g.Key(v))
			order = order[:0]
			for i, u := range g.Out.Of(v)[:end-start] {
				order = append(order, uint64(g.Key(u))<<32|uint64(i))
			}
			slices.Sort(order)
			weights, sum := g.Out.Weights(v), 0.0
			for i, edge := range order {
				if c.targets[start+i] = graph.Key(edge >> 32); weights != nil {
					sum += weights[uint32(edge)]
					c.ends[start+i] = sum
				}
			}
			for i := start; weights != nil && i < end; i++ {
				c.ends[i] /= sum // so that no bias takes it out of range
			}
		}
	})
	return c
}

func (c *course) release() {
	graph.Release(c.g, c.targets)
	graph.Release(c.g, c.ends)
}

func (c *course) row(k graph.Key) (start, end int) {
	return c.offsets[k-c.first], c.offsets[k-c.first+1]
}

// propose draws a step for each stance, or NoKey at a dead end. A step back has its bias, and all others have 1.
func (c *course) propose(stances []stance, next []graph.Key) {
	for i, s := range stances {
		start, end := c.row(s.At)
		if start == end {
			next[i] = graph.NoKey
			continue
		}
		at := s.draw(0)
		if c.back != 1 {
			at = c.biased(at, s.Before, start, end)
		}
		if c.ends == nil {
			next[i] = c.targets[start+int(at*float64(end-start))]
		} else {
			next[i] = c.targets[start+sort.Search(end-start, func(j int) bool { return c.ends[start+j] > at })]
		}
	}
}

// biased moves a random point of a row's span from 0 to 1, as if the part of the edge back were stretched by its bias.
func (c *course) biased(at float64, before graph.Key, start, end int) float64 {
	i, found := placeInRow(c.targets[start:end], before)
	if !found {
		return at
	}
	from, to := float64(i)/float64(end-start), float64(i+1)/float64(end-start)
	if c.ends != nil {
		if from, to = 0, c.ends[start+i]; i > 0 {
			from = c.ends[start+i-1]
		}
	}
	gained := float64((to - from) * (c.back - 1))
	switch at = float64(at * (1 + gained)); {
	case at >= to+gained:
		at -= gained
	case at >= from:
		at = (from + to) / 2
	}
	return min(at, 1-0x1p-53)
}

// A hop may or may not be an edge.
type hop struct{ From, To graph.Key }

func (c *course) has(hops []hop, found []bool) {
	for i, h := range hops {
		start, end := c.row(h.From)
		_, found[i] = placeInRow(c.targets[start:end], h.To)
	}
}

// placeInRow returns where an ascending row has a key, if it does. It is twice as fast as [slices.BinarySearch],
// since it has no branch that depends on a random key.
func placeInRow(row []graph.Key, key graph.Key) (at int, found bool) {
	for n := len(row); n > 1; n -= n / 2 {
		at += n / 2 &^ ((int(key) - int(row[at+n/2])) >> 63)
	}
	return at, len(row) > 0 && row[at] == key
}
