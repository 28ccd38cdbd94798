package master

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// The test's own goroutine stands for Raft's, which wait in Go's global run queue as one does that has yielded.
func TestABacklogInAPoolDoesNotStarveOtherGoroutines(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	const backlog = 5000
	var jobs sync.WaitGroup
	p := newPool(1, &jobs)
	p.places <- struct{}{}
	var queued, done atomic.Int64
	for range backlog {
		jobs.Go(func() {
			queued.Add(1)
			_ = p.do(t.Context(), time.Hour, func(context.Context) error { done.Add(1); return nil })
		})
	}
	for queued.Load() < backlog {
		runtime.Gosched()
	}
	<-p.places
	turns := 0
	for ; done.Load() < backlog; turns++ {
		runtime.Gosched()
	}
	jobs.Wait()
	if turns < backlog/4 {
		t.Errorf("another goroutine had %d turns while the pool did %d pieces of work", turns, backlog)
	}
}
