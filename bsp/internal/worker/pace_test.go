package worker

import (
	"testing"
	"time"
)

func TestCheckpointsCostUnderFivePercent(t *testing.T) {
	for _, c := range []struct {
		superstep, cost time.Duration
		size            int64
	}{
		{time.Millisecond, 5 * time.Millisecond, 100},
		{100 * time.Millisecond, 2 * time.Second, 400 << 20},
		{time.Minute, time.Second, 1 << 20},
	} {
		now := time.Unix(0, 0)
		p := pace{since: now}
		var spent time.Duration
		for step := int64(1); step <= 10_000; step++ {
			if now = now.Add(c.superstep); p.due(now, step, func() int64 { return c.size }) {
				p.saved(now, now.Add(c.cost), step)
				now, spent = now.Add(c.cost), spent+c.cost
			}
			if elapsed := now.Sub(time.Unix(0, 0)); spent > elapsed/20 {
				t.Fatalf("%+v: checkpoints took %v of the first %v", c, spent, elapsed)
			}
		}
		if spent == 0 {
			t.Errorf("%+v: no checkpoint", c)
		}
	}
}

func TestCheckpointEveryNSurvivesTurnsOfSeveralSupersteps(t *testing.T) {
	p := pace{every: 4}
	var got [5]int64
	for step, n := int64(3), 0; n < len(got); step += 3 {
		if p.due(time.Time{}, step, nil) {
			p.saved(time.Time{}, time.Time{}, step)
			got[n], n = step, n+1
		}
	}
	if want := [5]int64{6, 9, 12, 18, 21}; got != want {
		t.Errorf("saved at %v, want %v", got, want)
	}
}
