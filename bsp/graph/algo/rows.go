package algo

// What the loops over rows of edges share.

import (
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// weightAt returns the weight of an edge of a row, or 1 if the row has none.
func weightAt(weights []float64, i int) float64 {
	if weights == nil {
		return 1
	}
	return weights[i]
}

// eachNeighbour visits each neighbour of v once, and says whether directed edges go both ways.
func eachNeighbour(g *graph.Graph, v graph.Vertex, visit func(u graph.Vertex, mutual bool)) {
	var in []graph.Vertex
	if g.Directed() {
		in = g.In.Of(v)
	}
	for _, u := range g.Out.Of(v) {
		for ; len(in) > 0 && in[0] < u; in = in[1:] {
			visit(in[0], false)
		}
		mutual := len(in) > 0 && in[0] == u
		if visit(u, mutual); mutual {
			in = in[1:]
		}
	}
	for _, u := range in {
		visit(u, false)
	}
}

// oneIf compiles to no branch, for a condition that the processor cannot predict.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// roundWords is about the number of 32-bit words that a search for pairs or cycles sends in one exchange.
const roundWords = 1 << 20
