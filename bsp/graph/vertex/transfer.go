package vertex

import (
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/internal/memory"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
)

// roundBytes is what a task receives in one round.
const roundBytes = 4 << 20

// A transfer has the arrays in which lists arrive when they are too large for one exchange.
type transfer[T any] struct{ lists [][]T }

// allToAll is [bsp.AllToAll], which holds in memory all that comes from other workers. If that would not fit for some
// task, the lists go in rounds, into arrays that may be files. The result is good until the next collective.
func (r *transfer[T]) allToAll(p *bsp.Peer, out [][]T) [][]T {
	task := (*worker.Task)(p)
	if len(task.Config().Assignment.Workers) == 1 || !raw.Flat[T]() {
		return bsp.AllToAll(p, out)
	}
	sizes, longest := make([][]int, len(out)), 0
	for to, list := range out {
		sizes[to], longest = []int{len(list)}, max(longest, len(list))
	}
	longest = bsp.AllReduce(p, longest, bsp.Max)
	most := int64(longest*len(out)) * int64(raw.Size[T]())
	if most <= roundBytes || !slices.Contains(bsp.AllGather(p, task.Memory().Fits(most)), false) {
		return bsp.AllToAll(p, out)
	}
	r.lists = slices.Grow(r.lists[:0], len(out))[:len(out)]
	for from, size := range bsp.HandOver(p, sizes) {
		r.lists[from] = memory.Resize(task.Memory(), r.lists[from], size[0])
	}
	step := max(1, roundBytes/len(out)/max(1, raw.Size[T]()))
	for at := 0; at < longest; at += step {
		round := make([][]T, len(out))
		for to, list := range out {
			round[to] = list[min(at, len(list)):min(at+step, len(list))]
		}
		for from, list := range bsp.AllToAll(p, round) {
			copy(r.lists[from][min(at, len(r.lists[from])):], list)
		}
	}
	return r.lists
}
