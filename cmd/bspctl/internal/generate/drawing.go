package generate

import (
	"context"
	"iter"
	"math/bits"
	"math/rand/v2"
	"slices"
)

// A drawing is a graph whose edges are drawn at random, each by itself.
type drawing struct {
	draws, seed uint64
	draw        func(*rand.PCG) (u, v uint64)
}

const (
	keysPerPass = 1 << 26 // 512 MiB
	// keysPerBucket makes each sort fit the processor's cache.
	keysPerBucket = 1 << 12
	// The product of these two is 1, modulo 2^64.
	scatter, gather = 0x9e3779b97f4a7c15, 0xf1de83e19937733d
)

// edges returns each undirected edge once, without loops, in a scattered order. It stops early if ctx ends.
//
// An edge is held as a key: its ends, lesser first, times an odd constant. Sorting the keys both brings
// repeats together and scatters the edges. A graph too large for memory is drawn several times over, and
// each pass keeps one range of the keys.
func (d drawing) edges(ctx context.Context, keysPerPass uint64) iter.Seq[Edge] {
	return func(yield func(Edge) bool) {
		passes := (d.draws + keysPerPass - 1) / keysPerPass
		buckets := make([][]uint64, d.draws/passes/keysPerBucket+1)
		for i := range buckets {
			buckets[i] = make([]uint64, 0, keysPerBucket+keysPerBucket/8)
		}
		perPass := uint64(len(buckets))
		for pass := range passes {
			for key := range d.keys(ctx) {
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

// keys draws the edges, with repeats but without loops.
func (d drawing) keys(ctx context.Context) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		random := rand.NewPCG(d.seed, edgeStream)
		for i := range d.draws {
			if i%(1<<16) == 0 && ctx.Err() != nil {
				return
			}
			if u, v := d.draw(random); u != v && !yield((min(u, v)<<32|max(u, v))*scatter) {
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

// newShuffle returns a permutation of the ids below n, so that an id says nothing of its vertex. It needs no table:
// each step is reversible within the bits of an id, and they are repeated until the id is below n again.
func newShuffle(n, seed uint64) func(uint64) uint64 {
	random, width := rand.NewPCG(seed, shuffleStream), uint(bits.Len64(n-1))
	offset, factors := random.Uint64(), [...]uint64{random.Uint64() | 1, random.Uint64() | 1, random.Uint64() | 1}
	mask, half := uint64(1)<<width-1, (width+1)/2
	return func(id uint64) uint64 {
		for {
			id += offset
			for _, factor := range factors {
				id = id * factor & mask
				id ^= id >> half
			}
			if id < n {
				return id
			}
		}
	}
}
