package display

import (
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

func TestTheLiveLineNamesTheRunningStage(t *testing.T) {
	job := wire.JobStatus{Name: "plan", Phase: "compute", Superstep: 9, Stages: []wire.Stage{
		{Name: "wcc", Begun: true, Ended: true}, {Name: "pagerank", Begun: true, Done: 5, Total: 20, Unit: "iterations"}, {Name: "lcc"},
	}}
	if got, want := activity(job), "plan: superstep 9, pagerank (stage 2 of 3), 5 of 20 iterations"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
