package generate

import (
	"context"
	"iter"
	"math/bits"
	"math/rand/v2"
	"slices"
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
//
// An edge is held as a key: its ends, lesser first, times an odd constant. Sorting the keys both brings
// repeats together and scatters the edges. A graph too large for memory is drawn several times over, and
// each pass keeps one range of the keys.
func (k Kronecker) Edges(ctx context.Context) iter.Seq[Edge] { return k.edges(ctx, keysPerPass) }

const (
	keysPerPass = 1 << 26 // 512 MiB
	// keysPerBucket makes each sort fit the processor's cache.
	keysPerBucket = 1 << 12
	// The product of these two is 1, modulo 2^64.
	scatter, gather = 0x9e3779b97f4a7c15, 0xf1de83e19937733d
)

func (k Kronecker) edges(ctx context.Context, keysPerPass uint64) iter.Seq[Edge] {
	return func(yield func(Edge) bool) {
		passes := (k.draws() + keysPerPass - 1) / keysPerPass
		buckets := make([][]uint64, k.draws()/passes/keysPerBucket+1)
		for i := range buckets {
			buckets[i] = make([]uint64, 0, keysPerBucket+keysPerBucket/8)
		}
		perPass := uint64(len(buckets))
		for pass := range passes {
			for key := range k.keys(ctx) {
				bucket, _ := bits.Mul64(key, passes*perPass) // in the order of the keys
				if bucket -= pass * perPass; bucket < perPass {
					buckets[bucket] = append(buckets[bucket], key)
				}
			}
			for i, keys := range buckets {
				slices.Sort(keys)
				for _, key := range slices.Compact(keys) {
					if ctx.Err() != nil || !yield(edgeOf(key)) {
						return
					}
				}
				buckets[i] = keys[:0]
			}
		}
	}
}

func (k Kronecker) draws() uint64 { return uint64(k.EdgeFactor) << k.Scale }

// keys draws the edges, with repeats but without loops.
func (k Kronecker) keys(ctx context.Context) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		random, shuffle := rand.NewPCG(k.Seed, edgeStream), k.shuffle()
		for i := range k.draws() {
			if i%(1<<16) == 0 && ctx.Err() != nil {
				return
			}
			u, v := drawCell(random, k.Scale)
			u, v = shuffle(u), shuffle(v)
			if u != v && !yield((min(u, v)<<32|max(u, v))*scatter) {
				return
			}
		}
	}
}

// edgeOf undoes a key. One of its bits says which end comes first, or all edges would run upwards.
func edgeOf(key uint64) Edge {
	ends := bits.RotateLeft64(key*gather, int(key>>32&32))
	return Edge{uint32(ends >> 32), uint32(ends)}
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

// shuffle returns a permutation of the ids, so that an id says nothing of a vertex's degree.
// Each step is reversible within Scale bits, and it needs no table.
func (k Kronecker) shuffle() func(uint64) uint64 {
	random := rand.NewPCG(k.Seed, shuffleStream)
	offset, factors := random.Uint64(), [...]uint64{random.Uint64() | 1, random.Uint64() | 1, random.Uint64() | 1}
	mask, half := uint64(1)<<k.Scale-1, uint(k.Scale+1)/2
	return func(id uint64) uint64 {
		id += offset
		for _, factor := range factors {
			id = id * factor & mask
			id ^= id >> half
		}
		return id
	}
}
