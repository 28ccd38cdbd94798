package load

import (
	"math/bits"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/parallel"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
)

// shuffle sends each edge to the owners of its two ends, and returns the edges that this task is sent.
// It goes in small rounds, and fills the blocks that it has emptied, so the edges are never in memory twice.
func (l *loader) shuffle(own *blockList) *blockList {
	p := l.p
	if p.Size() == 1 {
		return own
	}
	l.reclaim()
	defer l.reclaim()
	edges, parts := own.blocks, pieces(own.blocks)
	perRound := max(8/tasksInWorker(p), 2*p.Cores()-1)
	received, buffers := &blockList{budget: l.budget, weighted: own.weighted}, make([]block, perRound)
	var sent int // the ends of edges[0] that have left
	var spilled []*block
	var lists [2]block
	router := newRouter(p, l.First)
	var arrived []uint32
	for turn := range bsp.AllReduce(p, (len(parts)+perRound-1)/perRound, bsp.Max) {
		round := slices.Clone(parts[:min(perRound, len(parts))])
		parts = parts[len(round):]
		parallel.For(p.Cores(), len(round), func(_, i int) { round[i] = round[i].open(&buffers[i], true) })
		// Two sets of lists take turns, since a receiver in the same process reads them until its next collective.
		ends, weights := router.route(round, &lists[turn%2])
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

		arrived = arrived[:0]
		if !own.weighted {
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

// A router sorts edges by the tasks of their ends. For a task behind a link it also sorts them by the high bits of the end
// that the task owns, since the mesh leaves out the bits that a run of edges shares. The rows do not show this order.
type router struct {
	cores int
	first []uint32
	// owners has the task of the least global number with each value of the bits from ownerShift up.
	owners                  []uint16
	ownerShift, bucketShift uint
	cursors                 [][]uint32 // by piece
}

func newRouter(p *bsp.Peer, first []uint32) *router {
	const ownerBits, bucketBits = 12, 10
	vertices := first[len(first)-1]
	r := &router{cores: p.Cores(), first: first, ownerShift: uint(max(bits.Len32(vertices)-ownerBits, 0)), bucketShift: 32}
	if len((*worker.Task)(p).Config().Assignment.Workers) > 1 {
		r.bucketShift = uint(max(bits.Len32(vertices)-bucketBits, 0))
	}
	for global, task := uint64(0), uint16(0); global < uint64(vertices); global += 1 << r.ownerShift {
		for uint64(first[task+1]) <= global {
			task++
		}
		r.owners = append(r.owners, task)
	}
	return r
}

// bucket rises with the global number, and no two tasks share one.
func bucket(global uint32, shift uint, task int) int { return int(uint64(global)>>shift) + task }

// choose gives each end of some edges its cursor, and counts the uses of each. A target has cursor 0 if one task owns both
// ends. With 64 tasks, the table of owners is three times faster than a binary search.
func (r *router) choose(cursors []uint32, counts []int, ends []uint32) {
	owners, first, ownerShift, bucketShift := r.owners, r.first[1:], r.ownerShift%32, r.bucketShift%64
	for e := 0; e+1 < len(ends); e += 2 {
		src, dst := ends[e], ends[e+1]
		from, to := int(owners[src>>ownerShift]), int(owners[dst>>ownerShift])
		for first[from] <= src {
			from++
		}
		for first[to] <= dst {
			to++
		}
		x, y := 2*bucket(src, bucketShift, from)+1, (2*bucket(dst, bucketShift, to)+2)&-raw.OneIf(from != to)
		cursors[e], cursors[e+1] = uint32(x), uint32(y)
		counts[x]++
		counts[y]++
	}
}

// route copies edges into a list for each task, in the space of a block.
func (r *router) route(parts []block, space *block) (ends [][]uint32, weights [][]float64) {
	tasks := len(r.first) - 1
	r.cursors = append(r.cursors, make([][]uint32, max(0, len(parts)-len(r.cursors)))...)
	next := make([][]int, len(parts)) // where each piece's edges go
	parallel.For(r.cores, len(parts), func(_, i int) {
		r.cursors[i] = slices.Grow(r.cursors[i][:0], len(parts[i].ends))[:len(parts[i].ends)]
		next[i] = make([]int, 2*bucket(r.first[tasks], r.bucketShift, tasks)+cacheLine)
		r.choose(r.cursors[i], next[i], parts[i].ends)
	})
	starts, size := make([]int, tasks+1), 0
	for task := range tasks {
		for side := 1; side <= 2; side++ {
			for b := bucket(r.first[task], r.bucketShift, task); b <= bucket(r.first[task+1], r.bucketShift, task); b++ {
				for _, counts := range next {
					counts[2*b+side], size = size, size+counts[2*b+side]
				}
			}
		}
		starts[task+1] = size
	}
	for _, counts := range next { // An edge inside one task is also written to a spare place, which is cheaper than a branch.
		counts[0], size = size, size+cacheLine
	}
	space.ends = slices.Grow(space.ends[:0], 2*size)[:2*size]
	if len(parts) > 0 && parts[0].weights != nil {
		space.weights = slices.Grow(space.weights[:0], size)[:size]
	}
	parallel.For(r.cores, len(parts), func(_, i int) {
		next, cursors, to := next[i], r.cursors[i], raw.Slice[uint64](raw.Bytes(space.ends))
		for e, edge := range raw.Slice[uint64](raw.Bytes(parts[i].ends)) {
			first, second := cursors[2*e], cursors[2*e+1]
			x, y := next[first], next[second]
			next[first], next[second] = x+1, y+raw.OneIf(second != 0)
			to[x], to[y] = edge, edge
			if space.weights != nil {
				space.weights[x], space.weights[y] = parts[i].weights[e], parts[i].weights[e]
			}
		}
	})
	ends, weights = make([][]uint32, tasks), make([][]float64, tasks)
	for task := range tasks {
		ends[task] = space.ends[2*starts[task] : 2*starts[task+1]]
		if space.weights != nil {
			weights[task] = space.weights[starts[task]:starts[task+1]]
		}
	}
	return ends, weights
}

// cacheLine is the number of words that keeps one core's counters away from another's.
const cacheLine = 16
