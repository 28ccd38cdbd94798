package algo

import (
	"container/heap"
	"math"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// buckets is a coarse priority queue of the vertices that wait to pass their distance on. It has only the
// buckets that are in use, so distances may be of any size. A vertex stays behind in the buckets that it has
// moved out of, and is skipped there.
type buckets struct {
	width    float64
	distance []float64
	waits    []bool

	order    bucketHeap
	byNumber map[uint64]*bucket
	recent   [1 << 10]*bucket // spares most look-ups in byNumber
	spare    []*bucket
	added    []float64
	taken    []graph.Vertex
}

type bucket struct {
	number   uint64
	least    float64 // no vertex was nearer when it was added
	vertices []graph.Vertex
}

// noBucket is the number of a spare bucket.
const noBucket = math.MaxUint64

func newBuckets(width float64, distance []float64, waits []bool) *buckets {
	return &buckets{width: width, distance: distance, waits: waits, byNumber: map[uint64]*bucket{}}
}

func (q *buckets) add(vertices []graph.Vertex) {
	// In a loop of their own, the cache misses overlap.
	q.added = q.added[:0]
	for _, v := range vertices {
		q.added, q.waits[v] = append(q.added, q.distance[v]), true
	}
	for i, d := range q.added {
		number := q.number(d)
		recent := &q.recent[number%uint64(len(q.recent))]
		if *recent == nil || (*recent).number != number {
			*recent = q.open(number)
		}
		b := *recent
		if b.vertices = append(b.vertices, vertices[i]); d < b.least {
			b.least = d
		}
	}
}

// number returns the bucket of a distance. Where a float is too large to have a fraction, each has its own.
func (q *buckets) number(distance float64) uint64 {
	if n := distance / q.width; n < 1<<52 {
		return uint64(int64(n))
	}
	return 1<<52 + math.Float64bits(distance)
}

func (q *buckets) open(number uint64) *bucket {
	b := q.byNumber[number]
	if b == nil {
		if last := len(q.spare) - 1; last >= 0 {
			b, q.spare = q.spare[last], q.spare[:last]
		} else {
			b = new(bucket)
		}
		b.number, b.least, q.byNumber[number] = number, math.Inf(1), b
		heap.Push(&q.order, b)
	}
	return b
}

// nearest returns a distance that no waiting vertex is below, or infinity if there are no buckets.
func (q *buckets) nearest() float64 {
	if len(q.order) == 0 {
		return math.Inf(1)
	}
	return q.order[0].least
}

// take removes waiting vertices from the nearest bucket, and returns them with the number of their edges.
// It leaves some of a large bucket for later, when the first ones have made most of their offers needless.
func (q *buckets) take(rows *graph.Rows) (taken []graph.Vertex, edges int) {
	const enough = 1 << 18
	b := q.order[0]
	for taken = q.taken[:0]; len(b.vertices) > 0 && edges < enough; b.vertices = b.vertices[:len(b.vertices)-1] {
		if v := b.vertices[len(b.vertices)-1]; q.waits[v] {
			taken, edges, q.waits[v] = append(taken, v), edges+rows.Degree(v), false
		}
	}
	if q.taken = taken; len(b.vertices) == 0 {
		heap.Pop(&q.order)
		delete(q.byNumber, b.number)
		b.number, q.spare = noBucket, append(q.spare, b)
	}
	return taken, edges
}

type bucketHeap []*bucket

func (h bucketHeap) Len() int           { return len(h) }
func (h bucketHeap) Less(i, j int) bool { return h[i].number < h[j].number }
func (h bucketHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *bucketHeap) Push(b any)        { *h = append(*h, b.(*bucket)) }

func (h *bucketHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
