package attempt_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/attempt"
	"github.com/lockstep-bsp/lockstep/sync/group"
)

func TestAwaited(t *testing.T) {
	const ms = time.Millisecond
	waiting := func(d time.Duration) protocol.TaskReport { return protocol.TaskReport{Waiting: true, Since: d} }
	busy := func(d time.Duration) protocol.TaskReport { return protocol.TaskReport{Since: d} }
	// A worker's groom was heard from some time ago, and the worker's report then had some age.
	worker := func(ago, age time.Duration, task protocol.TaskReport) (w attempt.Worker) {
		w.Hear(protocol.AttemptReport{State: protocol.Working, Age: age, Tasks: []protocol.TaskReport{task}}, at(100).Add(-ago))
		return w
	}
	unlinked := worker(0, 2000*ms, busy(0))
	unlinked.State = protocol.Failed
	type workers = []attempt.Worker
	for name, c := range map[string]struct {
		workers workers
		overdue string
		want    string
	}{
		"short supersteps":         {workers{worker(0, 0, waiting(ms)), worker(0, 100*ms, busy(ms))}, "", "[]"},
		"a slow task":              {workers{worker(0, 0, waiting(900*ms)), worker(0, 100*ms, busy(900*ms))}, "", "[task 1 on groom g1]"},
		"all compute":              {workers{worker(0, 0, busy(900*ms)), worker(0, 0, busy(900*ms))}, "", "[]"},
		"all wait for the log":     {workers{worker(0, 0, waiting(900*ms)), worker(0, 0, waiting(900*ms))}, "", "[]"},
		"the barrier is past":      {workers{worker(400*ms, 0, waiting(900*ms)), worker(0, 0, busy(300*ms))}, "", "[]"},
		"just stopped, in a wait":  {workers{worker(0, 0, busy(800*ms)), worker(0, 800*ms, waiting(ms))}, "", "[]"},
		"one is sending to it":     {workers{worker(0, 0, waiting(800*ms)), worker(0, 0, busy(800*ms)), worker(0, 900*ms, busy(ms))}, "", "[]"},
		"stopped":                  {workers{worker(0, 0, busy(2000*ms)), worker(0, 2000*ms, waiting(ms))}, "", "[task 1 on groom g1, whose worker has been silent for 2 s]"},
		"a groom was just killed":  {workers{unlinked, worker(900*ms, 0, waiting(ms))}, "", "[]"},
		"a groom is overdue":       {workers{unlinked, worker(2000*ms, 0, waiting(ms))}, "g1", "[task 1 on groom g1, which has been silent for 2 s]"},
		"a new leader has no news": {workers{worker(0, 0, waiting(900*ms)), worker(0, 0, busy(900*ms)), {}}, "g2", "[]"},
	} {
		for rank, w := range c.workers {
			for i := range w.Tasks {
				w.Tasks[i].Rank = rank
			}
		}
		overdue := map[string]time.Duration{c.overdue: 2 * time.Second}
		got := attempt.Awaited(placed(len(c.workers), group.Step), c.workers, func(groom string) time.Duration { return overdue[groom] })
		if fmt.Sprint(got) != c.want {
			t.Errorf("%s: got %v, want %s", name, got, c.want)
		}
	}
}

func TestALaterAttemptKeepsTheStallsAndUntilItHasItsOwnTheTimelines(t *testing.T) {
	job := placed(2, group.Step)
	stalled := protocol.TaskReport{Rank: 1, Superstep: 1, Stalled: 2}
	stalled.Timeline.Add(0, wire.Span{Stalled: 2})
	job.Progress = attempt.Progress(job, []attempt.Worker{{}, heard(1, protocol.Working, nil, stalled)})

	job.Group.Epoch, job.Placement.Workers = 2, []string{"g3", "g4"}
	got := attempt.Progress(job, []attempt.Worker{heard(1, protocol.Working, nil, protocol.TaskReport{Stalled: 3}), {}})
	if want := "[task 0 on groom g3 did not run for 3.0 s task 1 on groom g1 did not run for 2.0 s]"; fmt.Sprint(got.Stalls) != want {
		t.Errorf("got %v, want %s", got.Stalls, want)
	}
	if line := got.Timelines[1]; line.Supersteps != 1 || line.Spans[0].Stalled != 2 {
		t.Errorf("the timeline is %+v", line)
	}
}

func TestAStallThatOutlastsItsAttemptIsKept(t *testing.T) {
	workers := []attempt.Worker{heard(1, protocol.Working, nil, protocol.TaskReport{}), heard(1, protocol.Working, nil)}
	workers[1].Age = 3 * time.Second
	if got := fmt.Sprint(attempt.Progress(placed(2, group.Step), workers).Stalls); got != "[task 1 on groom g1 did not run for 3.0 s]" {
		t.Error(got)
	}
}
