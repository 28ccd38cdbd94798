package generate

import (
	"context"
	"iter"
	"math/rand/v2"
)

// MaxScale is the largest scale of a [Kronecker] graph: a billion edges in 18 GB.
const MaxScale = 26

// Kronecker is a power-law graph, drawn as the Graph500 benchmark specifies.
type Kronecker struct {
	// Scale is the number of bits in an id.
	Scale int
	// EdgeFactor is the number of edges drawn per id.
	EdgeFactor int
	Seed       uint64
}

// Edges returns each undirected edge once, without loops, in a scattered order. It stops early if ctx ends.
func (k Kronecker) Edges(ctx context.Context) iter.Seq[Edge] {
	return k.drawing().edges(ctx, keysPerPass)
}

func (k Kronecker) drawing() drawing {
	shuffle := newShuffle(1<<k.Scale, k.Seed)
	return drawing{uint64(k.EdgeFactor) << k.Scale, k.Seed, func(random *rand.PCG) (u, v uint64) {
		u, v = drawCell(random, k.Scale)
		return shuffle(u), shuffle(v)
	}}
}

// drawCell picks a cell of the adjacency matrix by choosing one of its quarters, then one of that quarter's,
// and so on, with the odds 57 : 19 : 19 : 5. It avoids branches, which would all be unpredictable.
func drawCell(random *rand.PCG, scale int) (row, column uint64) {
	const first, second, third = 57 << 16 / 100, 76 << 16 / 100, 95 << 16 / 100
	var pool uint64
	for level := range scale {
		if level%4 == 0 {
			pool = random.Uint64()
		}
		x := pool & 0xffff
		pool >>= 16
		past1, past2, past3 := (first-1-x)>>63, (second-1-x)>>63, (third-1-x)>>63
		row, column = row<<1|past2, column<<1|(past1^past2^past3)
	}
	return row, column
}
