package worker

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyABarrierRestartsTheClockOfASuperstep(t *testing.T) {
	var p Progress
	p.init(0, new(pulse))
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

func TestPreparingIsLoadingAndNoPartOfASuperstep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p Progress
		p.init(0, new(pulse))
		p.start()
		p.Prepare(func() {
			time.Sleep(time.Hour)
			if _, busy := p.busy(); busy != 0 || p.report().Phase != string(Load) {
				t.Errorf("meanwhile it is busy for %v in %s", busy, p.report().Phase)
			}
		})
		time.Sleep(time.Second)
		_, busy := p.busy()
		if seconds := p.report().Seconds; busy != time.Second || seconds.Load != 3600 || seconds.Compute != 1 {
			t.Errorf("afterwards it is busy for %v, and has %+v", busy, seconds)
		}
	})
}
