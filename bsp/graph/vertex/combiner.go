package vertex

import (
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// Combine has the messages for each vertex combined into one, by the edge loops of a [graph.Channel]. It
// is the fastest way to send. [graph.WeightedSum] and [graph.MinPlus] apply an edge's weight to what
// [Vertex.SendOut] and [Vertex.SendIn] send along it, and leave a message from [Vertex.Send] as it is.
func Combine[V any, M graph.Number](j *Job[V, M], combiner graph.Combiner) {
	j.beforeRun("Combine")
	in, g := &j.inbox, j.directory.g
	in.none, in.weigh = graph.Infinity[M](), nil
	switch combiner {
	case graph.WeightedSum:
		in.weigh = func(m M, weight float64) M { return m * M(weight) }
		fallthrough
	case graph.Sum:
		in.combine, in.none = func(a, b M) M { return a + b }, 0
	case graph.MinPlus:
		in.weigh = func(m M, weight float64) M { return m + M(weight) }
		fallthrough
	case graph.Min:
		in.combine = func(a, b M) M { return min(a, b) }
	case graph.Max:
		// The least value is -Infinity for floats. For integers the second wraps around to it.
		in.combine, in.none = func(a, b M) M { return max(a, b) }, min(-in.none, in.none+1)
	case graph.Any:
		in.combine = func(a, _ M) M { return a }
	}
	j.totals = newTotals(j.directory, func(values []M, reached data.Bitmap[uint32], terms []term[M]) []term[M] {
		return addNumbers(combiner, values, reached, terms)
	})
	j.openFanouts(func(c *fanout[M]) {
		ch := &combinedFanout[M]{fanout: c, values: graph.NewChannel[M](g, c.direction, combiner).Uncounted()}
		c.carry = ch.carry
	})
}

// addNumbers makes no call for a term, which lets the processor wait for several slots at once.
func addNumbers[M graph.Number](combiner graph.Combiner, values []M, reached data.Bitmap[uint32], terms []term[M]) []term[M] {
	for i, x := range terms {
		if !reached.Has(x.slot) {
			return terms[i:]
		}
		switch value := &values[x.slot]; {
		case combiner == graph.Sum || combiner == graph.WeightedSum:
			*value += x.message
		case combiner == graph.Max:
			*value = max(*value, x.message)
		case combiner != graph.Any:
			*value = min(*value, x.message)
		}
	}
	return nil
}

// CombineFunc has the messages for each vertex combined into one by a function, which must be associative
// and commutative. It runs on all cores, and may change and return its first argument.
func CombineFunc[V, M any](j *Job[V, M], combine func(a, b M) M) {
	j.beforeRun("CombineFunc")
	var none M
	j.inbox.combine, j.inbox.weigh, j.inbox.none, j.fanouts, j.totals = combine, nil, none, [2]*fanout[M]{}, nil
	// A message with a pointer must be copied for its receiver before it is combined, or receivers could change each other's.
	if !raw.Flat[M]() {
		return
	}
	j.openFanouts(func(c *fanout[M]) { c.carry = c.carryByFunc })
	j.totals = newTotals(j.directory, func(values []M, reached data.Bitmap[uint32], terms []term[M]) []term[M] {
		for i := range terms {
			x := &terms[i]
			if !reached.Has(x.slot) {
				return terms[i:]
			}
			value := &values[x.slot]
			*value = combine(*value, x.message)
		}
		return nil
	})
}
