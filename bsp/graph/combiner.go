package graph

import "math"

// Number is a type that a [Channel] can carry.
type Number interface {
	~int32 | ~uint32 | ~int64 | ~uint64 | ~int | ~float32 | ~float64
}

// Combiner says how the values that reach a vertex become one. The set is closed because each has edge
// loops of its own: Go does not inline a function value, and a call per edge more than doubles their time.
type Combiner uint8

// The combiners. Those that use weights need a graph with weights, and floating-point values.
const (
	// Sum adds the values.
	Sum Combiner = iota
	// WeightedSum adds the values, each multiplied by the weight of its edge.
	WeightedSum
	// Min keeps the least value.
	Min
	// MinPlus keeps the least value, after adding the weight of its edge to each.
	MinPlus
	// Max keeps the greatest value.
	Max
	// Any gives one of the values to a vertex that holds [Infinity], and leaves other vertices alone.
	// Which one may depend on the task count. It looks no further than the first, so it is the fastest.
	Any
)

// Infinity returns the greatest value of T, which stands for "not reached".
func Infinity[T Number]() T {
	if isFloat[T]() {
		return T(math.Inf(1))
	}
	greatest := T(math.MaxInt32)
	for 2*greatest+1 > greatest {
		greatest = 2*greatest + 1
	}
	return greatest
}

func isFloat[T Number]() bool { return T(1)/2 != 0 }

func (c Combiner) adds() bool     { return c == Sum || c == WeightedSum }
func (c Combiner) weighted() bool { return c == WeightedSum || c == MinPlus }

// identity returns the value that stands for no message.
func identity[T Number](c Combiner) T {
	switch {
	case c.adds():
		return 0
	case c != Max:
		return Infinity[T]()
	case isFloat[T]():
		return -Infinity[T]()
	default:
		return Infinity[T]() + 1 // wraps around to the least value
	}
}

// absorb combines value into *held, and reports whether that counts as a change.
func absorb[T Number](c Combiner, none T, held *T, value T) bool {
	var changes bool
	switch c {
	case Sum, WeightedSum:
		*held += value
		return value != 0
	case Min, MinPlus:
		changes = value < *held
	case Max:
		changes = value > *held
	case Any:
		changes = *held == none && value != none
	}
	if changes {
		*held = value
	}
	return changes
}
