package worker

import (
	"context"
	"sync"
	"syscall"
	"time"
)

const (
	pulseInterval = 100 * time.Millisecond
	// leastStall is well above what a busy scheduler delays a timer by.
	leastStall = 500 * time.Millisecond
	keptStalls = 64
)

// pulse finds the times in which the worker's process did not run, as gaps between the beats of a timer. To a task's own
// clock they look like whatever it was doing, which is mostly waiting for the others.
type pulse struct {
	mu     sync.Mutex
	last   time.Time
	stalls []stall
	// used is the process's processor time at the last beat, and usual what it grew by since the beat before.
	used, usual time.Duration
}

type stall struct{ from, until time.Time }

// run beats until ctx ends.
func (p *pulse) run(ctx context.Context) {
	for ticker := time.NewTicker(pulseInterval); ; {
		p.mu.Lock()
		p.beat(time.Now())
		p.mu.Unlock()
		select {
		case <-ticker.C:
		case <-ctx.Done():
			p.mu.Lock()
			defer p.mu.Unlock()
			p.last = time.Time{} // The silence from now on is no stall.
			return
		}
	}
}

func (p *pulse) beat(now time.Time) {
	used := processorTime()
	// The timer is also held up while the collector waits for a long copy to end, but then the process is at work.
	if gap := now.Sub(p.last); !p.last.IsZero() && gap >= leastStall && used-p.used-p.usual < gap/2 {
		p.stalls = append(p.stalls[max(0, len(p.stalls)-keptStalls+1):], stall{p.last, now})
	}
	p.last, p.used, p.usual = now, used, used-p.used
}

func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for a bad argument.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// stalled returns how much of the time d before now the process did not run. A short time costs one comparison.
func (p *pulse) stalled(now time.Time, d time.Duration) time.Duration {
	if d < leastStall {
		return 0
	}
	return p.overlap(now, d)
}

func (p *pulse) overlap(now time.Time, d time.Duration) (sum time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.last.IsZero() && now.Sub(p.last) >= leastStall {
		p.beat(now) // After a stall, a task may well run before the timer does.
	}
	for _, s := range p.stalls {
		sum += max(0, min(now.Sub(s.from), d)-max(now.Sub(s.until), 0))
	}
	return sum
}
