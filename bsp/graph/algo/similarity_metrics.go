package algo

// The scores of similarity. A tie must be seen as one, so each is a function of whole numbers that rounds in a way
// that depends only on its exact value.

import (
	"math"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// A metric scores two vertices by their degrees and their overlap, which is the sum of the weights of the neighbours
// that they share. A score rises with the overlap.
type metric struct {
	score func(overlap, a, b float64) float64
	// byDegree says that a score falls as a degree rises. Otherwise degrees do not matter.
	byDegree bool
	// weights has one for each known vertex, or is nil if all are 1.
	weights []uint64
}

// newMetric is collective.
func newMetric(g *graph.Graph, name string) metric {
	switch name {
	case "jaccard":
		return metric{byDegree: true, score: func(c, a, b float64) float64 { return c / (a + b - c) }}
	case "cosine":
		return metric{byDegree: true, score: func(c, a, b float64) float64 { return math.Sqrt(c * c / (a * b)) }}
	case "common":
		return metric{score: func(c, _, _ float64) float64 { return c }}
	}
	var mostIn, mostOut int
	for v := range g.Owned() {
		mostIn, mostOut = max(mostIn, g.In.Degree(v)), max(mostOut, g.Out.Degree(v))
	}
	weigh := adamicAdar(bsp.AllReduce(g.Peer(), mostIn, bsp.Max), bsp.AllReduce(g.Peer(), mostOut, bsp.Max))
	weights, unit := graph.Fill(g, uint64(0)), float64(weigh(2))*math.Ln2
	g.Each(func(v graph.Vertex) { weights[v] = weigh(max(2, g.In.Degree(v))) }) // No pair shares a vertex of less.
	graph.Mirror(g, weights)
	return metric{weights: weights, score: func(overlap, _, _ float64) float64 { return overlap / unit }}
}

// adamicAdar returns a whole number in proportion to 1/ln(degree), as large as still lets so many terms be added.
// Whole numbers have one sum in any order. And two neighbours of degree 9 tie with one of degree 3, because the weight
// of a base is rounded to a multiple of each of its exponents, and a power's weight is the exact quotient.
func adamicAdar(mostDegree, terms int) func(degree int) uint64 {
	mostDegree = min(mostDegree, 1<<22) // Further exponents would leave no digits.
	powers, top := map[int]uint64{}, uint64(math.MaxInt64-1)/uint64(max(2, terms))
	for base := 2; base == 2 || base*base <= mostDegree; base++ {
		if powers[base] != 0 {
			continue
		}
		multiple := uint64(1)
		for k, power := uint64(1), base; power <= mostDegree; k, power = k+1, power*base {
			for step := multiple; multiple%k != 0; {
				multiple += step
			}
		}
		weight := uint64(math.Round(float64(top)/float64(multiple)/math.Log2(float64(base)))) * multiple
		if base == 2 {
			top -= top % multiple
			weight = top
		}
		for k, power := uint64(1), base; k == 1 || power <= mostDegree; k, power = k+1, power*base {
			powers[power] = weight / k
		}
	}
	return func(degree int) uint64 {
		if weight, ok := powers[degree]; ok {
			return weight
		}
		return uint64(float64(top) / math.Log2(float64(degree)))
	}
}
