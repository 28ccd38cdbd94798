package load

// Rows that do not fit in memory are built in runs of vertices that do. One pass deals the edges out to the runs,
// through a scratch file. Then each run is built as a whole graph would be, and added to the files of the rows.
// So every file is written and read in order, and the rows have the same bytes as in memory.

import (
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/internal/memory"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// room returns the bytes that the rows of one run may take.
func (l *loader) room() int64 {
	const least = 4 << 10
	return max(l.budget.Size/8/int64(tasksInWorker(l.p)), least)
}

// workspace returns an array of n elements, which is s if that has room. It is a file only if it is larger than a
// run should be, and does not fit.
func workspace[T any](l *loader, s []T, n int) []T {
	if n > cap(s) && int64(n)*int64(raw.Size[T]()) <= l.room() {
		memory.Release(l.budget, s)
		return raw.Large[T](max(n, cap(s)+cap(s)/4))[:n]
	}
	return memory.Resize(l.budget, s, n)
}

// deal cuts the bands into runs, and returns the edges that each run's rows need, with the row's vertex first.
func (l *loader) deal(all bands, edges []*block, weighted bool, s sides) (runs []bands, dealt [][]*block) {
	walk, counts := l.measure(all, edges, s)
	runs = all.cut(func(band int) (entries int64) {
		for _, lane := range counts {
			entries += lane[band]
		}
		return entries
	}, weighted, l.room())
	if len(runs) == 0 {
		return nil, nil
	}
	runOf := make([]int32, 0, all.count()+1)
	for i, run := range runs {
		for range run.count() {
			runOf = append(runOf, int32(i))
		}
	}
	runOf = append(runOf, int32(len(runs)))

	// The buffers together take about as much memory as one run.
	file, size := l.budget.NewFile(), min(max(int(l.room())/8/len(runs)/walk.lanes, leastBlock), pieceSize)&^1
	buffers := make([][]runBuffer, walk.lanes)
	for lane := range buffers {
		buffers[lane] = make([]runBuffer, len(runs)+1)
		for run := range buffers[lane] {
			buffers[lane][run].ends = make([]uint32, size)
			if weighted {
				buffers[lane][run].weights = make([]float64, size/2)
			}
		}
	}
	walk.each(weighted, func(lane int, part block) {
		buffers := buffers[lane]
		for e := s.first; e < len(part.ends); e += s.step {
			v := part.ends[e]
			band, step := all.cursorOf(v, len(runOf)-1)
			b := &buffers[runOf[band]]
			b.ends[b.held], b.ends[b.held+1] = v, part.ends[e^1]
			if weighted {
				b.weights[b.held/2] = part.weights[e/2]
			}
			if b.held += 2 * step; b.held == size {
				b.flush(file)
			}
		}
	})
	dealt = make([][]*block, len(runs))
	for _, buffers := range buffers {
		for run := range dealt {
			buffers[run].flush(file)
			dealt[run] = append(dealt[run], buffers[run].dealt...)
		}
	}
	return runs, dealt
}

// A runBuffer gathers the edges that one lane deals to one run.
type runBuffer struct {
	block
	held  int
	dealt []*block
}

func (b *runBuffer) flush(file *memory.File) {
	held := b.view(0, b.held)
	b.dealt, b.held = append(b.dealt, new(held.spill(file))), 0
}

// spillRows joins the rows of n runs, which it asks for in order, in mapped files.
func spillRows(budget *memory.Budget, weighted bool, n int, run func(i int) *data.Rows) *data.Rows {
	offsets := memory.NewList[int64](budget).Spill()
	targets, heads := memory.NewList[Vertex](budget).Spill(), memory.NewList[Vertex](budget).Spill()
	weights, strengths := memory.NewList[float64](budget), memory.NewList[float64](budget)
	for i := range n {
		r := run(i)
		for v := range r.Offsets {
			r.Offsets[v] += int64(targets.Len())
		}
		offsets.Add(r.Offsets[:len(r.Heads)])
		targets.Add(r.Targets)
		heads.Add(r.Heads)
		if weighted {
			weights.Spill().Add(r.Weights)
			strengths.Spill().Add(r.Strengths)
		}
	}
	offsets.Add([]int64{int64(targets.Len())})
	all := &data.Rows{Offsets: offsets.Join(), Targets: targets.Join(), Heads: heads.Join()}
	if weighted {
		all.Weights, all.Strengths = weights.Join(), strengths.Join()
	}
	return all
}
