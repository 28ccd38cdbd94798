package worker

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestPreparingIsLoadingAndNoPartOfASuperstep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p Progress
		p.init(0)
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
