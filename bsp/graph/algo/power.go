package algo

import (
	"fmt"
	"math"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// What the power iterations share. Each multiplies a vector by the graph's matrix, once in a superstep, until the
// result settles. Their products are written as float64(a*b), which keeps arm64 from fusing one with an addition,
// and so from rounding otherwise than amd64.

// Convergence says how a power iteration ended.
type Convergence struct {
	// Change is how much the last of the iterations changed the values, as the program's tolerance measures it.
	Iterations int
	Change     float64
	// Capped is true if that was more than the tolerance.
	Capped bool
}

// worse joins the ends of two iterations that make one result.
func (c Convergence) worse(d Convergence) Convergence {
	return Convergence{max(c.Iterations, d.Iterations), max(c.Change, d.Change), c.Capped || d.Capped}
}

// noTolerance makes an iteration run to its limit.
const noTolerance = -1

// A stop ends an iteration at a limit, or once it changes its values by no more than a tolerance.
type stop struct {
	limit     int
	tolerance float64
}

// reached is also true of a change that is NaN, from which no iteration comes back.
func (s stop) reached(done int, change float64) bool {
	return done == s.limit || !(change > s.tolerance)
}

// known returns the number of iterations, or 0 if a tolerance is likely to decide it.
func (s stop) known() int { return s.limit * oneIf(s.tolerance <= 0) }

func (s stop) outcome(done int, change float64) Convergence {
	return Convergence{done, change, s.tolerance != noTolerance && change > s.tolerance}
}

// iterate runs step, which returns its change, in a loop of supersteps with the given state. It is collective.
func (s stop) iterate(g *graph.Graph, step func(done int) float64, state ...any) Convergence {
	change, done := math.Inf(1), 0
	for done = range g.Peer().Supersteps(append(state, &change)...) {
		if g.Peer().Progress(done, s.known(), "iterations"); s.reached(done, change) {
			break
		}
		change = step(done)
	}
	return s.outcome(done, change)
}

func (c Convergence) summarize(values string, say func(name, value string)) {
	if c.Capped {
		say("stopped", fmt.Sprintf("by the cap of %d iterations; the last changed the %s by %.2g", c.Iterations, values, c.Change))
	} else if c.Iterations > 0 {
		say("last change", fmt.Sprintf("%.2g", c.Change))
	}
}

// sumsAlong returns a channel that adds up what arrives, times the weights if the graph has them.
func sumsAlong(g *graph.Graph, direction graph.Direction) *graph.Channel[float64] {
	if g.Out.Weighted() {
		return graph.NewChannel[float64](g, direction, graph.WeightedSum)
	}
	return graph.NewChannel[float64](g, direction, graph.Sum)
}

// toUnitLength scales the owned vertices' values, of which some must be positive, so that their squares add up to 1.
// It is collective.
func toUnitLength(g *graph.Graph, values []float64) []float64 {
	most := greatest(g, func(v graph.Vertex) float64 { return values[v] })
	length := math.Sqrt(g.Sum(func(v graph.Vertex) float64 {
		values[v] /= most // so that no square overflows
		return float64(values[v] * values[v])
	}))
	g.Each(func(v graph.Vertex) { values[v] /= length })
	return values[:g.Owned()]
}

// laneCount is the number of iterations that share a pass over the edges.
const laneCount = len(graph.Lanes{})

// piece is the number of vertices whose lanes a core adds up at a time.
const piece = 256

// gatherLanes adds up the lanes in the rows of some owned vertices, on all cores, and hands each piece of the vertices
// to use, with its number and its sums. It overwrites the mirrors in values. It is collective.
func gatherLanes(
	g *graph.Graph, rows *graph.Rows, vertices []graph.Vertex, values []graph.Lanes,
	use func(i int, some []graph.Vertex, sums []graph.Lanes),
) {
	graph.Mirror(g, values)
	scratch := make([][piece]graph.Lanes, g.Cores())
	g.Parallel((len(vertices)+piece-1)/piece, func(core, i int) {
		some := vertices[i*piece : min((i+1)*piece, len(vertices))]
		rows.SumLanes(some, values, scratch[core][:])
		use(i, some, scratch[core][:len(some)])
	})
}
