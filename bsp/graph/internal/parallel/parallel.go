// Package parallel spreads loops over the cores of one task.
package parallel

import (
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/lockstep-bsp/lockstep/bsp/internal/memory"
)

// Chunk is the number of edges and vertices in a piece of work: some tens of microseconds.
const Chunk = 1 << 15

// For runs n pieces of work on the calling goroutine and up to cores-1 others. A panic in any of
// them continues on the caller, where the peer can report it.
func For(cores, n int, work func(core, i int)) {
	if cores = min(cores, n); cores <= 1 {
		for i := range n {
			work(0, i)
		}
		return
	}
	var next atomic.Int64
	var failure atomic.Pointer[any]
	run := func(core int) {
		defer func() {
			if cause := recover(); cause != nil {
				next.Store(int64(n))
				failure.CompareAndSwap(nil, new(memory.WithStack(cause)))
			}
		}()
		debug.SetPanicOnFault(true)
		for i := next.Add(1) - 1; i < int64(n); i = next.Add(1) - 1 {
			work(core, int(i))
		}
	}
	var others sync.WaitGroup
	for core := 1; core < cores; core++ {
		others.Go(func() { run(core) })
	}
	run(0)
	others.Wait()
	if cause := failure.Load(); cause != nil {
		panic(*cause)
	}
}

// Paced is [For] for work that may touch mapped files.
func Paced(budget *memory.Budget, cores, n int, work func(core, i int)) {
	For(cores, n, func(core, i int) {
		budget.Pace()
		work(core, i)
	})
}

// Ranges runs work over the numbers from 0 to n, a range at a time.
func Ranges(cores, n int, work func(from, to int)) {
	For(cores, (n+Chunk-1)/Chunk, func(_, i int) { work(i*Chunk, min(n, (i+1)*Chunk)) })
}

// Gather sets to[i] to from[places[i]].
func Gather[T any, I ~uint32](cores int, to, from []T, places []I) {
	Ranges(cores, len(places), func(first, end int) {
		to, from := to[first:end], from
		for i, place := range places[first:end] {
			to[i] = from[place]
		}
	})
}
