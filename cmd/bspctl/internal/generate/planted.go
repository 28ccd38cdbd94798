package generate

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"slices"
)

// Planted is a graph with communities: a stochastic block model with uneven degrees. As in the LFR benchmark,
// the share of the communities of size s falls as 1/s, and that of the vertices of degree d as 1/d³.
type Planted struct {
	Vertices int
	// Degree is the mean number of edges drawn at a vertex.
	Degree int
	// Mixing is the share of the edges whose ends are drawn without regard to each other's community.
	Mixing float64
	// MinSize and MaxSize bound the vertices in a community. The last also takes those that are too few for another.
	MinSize, MaxSize int
	Seed             uint64
}

// Edges returns each undirected edge once, without loops, in a scattered order. It stops early if ctx ends.
func (p Planted) Edges(ctx context.Context) iter.Seq[Edge] {
	start, n, mixed := p.starts(), uint64(p.Vertices), uint64(p.Mixing*(1<<32))
	shuffle := newShuffle(n, p.Seed)
	// A community is drawn in proportion to its size.
	community := func(random *rand.PCG) int {
		after, _ := slices.BinarySearch(start, 1+random.Uint64()%n)
		return after - 1
	}
	// The square of a uniform fraction favours the first members, which gives the degrees their law.
	member := func(random *rand.PCG, c int) uint64 {
		fraction := random.Uint64() >> 32
		return shuffle(start[c] + fraction*fraction>>32*(start[c+1]-start[c])>>32)
	}
	return drawing{n * uint64(p.Degree) / 2, p.Seed, func(random *rand.PCG) (u, v uint64) {
		c := community(random)
		if u = member(random, c); random.Uint64()>>32 < mixed {
			c = community(random)
		}
		return u, member(random, c)
	}}.edges(ctx, keysPerPass)
}

// starts returns the bounds of the communities, each of which is a range of the ids before the shuffle.
func (p Planted) starts() []uint64 {
	random, n := rand.NewPCG(p.Seed, sizeStream), uint64(p.Vertices)
	least, most := min(uint64(p.MinSize), n), min(uint64(p.MaxSize), n)
	start := []uint64{0}
	for next := uint64(0); next+least <= n; {
		if size := least + random.Uint64()%(most-least+1); random.Uint64()%size < least {
			next += size
			start = append(start, next)
		}
	}
	start[len(start)-1] = n
	return start
}

// WriteCommunities writes each id in order, with a tab and the least id in its community.
func (p Planted) WriteCommunities(w io.Writer) error {
	start, shuffle, label := p.starts(), newShuffle(uint64(p.Vertices), p.Seed), make([]uint32, p.Vertices)
	for c, end := range start[1:] {
		least := shuffle(start[c])
		for v := start[c]; v < end; v++ {
			least = min(least, shuffle(v))
		}
		for v := start[c]; v < end; v++ {
			label[shuffle(v)] = uint32(least)
		}
	}
	text := bufio.NewWriter(w)
	for id, least := range label {
		fmt.Fprintf(text, "%d\t%d\n", id, least)
	}
	return text.Flush()
}
