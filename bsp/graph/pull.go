package graph

import (
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/parallel"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// pull is a send in which every owned vertex looks at its neighbours. Those that do not send offer the
// combiner's identity, so the loops are the ones that [Channel.SendAll] uses. It returns the changed vertices.
func (c *Channel[T]) pull(from []Vertex, sent, into []T) []Vertex {
	g := c.g
	if c.offered == nil {
		c.offered, c.totals = raw.Array[T](int(g.Known())), raw.Array[T](int(g.Owned()))
	}
	parallel.Ranges(g.Cores(), int(g.Known()), func(from, to int) { fill(c.offered[from:to], c.none) })
	parallel.Ranges(g.Cores(), len(from), func(i, j int) {
		for _, v := range from[i:j] {
			c.offered[v] = sent[v]
		}
	})
	MirrorSome(g, c.offered, from)
	return g.collect(func(changed []Vertex, from, to Vertex) []Vertex {
		if c.combiner == Any {
			return c.pullAny(changed, from, to, into)
		}
		c.gather(c.against, from, c.offered, c.totals[from:to])
		for v := from; v < to; v++ {
			if absorb(c.combiner, c.none, &into[v], c.totals[v]) {
				changed = append(changed, v)
			}
		}
		return changed
	})
}

// pullAny skips the vertices that have a value. The others mostly find one at their first neighbour, which
// has the highest degree, and then their rows need not be fetched from memory at all.
func (c *Channel[T]) pullAny(changed []Vertex, from, to Vertex, into []T) []Vertex {
	rows, offered, none := c.against, c.offered, c.none
	for v := from; v < to; v++ {
		if into[v] != none || rows.Degree(v) == 0 {
			continue
		}
		value := offered[rows.data.Heads[v]]
		if value == none && rows.Degree(v) > 1 {
			value = firstOf(rows.Of(v), offered, none)
		}
		if value != none {
			into[v], changed = value, append(changed, v)
		}
	}
	return changed
}

// gather fills totals, for the vertices that start at from, with the combination of their neighbours' values.
func (c *Channel[T]) gather(rows *Rows, from Vertex, values, totals []T) {
	none := c.none
	if floats, ok := any(values).([]float64); ok && c.combiner == Sum {
		raw.SumRows(any(totals).([]float64), floats, rows.data.Offsets[from:], rows.data.Targets)
		return
	}
	for i := range totals {
		v := from + Vertex(i)
		switch row := rows.Of(v); c.combiner {
		case Sum:
			totals[i] = raw.SumAt(values, row)
		case WeightedSum:
			totals[i] = weightedSumOf(row, rows.Weights(v), values)
		case Min:
			totals[i] = minOf(row, values, none)
		case MinPlus:
			totals[i] = minPlusOf(row, rows.Weights(v), values, none)
		case Max:
			totals[i] = maxOf(row, values, none)
		case Any:
			totals[i] = firstOf(row, values, none)
		}
	}
}

func weightedSumOf[T Number](row []Vertex, weights []float64, values []T) (sum T) {
	for i, weight := range weights[:len(row)] {
		sum += T(raw.At(values, row[i]) * T(weight)) //nolint:unconvert // arm64 would fuse the two, and round differently
	}
	return sum
}

func minOf[T Number](row []Vertex, values []T, least T) T {
	for _, u := range row {
		least = min(least, raw.At(values, u))
	}
	return least
}

func minPlusOf[T Number](row []Vertex, weights []float64, values []T, least T) T {
	for i, weight := range weights[:len(row)] {
		if total := raw.At(values, row[i]) + T(weight); total < least {
			least = total
		}
	}
	return least
}

func maxOf[T Number](row []Vertex, values []T, greatest T) T {
	for _, u := range row {
		greatest = max(greatest, raw.At(values, u))
	}
	return greatest
}

func firstOf[T Number](row []Vertex, values []T, none T) T {
	for _, u := range row {
		if value := raw.At(values, u); value != none {
			return value
		}
	}
	return none
}
