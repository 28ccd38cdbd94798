package algo

import (
	"math"
	"math/bits"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// A radixHeap holds the vertices that wait to pass their distance on, after Ahuja, Mehlhorn, Orlin and Tarjan.
//
// Floats that are not negative order as their bits do. A vertex waits in the bucket of the first digit in which its
// distance differs from a floor. So near buckets are narrow and far ones wide, whatever the size of the weights, and
// one is split only when it is the nearest and too wide to take whole. A vertex stays behind in the buckets
// that it has moved out of, and is skipped there. The fields are exported for checkpoints.
type radixHeap struct {
	Distance []float64 // of the known vertices
	Waits    []bool    // of the owned ones
	Floor    uint64
	Places   uint32              // a bit for each place that has a bucket in use
	Digits   [radixPlaces]uint64 // a bit for each of those
	Buckets  [radixPlaces << radixBits]radixBucket
}

const (
	radixBits   = 6
	radixPlaces = (64 + radixBits - 1) / radixBits
)

type radixBucket struct {
	Least, Most uint64 // among the distances with which its vertices came
	Vertices    []graph.Vertex
}

func newRadixHeap(g *graph.Graph) *radixHeap {
	h := &radixHeap{Distance: graph.Fill(g, math.Inf(1)), Waits: make([]bool, g.Owned())}
	for i := range h.Buckets {
		h.Buckets[i].Least = math.MaxUint64
	}
	return h
}

// push adds a vertex whose distance has just fallen.
func (h *radixHeap) push(v graph.Vertex, distance float64) {
	key := math.Float64bits(distance)
	if key < h.Floor {
		h.lowerFloor(key)
	}
	b := h.open(key)
	b.Least, b.Most = min(b.Least, key), max(b.Most, key)
	b.Vertices, h.Waits[v] = append(b.Vertices, v), true
}

// pushAll is push for many, whose distances it reads in a loop of their own so that the cache misses overlap.
func (h *radixHeap) pushAll(vertices []graph.Vertex) {
	var distances [32]float64
	for some := range slices.Chunk(vertices, len(distances)) {
		for i, v := range some {
			distances[i] = h.Distance[v]
		}
		for i, v := range some {
			h.push(v, distances[i])
		}
	}
}

func (h *radixHeap) placeOf(key uint64) uint { return uint(bits.Len64(key^h.Floor|1)-1) / radixBits }

// open returns the bucket for a distance, and marks it as in use.
func (h *radixHeap) open(key uint64) *radixBucket {
	place := h.placeOf(key)
	digit := uint(key>>(place*radixBits&63)) % (1 << radixBits)
	h.Places |= 1 << (place & 31)
	h.Digits[place] |= 1 << digit
	return &h.Buckets[place<<radixBits|digit]
}

// first returns the nearest bucket, of which there must be one.
func (h *radixHeap) first() *radixBucket {
	place := bits.TrailingZeros32(h.Places)
	return &h.Buckets[place<<radixBits|bits.TrailingZeros64(h.Digits[place])]
}

// closeFirst empties the nearest bucket, which is b. Its vertices are good until it gets another.
func (h *radixHeap) closeFirst(b *radixBucket) (vertices []graph.Vertex) {
	digits := &h.Digits[bits.TrailingZeros32(h.Places)]
	if *digits &= *digits - 1; *digits == 0 {
		h.Places &= h.Places - 1
	}
	vertices, *b = b.Vertices, radixBucket{math.MaxUint64, 0, b.Vertices[:0]}
	return vertices
}

// lowerFloor admits a distance below the floor, such as another task may find. The vertices that were
// told from the old floor by later digits all share a bucket now.
func (h *radixHeap) lowerFloor(key uint64) {
	later := uint32(1)<<h.placeOf(key) - 1
	for h.Floor = key; h.Places&later != 0; {
		from := h.first()
		to := h.open(from.Least)
		to.Least, to.Most = min(to.Least, from.Least), max(to.Most, from.Most)
		to.Vertices = append(to.Vertices, h.closeFirst(from)...)
	}
}

// nearest returns a distance that no waiting vertex is below, or infinity if there are no buckets.
func (h *radixHeap) nearest() float64 {
	if h.Places == 0 {
		return math.Inf(1)
	}
	return math.Float64frombits(h.first().Least)
}

// take removes some of the nearest vertices, none beyond a limit, and appends them to an empty list. It leaves some
// of a large bucket for later, when the first have made most of their offers needless.
func (h *radixHeap) take(taken []graph.Vertex, limit float64, rows *graph.Rows) []graph.Vertex {
	const enough = 1 << 18
	for most, edges := math.Float64bits(limit), 0; h.Places != 0; {
		b := h.first()
		if b.Most > most {
			if len(taken) > 0 || b.Least > most {
				break
			}
			h.Floor = b.Least
			h.pushAll(slices.DeleteFunc(h.closeFirst(b), func(v graph.Vertex) bool { return !h.Waits[v] }))
			continue
		}
		for i := len(b.Vertices) - 1; i >= 0; i-- {
			if v := b.Vertices[i]; h.Waits[v] {
				taken, edges, h.Waits[v] = append(taken, v), edges+rows.Degree(v), false
				if edges >= enough && i > 0 {
					b.Vertices = b.Vertices[:i]
					return taken
				}
			}
		}
		h.closeFirst(b)
	}
	return taken
}

// takeAll removes every vertex, and returns them in order.
func (h *radixHeap) takeAll(g *graph.Graph) []graph.Vertex {
	all := g.Select(func(v graph.Vertex) bool { return h.Waits[v] })
	for clear(h.Waits); h.Places != 0; {
		h.closeFirst(h.first())
	}
	return all
}

// clear removes all vertices, and leaves their distances.
func (h *radixHeap) clear() {
	for h.Floor = 0; h.Places != 0; {
		for _, v := range h.closeFirst(h.first()) {
			h.Waits[v] = false
		}
	}
}
