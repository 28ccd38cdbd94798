package graph

import (
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
)

// shuffle sends each edge to the owners of its two ends, and returns the edges that this task is sent.
// It goes in small rounds, and fills the blocks that it has emptied, so the edges are never in memory twice.
func (g *Graph) shuffle(edges []*block, weighted bool) []*block {
	p := g.peer
	if p.Size() == 1 {
		return edges
	}
	parts, perRound := pieces(edges), max(8, 2*g.Cores())
	received, sent := blockList{weighted: weighted}, 0
	for range bsp.AllReduce(p, (len(parts)+perRound-1)/perRound, bsp.Max) {
		round := parts[:min(perRound, len(parts))]
		parts = parts[len(round):]
		ends, weights := outbox[uint32](g), outbox[float64](g)
		g.route(round, ends, weights)
		for _, part := range round {
			if sent += len(part.ends); sent == len(edges[0].ends) {
				received.spare, edges, sent = append(received.spare, edges[0]), edges[1:], 0
			}
		}

		var room []block
		for _, list := range bsp.AllToAll(p, ends) {
			for len(list) > 0 {
				part := received.extend(len(list))
				room, list = append(room, part), list[copy(part.ends, list):]
			}
		}
		if weighted {
			for _, list := range bsp.AllToAll(p, weights) {
				for ; len(list) > 0; room = room[1:] {
					list = list[copy(room[0].weights, list):]
				}
			}
		}
	}
	for _, b := range received.spare {
		b.discard()
	}
	clear(g.buffers)
	return received.blocks
}

// route copies edges into a list for each task.
func (g *Graph) route(parts []block, ends [][]uint32, weights [][]float64) {
	names := g.names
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
		if ends[task] = slices.Grow(ends[task], 2*size)[:2*size]; size > 0 && parts[0].weights != nil {
			weights[task] = slices.Grow(weights[task], size)[:size]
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
