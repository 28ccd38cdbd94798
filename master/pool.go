package master

import (
	"context"
	"runtime"
	"sync"
)

// pool runs work that can wait. It bounds how much of it runs at once, and lets the rest of the process go first.
type pool struct {
	places    chan struct{}
	turnstile sync.Mutex
}

func newPool(size int) *pool { return &pool{places: make(chan struct{}, size)} }

func (p *pool) do(ctx context.Context, work func() error) error {
	select {
	case p.places <- struct{}{}:
		defer func() { <-p.places }()
		p.giveWay()
		return work()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// giveWay lets one piece of work start for each pass through the goroutines that are ready to run.
//
// Go has no priorities. Whoever leaves a pool wakes the next on its own processor, so a backlog never lets that
// processor's queue empty, and Go then serves its global queue only once in 61 turns. Raft waits in the global
// queue after each write and for each message: behind a thousand jobs that was 900 ms, which loses the lead.
func (p *pool) giveWay() {
	p.turnstile.Lock()
	defer p.turnstile.Unlock()
	runtime.Gosched()
}
