package master

import (
	"context"
	"sync"
	"time"
)

// signal wakes one loop. Notifications that come while the loop is busy count as one.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (b signal) notify() {
	select {
	case b <- struct{}{}:
	default:
	}
}

// broadcast wakes any number of waiters. Take the channel first, and then check the condition.
type broadcast struct {
	mu       sync.Mutex
	notified chan struct{}
}

func (b *broadcast) next() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.notified == nil {
		b.notified = make(chan struct{})
	}
	return b.notified
}

func (b *broadcast) notify() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.notified != nil {
		close(b.notified)
		b.notified = nil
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
