package load

import (
	"runtime"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
)

// reclaim collects the garbage of a stage, so that the next can use its memory. A task's large arrays go back to the kernel at
// once, but those of many tasks in one worker are small, and would pile up to the size of the graph. It is collective.
func (l *loader) reclaim() {
	const worthwhile = 1 << 16 // vertices; a collection takes some milliseconds
	c := (*worker.Task)(l.p).Config()
	if len(c.Assignment.Workers) == l.p.Size() || l.Directory.Vertices() < worthwhile {
		return
	}
	bsp.AllGather(l.p, true)
	if c.Alone && l.placeInWorker() == 0 {
		runtime.GC()
	}
	bsp.AllGather(l.p, true)
}

// inHalves runs a stage that has no collectives. If a worker has far more tasks than cores, half of them wait for
// the memory that the others free. It is collective.
func (l *loader) inHalves(stage func()) {
	waits := tasksInWorker(l.p) >= 4*runtime.GOMAXPROCS(0) && l.placeInWorker()%2 == 1
	if !waits {
		stage()
	}
	l.reclaim()
	if waits {
		stage()
	}
}

func (l *loader) placeInWorker() int {
	return slices.Index((*worker.Task)(l.p).Config().Assignment.Ranks(), l.p.Rank())
}
