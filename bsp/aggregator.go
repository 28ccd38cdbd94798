package bsp

import (
	"cmp"
	"fmt"

	"github.com/lockstep-bsp/lockstep/bsp/internal/value"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
)

// Aggregator reduces values from all tasks to one that every task sees in the next superstep.
// It rides on the barrier, so it costs no round trip of its own. T can be any type that a [Queue] can carry.
type Aggregator[T any] struct {
	coder[T]
	what    string
	tag     uint64
	combine func(T, T) T
	// identity is kept encoded, so that combine may change its first argument.
	identity []byte

	own   T
	added bool
	// total is that of the superstep before totalAt, or of none if totalAt is negative.
	total   T
	totalAt int
}

// NewAggregator returns the aggregator of a name. Combine must be associative, with identity as its
// neutral value. It may change and return its first argument.
func NewAggregator[T any](p *Peer, name string, identity T, combine func(T, T) T) *Aggregator[T] {
	what := fmt.Sprintf("aggregator %q", name)
	return port(p, what, func(tag uint64) (*Aggregator[T], worker.Port) {
		a := &Aggregator[T]{coder: newCoder[T](p), what: what, tag: tag, combine: combine, totalAt: -1}
		a.identity = a.encode(nil, identity)
		return a, worker.Port{What: what, Flush: a.flush, Digest: a.digest}
	})
}

// Add combines a value into this superstep's total.
func (a *Aggregator[T]) Add(v T) {
	if !a.added {
		a.own, a.added = a.decode(a.identity), true
	}
	a.own = a.combine(a.own, v)
}

// Value returns the total of the previous superstep, or the identity if nothing was added in it.
// Tasks are combined in order of rank, so that rounding is the same on every task and in every run.
func (a *Aggregator[T]) Value() T {
	if a.totalAt != a.p.Superstep() {
		a.total, a.totalAt = a.decode(a.identity), a.p.Superstep()
		for shape, data := range a.p.task().Contributions(a.tag) {
			a.expect(shape, a.what)
			a.total = a.combine(a.total, a.decode(data))
		}
	}
	return a.total
}

func (a *Aggregator[T]) flush() {
	if a.added {
		a.p.task().Contribute(a.tag, a.shape, a.encode(nil, a.own))
		a.added = false
	}
}

func (a *Aggregator[T]) digest() (sum uint64) {
	for shape, data := range a.p.task().Contributions(a.tag) {
		if shape == a.shape {
			sum = value.Mix(sum, value.Digest(new(a.decode(data))))
		}
	}
	return sum
}

// Number is what [Sum] adds.
type Number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// Sum combines by adding.
func Sum[T Number](a, b T) T { return a + b }

// Min combines by taking the lesser.
func Min[T cmp.Ordered](a, b T) T { return min(a, b) }

// Max combines by taking the greater.
func Max[T cmp.Ordered](a, b T) T { return max(a, b) }
