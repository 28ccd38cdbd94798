package worker

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// Each use takes a second. In one of them the pulse also misses five seconds, as it does in a process that is stopped.
func TestAStallIsBookedAsSuchWhereverItFalls(t *testing.T) {
	for _, stopped := range []string{"load", "compute", "send", "wait", "checkpoint"} {
		for _, timerWakesFirst := range []bool{false, true} {
			synctest.Test(t, func(t *testing.T) {
				p := new(Progress)
				p.init(0, &pulse{last: time.Now()})
				spend := func(use string) {
					p.pulse.beat(time.Now())
					for range time.Second / pulseInterval {
						time.Sleep(pulseInterval)
						p.pulse.beat(time.Now())
					}
					if use == stopped {
						if time.Sleep(5 * time.Second); timerWakesFirst {
							p.pulse.beat(time.Now())
						}
					}
				}
				p.start()
				p.Prepare(func() { spend("load") })
				spend("compute")
				began := time.Now()
				spend("send")
				p.communicated(began)
				p.beginWait(false)
				spend("wait")
				p.endWait(false)
				p.endSuperstep(0)
				spend("checkpoint")
				p.endCheckpoint()

				want := wire.Span{Compute: 1, Communicate: 1, Wait: 1, Checkpoint: 1, Stalled: 5}
				if stopped == "load" {
					want.Stalled = 0 // The timeline has only supersteps.
				}
				if r := p.report(); r.Stalled != 5 || fmt.Sprintf("%.1v", r.Timeline.Spans) != fmt.Sprintf("%.1v", []wire.Span{want}) {
					t.Errorf("stopped in %s: stalled for %v s, with %+v", stopped, r.Stalled, r.Timeline.Spans)
				}
			})
		}
	}
}

func TestAGapInWhichTheProcessWorkedIsNoStall(t *testing.T) {
	now := time.Now()
	p := &pulse{last: now.Add(-5 * time.Second), used: processorTime() - 5*time.Second}
	if got := p.stalled(now, time.Minute); got != 0 {
		t.Errorf("stalled for %v", got)
	}
}

func TestALongWaitIsNoStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := new(pulse)
		ctx, stop := context.WithCancel(t.Context())
		go p.run(ctx)
		time.Sleep(time.Minute)
		stop()
		time.Sleep(time.Minute)
		if got := p.stalled(time.Now(), 2*time.Minute); got != 0 {
			t.Errorf("stalled for %v", got)
		}
	})
}
