package vertex

import (
	"github.com/lockstep-bsp/lockstep/bsp/graph"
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
	j.openFanouts(func(c *fanout[M]) {
		ch := &combinedFanout[M]{fanout: c, values: graph.NewChannel[M](g, c.direction, combiner).Uncounted()}
		c.carry = ch.carry
	})
}

// CombineFunc has the messages for each vertex combined into one by a function, which must be associative
// and commutative. It runs on all cores, and may change and return its first argument.
func CombineFunc[V, M any](j *Job[V, M], combine func(a, b M) M) {
	j.beforeRun("CombineFunc")
	var none M
	j.inbox.combine, j.inbox.weigh, j.inbox.none, j.fanouts = combine, nil, none, [2]*fanout[M]{}
	// A fanout gives all receivers one value, which they could change for each other if it held a pointer.
	if raw.Flat[M]() {
		j.openFanouts(func(c *fanout[M]) { c.carry = c.carryByFunc })
	}
}
