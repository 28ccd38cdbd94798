package load

import (
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/parallel"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// shuffle sends each edge to the owners of its two ends, and returns the edges that this task is sent.
// It goes in small rounds, and fills the blocks that it has emptied, so the edges are never in memory twice.
func (l *loader) shuffle(own *blockList) *blockList {
	p := l.p
	if p.Size() == 1 {
		return own
	}
	edges, parts, perRound := own.blocks, pieces(own.blocks), max(8, 2*l.p.Cores())
	received, sent, buffers := &blockList{budget: l.budget, weighted: own.weighted}, 0, make([]block, perRound)
	var spilled []*block
	endLists := [2][][]uint32{make([][]uint32, p.Size()), make([][]uint32, p.Size())}
	weightLists := [2][][]float64{make([][]float64, p.Size()), make([][]float64, p.Size())}
	var arrived []uint32
	for turn := range bsp.AllReduce(p, (len(parts)+perRound-1)/perRound, bsp.Max) {
		round := slices.Clone(parts[:min(perRound, len(parts))])
		parts = parts[len(round):]
		parallel.For(p.Cores(), len(round), func(_, i int) { round[i] = round[i].open(&buffers[i], true) })
		// Two sets of lists take turns, since a receiver in the same process reads them until its next collective.
		ends, weights := endLists[turn%2], weightLists[turn%2]
		l.route(round, ends, weights)
		for _, part := range round {
			if sent += len(part.ends); sent < edges[0].len() {
				continue
			} else if edges[0].spilled() {
				spilled = append(spilled, edges[0])
			} else {
				received.spare = append(received.spare, edges[0])
			}
			edges, sent = edges[1:], 0
		}

		if arrived = arrived[:0]; !own.weighted {
			for _, list := range bsp.AllToAll(p, ends) {
				received.add(list, nil)
			}
			continue
		}
		for _, list := range bsp.AllToAll(p, ends) {
			arrived = append(arrived, list...)
		}
		rest := arrived
		for _, list := range bsp.AllToAll(p, weights) {
			received.add(rest[:2*len(list)], list)
			rest = rest[2*len(list):]
		}
	}
	discard(append(spilled, received.spare...))
	return received
}

// route copies edges into a list for each task.
func (l *loader) route(parts []block, ends [][]uint32, weights [][]float64) {
	names := &l.Directory
	next := make([][]int, len(parts)) // where each piece's edges go in each list
	parallel.For(l.p.Cores(), len(parts), func(_, i int) {
		counts, part := make([]int, len(ends), len(ends)+cacheLine), parts[i].ends
		for e := 0; e+1 < len(part); e += 2 {
			from, to := names.Owner(part[e]), names.Owner(part[e+1])
			counts[from]++
			counts[to] += raw.OneIf(from != to)
		}
		next[i] = counts
	})
	for task := range ends {
		size := 0
		for _, counts := range next {
			counts[task], size = size, size+counts[task]
		}
		ends[task], weights[task] = slices.Grow(ends[task][:0], 2*size)[:2*size], weights[task][:0]
		if size > 0 && parts[0].weights != nil {
			weights[task] = slices.Grow(weights[task], size)[:size]
		}
	}
	parallel.For(l.p.Cores(), len(parts), func(_, i int) {
		next, part := next[i], parts[i]
		for e := range len(part.ends) / 2 {
			src, dst := part.ends[2*e], part.ends[2*e+1]
			from, to := names.Owner(src), names.Owner(dst)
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
