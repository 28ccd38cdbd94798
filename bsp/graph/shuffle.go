package graph

import (
	"github.com/lockstep-bsp/lockstep/bsp"
)

// shuffle sends each edge to the owners of its two ends, and returns the edges that this task is sent.
// It goes a block at a time and discards each, so that the edges are never in memory twice.
func (g *Graph) shuffle(edges []*block, weighted bool) []*block {
	p := g.peer
	if p.Size() == 1 {
		return edges
	}
	var received []*block
	for round := range bsp.AllReduce(p, len(edges), bsp.Max) {
		ends, weights := make([][]uint32, p.Size()), make([][]float64, p.Size())
		if round < len(edges) {
			g.route(edges[round], ends, weights)
			edges[round].discard()
		}
		if ends = bsp.HandOver(p, ends); weighted {
			weights = bsp.HandOver(p, weights)
		}
		for task := range ends {
			received = append(received, &block{ends: ends[task], weights: weights[task]})
		}
	}
	return received
}

// route copies a block's edges into new lists, one for each task.
func (g *Graph) route(b *block, ends [][]uint32, weights [][]float64) {
	parts, names := pieces([]*block{b}), g.names
	next := make([][]int, len(parts)) // where each piece's edges go in each list
	g.Parallel(len(parts), func(_, i int) {
		counts, part := make([]int, len(ends), len(ends)+cacheLine), parts[i].ends
		for e := 0; e+1 < len(part); e += 2 {
			from, to := names.owner(part[e]), names.owner(part[e+1])
			counts[from]++
			counts[to] += oneIf(from != to)
		}
		next[i] = counts
	})
	for task := range ends {
		size := 0
		for _, counts := range next {
			counts[task], size = size, size+counts[task]
		}
		if ends[task] = make([]uint32, 2*size); b.weights != nil {
			weights[task] = make([]float64, size)
		}
	}
	g.Parallel(len(parts), func(_, i int) {
		next, part := next[i], parts[i]
		for e := range len(part.ends) / 2 {
			src, dst := part.ends[2*e], part.ends[2*e+1]
			from, to := names.owner(src), names.owner(dst)
			// An edge inside one task is written twice to one place, which is cheaper than a branch.
			x, y := next[from], next[to]
			next[from], next[to] = x+1, y+1
			ends[from][2*x], ends[from][2*x+1] = src, dst
			ends[to][2*y], ends[to][2*y+1] = src, dst
			if part.weights != nil {
				weights[from][x], weights[to][y] = part.weights[e], part.weights[e]
			}
		}
	})
}

// cacheLine is the number of words that keeps one core's counters away from another's.
const cacheLine = 16

// oneIf compiles to no branch, for conditions that a processor cannot predict.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
