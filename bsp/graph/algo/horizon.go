package algo

// How far a task searches on its own between two exchanges.
//
// All tasks share a horizon, some way beyond the nearest vertex that waits anywhere. A far horizon needs few
// exchanges. But a task then passes on distances that another will better, and where shortest paths keep
// crossing between tasks, each crossing has everything up to the horizon done again. So the horizon moves out
// while rounds are short, and comes back as soon as work is being redone.

import (
	"math"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

const (
	// shortRound is the number of edges that take a task about as long as an exchange over a network does.
	shortRound = 1 << 15
	// spareWork is the number of edges that any round may redo, since even the quickest exchange costs as much.
	spareWork = 1 << 6
	// freeTurns is how often a vertex may pass its distance on before that counts as redone. The second is free so
	// that, after a horizon that was too far, the search can cross the same ground at its usual pace.
	freeTurns = 2
)

// effort is what a round took.
type effort struct {
	Work, Redone int  // in edges
	Beyond       bool // whether the horizon held any vertex back
}

// count notes that a vertex passes its distance on, after so many turns.
func (e *effort) count(turns *uint8, edges int) {
	if e.Work += edges; *turns < freeTurns {
		*turns++
	} else {
		e.Redone += edges
	}
}

// and joins the efforts of two tasks, of which the busier sets the pace.
func (e effort) and(f effort) effort {
	return effort{max(e.Work, f.Work), max(e.Redone, f.Redone), e.Beyond || f.Beyond}
}

func (e effort) wasteful() bool { return e.Redone > spareWork+e.Work/4 }

// nextReach returns how far the next horizon lies beyond the nearest vertex. Only waste brings it below the usual.
func (e effort) nextReach(reach, usual float64) float64 {
	switch {
	case e.wasteful() || e.Work > 4*shortRound && reach > usual:
		return max(reach/2, math.SmallestNonzeroFloat64)
	case e.Beyond && e.Work < shortRound && e.Redone <= spareWork/2:
		return min(reach*2, math.MaxFloat64)
	}
	return reach
}

// usualReach returns a typical weight divided by the degree of a typical edge's source, so that few edges
// are lighter. Any reach gives the same distances. It is collective.
func usualReach(g *graph.Graph) float64 {
	var sample []float64
	for v := graph.Vertex(0); v < g.Owned(); v += 1 + g.Owned()/1024 {
		if weights := g.Out.Weights(v); len(weights) > 0 && weights[len(weights)/2] > 0 {
			sample = append(sample, weights[len(weights)/2])
		}
	}
	median := 0.0
	if slices.Sort(sample); len(sample) > 0 {
		median = sample[len(sample)/2]
	}
	edges := float64(g.Edges())
	if !g.Directed() {
		edges *= 2
	}
	squares := g.Sum(func(v graph.Vertex) float64 { return float64(g.Out.Degree(v) * g.Out.Degree(v)) })
	if reach := bsp.AllReduce(g.Peer(), median, bsp.Max) * (edges / squares); reach > 0 && squares > 0 {
		return reach
	}
	return 0.5 // without weights, one level
}
