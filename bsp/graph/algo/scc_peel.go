package algo

import (
	"math"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// edgeCounts has a number for each direction.
type edgeCounts [2]uint32

const inward, outward = 0, 1

// peel takes the names of the owned vertices with no edge in or none out, for as long as that makes more of them, and
// returns the edges that the others have left. It is collective.
//
// It takes an exchange for each hop between tasks, but walks each edge once and builds nothing. So it is given the
// hops that cross a grid or a map of this size, and more while they achieve much. A long chain is left to the bypass.
func (r *remainder) peel() []edgeCounts {
	const hopsAtOnce, worthAHop = 4, 256 // vertices on each task
	p, left, owned := r.Peer(), graph.Fill(r.Graph, edgeCounts{}), r.Owned()
	r.Each(func(v graph.Vertex) { left[v] = edgeCounts{uint32(r.In.Degree(v)), uint32(r.Out.Degree(v))} })
	dead := r.Select(func(v graph.Vertex) bool { return min(left[v][inward], left[v][outward]) == 0 })
	var mirrors []graph.Vertex // for which left counts the losses that their owners have yet to hear of
	lose := func(v graph.Vertex, direction int, edges uint32) {
		if counts := &left[v]; v >= owned {
			if *counts == (edgeCounts{}) {
				mirrors = append(mirrors, v)
			}
			counts[direction] += edges
		} else if min(counts[inward], counts[outward]) > 0 {
			if counts[direction] -= edges; counts[direction] == 0 {
				dead = append(dead, v)
			}
		}
	}
	var losses []graph.Message[edgeCounts]
	type progress struct{ Peeled, Pending int }
	peeled, patience := 0, 2*int(math.Sqrt(float64(r.Vertices())))
	for hop := 1; ; hop++ {
		for ; len(dead) > 0; peeled++ {
			v := dead[len(dead)-1]
			dead, r.name[v] = dead[:len(dead)-1], graph.NoKey
			for direction, rows := range [...]*graph.Rows{inward: r.Out, outward: r.In} {
				for _, u := range rows.Of(v) {
					lose(u, direction, 1)
				}
			}
		}
		for _, u := range mirrors {
			losses, left[u] = append(losses, graph.Message[edgeCounts]{To: r.Key(u), Value: left[u]}), edgeCounts{}
		}
		for v, lost := range graph.Deliver(r.Graph, losses) {
			lose(v, inward, lost[inward])
			lose(v, outward, lost[outward])
		}
		if mirrors, losses = mirrors[:0], losses[:0]; hop%hopsAtOnce != 0 {
			continue
		}
		all := bsp.AllReduce(p, progress{peeled, len(dead)}, func(a, b progress) progress { return progress{a.Peeled + b.Peeled, a.Pending + b.Pending} })
		if all.Pending == 0 || hop > patience+all.Peeled/p.Size()/worthAHop {
			break
		}
	}
	for _, v := range dead {
		r.name[v] = graph.NoKey
	}
	return left
}
