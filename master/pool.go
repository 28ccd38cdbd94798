package master

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"
)

// pool runs work that can wait. It bounds how much of it runs at once, and lets the rest of the process go first.
type pool struct {
	places   chan struct{}
	yielding sync.Mutex
	// goroutines owns those that do the work.
	goroutines *sync.WaitGroup
}

// storePool is the size of each pool that calls a file system. A thread is blocked for each call to a local one.
const storePool = 32

var errHung = errors.New("the file system has not answered")

func newPool(size int, goroutines *sync.WaitGroup) *pool {
	return &pool{places: make(chan struct{}, size), goroutines: goroutines}
}

// do waits for a place, and then for the work until limit has passed or ctx ends. A file system can hang whatever
// its context says, so the work may go on after that, but no longer holds its place.
func (p *pool) do(ctx context.Context, limit time.Duration, work func(context.Context) error) error {
	select {
	case p.places <- struct{}{}:
		defer func() { <-p.places }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	p.yield()
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("%w for %v", errHung, limit))
	defer cancel()
	done := make(chan error, 1)
	p.goroutines.Go(func() { done <- work(ctx) })
	select {
	case err := <-done:
		if err == nil || ctx.Err() == nil {
			return err
		}
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// yield lets one piece of work start for each pass through the goroutines that are ready to run.
//
// Go has no priorities. Whoever leaves a pool wakes the next on its own processor, so a backlog never lets that
// processor's queue empty, and Go then serves its global queue only once in 61 turns. Raft waits in the global
// queue after each write and for each message: behind a thousand jobs that was 900 ms, which loses the lead.
func (p *pool) yield() {
	p.yielding.Lock()
	defer p.yielding.Unlock()
	runtime.Gosched()
}
