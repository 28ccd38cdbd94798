package worker

import (
	"testing"
	"time"
)

func TestOnlyABarrierRestartsTheClockOfASuperstep(t *testing.T) {
	var p Progress
	p.init(0)
	p.start()
	pass := func(d time.Duration) { p.met = p.met.Add(-d) }
	round := func(collective bool, wantHours int) {
		t.Helper()
		pass(time.Hour)
		p.beginWait(collective)
		pass(24 * time.Hour) // an outage, which is not the task's doing
		p.endWait(collective)
		if _, busy := p.busy(); int(busy.Hours()) != wantHours {
			t.Errorf("the task has been busy for %v, want %d hours", busy, wantHours)
		}
	}
	round(true, 1)
	round(true, 2)
	round(false, 0)
}
