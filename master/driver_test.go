package master

import (
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

func TestAnAttemptsReportsOutliveTheStartOfTheNext(t *testing.T) {
	in := func(epoch uint64) *state.Job {
		job := &state.Job{Placement: &state.Placement{Workers: []string{"g1"}}}
		job.Group.Epoch = epoch
		return job
	}
	d := driver{heard: newSignal()}
	first := d.follow(in(1))
	d.hear(in(1), protocol.AttemptReport{State: protocol.Working})
	if d.reports(in(2))[0].State == protocol.Working || first()[0].State != protocol.Working {
		t.Errorf("the first attempt has %+v, and the second %+v", first(), d.reports(in(2)))
	}
}
