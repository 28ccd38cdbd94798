package master

import (
	"context"
	"sync"
	"time"
)

// bell wakes one loop. Rings that come while the loop is busy count as one.
type bell chan struct{}

func newBell() bell { return make(bell, 1) }

func (b bell) ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}

// beacon wakes any number of waiters. Take the channel first, and then check the condition.
type beacon struct {
	mu    sync.Mutex
	fired chan struct{}
}

func (b *beacon) next() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.fired == nil {
		b.fired = make(chan struct{})
	}
	return b.fired
}

func (b *beacon) fire() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.fired != nil {
		close(b.fired)
		b.fired = nil
	}
}

// alarm receives a value at the earliest of the times that are not zero, or never.
func alarm(times ...time.Time) <-chan time.Time {
	var first time.Time
	for _, t := range times {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	if first.IsZero() {
		return nil
	}
	return time.After(time.Until(first))
}

// pause waits for a time, and reports false if ctx ended first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
