package attempt_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/attempt"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
	"github.com/lockstep-bsp/lockstep/sync/group"
)

// placed returns a job with one task on each of some grooms, released up to a kind of barrier.
func placed(grooms int, released group.Kind) *state.Job {
	job := &state.Job{Spec: new(wire.JobSpec), ID: "j", Input: &state.Input{Tasks: grooms}, Placement: &state.Placement{}}
	job.Group = group.Group{Epoch: 1, Members: grooms, Released: group.Barrier{Kind: released}}
	for i := range grooms {
		job.Placement.Workers, job.Placement.Tasks = append(job.Placement.Workers, fmt.Sprint("g", i)), append(job.Placement.Tasks, i)
	}
	return job
}

func at(second int64) time.Time { return time.Unix(second, 0) }

// heard returns a worker that was in a state from second 1 to another.
func heard(until int64, s protocol.AttemptState, f *protocol.Failure, tasks ...protocol.TaskReport) (w attempt.Worker) {
	for _, second := range []int64{1, until} {
		w.Hear(protocol.AttemptReport{State: s, Failure: f, Tasks: tasks}, at(second))
	}
	return w
}

func describe(c *state.Command) string {
	switch {
	case c == nil:
		return "goes on"
	case c.Win != nil:
		return fmt.Sprint("wins ", c.Win.Winner.Parts)
	case c.End != nil:
		return "fails: " + c.End.Message
	}
	return fmt.Sprintf("rolls back, avoiding %v, charged %v: %s", c.RollBack.Suspects, c.RollBack.Kind == state.Charged, c.RollBack.Cause)
}

func TestJudge(t *testing.T) {
	failed := func(kind protocol.FailureKind, message, peer string) attempt.Worker {
		return heard(9, protocol.Failed, &protocol.Failure{Kind: kind, Message: message, Peer: peer})
	}
	done := func(rank int) attempt.Worker {
		return heard(9, protocol.Done, nil, protocol.TaskReport{Rank: rank, Part: fmt.Sprint("p", rank), PartSize: 7, PartChecksum: 9})
	}
	type workers = []attempt.Worker
	working, link, crash := heard(9, protocol.Working, nil), failed(protocol.Link, "reset", "g1"), failed(protocol.Crash, "panic", "")
	for _, c := range []struct {
		released group.Kind
		workers  workers
		want     string
	}{
		{group.Step, workers{working, working}, "goes on"},
		{group.Finish, workers{done(0), working}, "goes on"},
		{group.Finish, workers{done(0), done(1)}, "wins [{p0 7 9} {p1 7 9}]"},
		{group.Step, workers{done(0), done(1)}, "rolls back, avoiding [], charged true: the workers ended without passing their finish barrier"},
		{group.Finish, workers{done(1), done(1)}, "rolls back, avoiding [], charged true: the worker of task 0 ended without reporting it"},
		{group.Step, workers{crash, failed(protocol.Fatal, "first", ""), failed(protocol.Fatal, "second", "")}, "fails: first"},
		{group.Step, workers{link, crash}, "rolls back, avoiding [g1], charged true: on groom g1: panic"},
		{group.Step, workers{heard(9, protocol.Failed, nil)}, "rolls back, avoiding [g0], charged true: on groom g0: the worker failed and gave no cause"},
		{group.Step, workers{failed(protocol.BadCheckpoint, "gone", "")}, "rolls back, avoiding [], charged true: on groom g0: gone"},
		// A link is blamed only once the groom at its other end has been heard after the grace.
		{group.Step, workers{link, heard(2, protocol.Working, nil)}, "goes on"},
		{group.Step, workers{link, working}, "rolls back, avoiding [g1 g0], charged true: on groom g0: reset"},
		{group.Step, workers{link, failed(protocol.Link, "timeout", "g2"), working}, "rolls back, avoiding [g1 g0], charged true: on groom g0: reset"},
		{0, workers{working, {}}, "rolls back, avoiding [g1], charged true: the worker did not start in time on groom g1"},
	} {
		verdict, _ := attempt.Judge(placed(len(c.workers), c.released), c.workers, attempt.Timings{LaunchBy: at(5), LinkGrace: 2 * time.Second}, at(10))
		if got := describe(verdict); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func TestTimelinesShareOneStrideAndKeepTheirSums(t *testing.T) {
	var workers []attempt.Worker
	for rank, supersteps := range []int64{1000, 100, 0} {
		task := protocol.TaskReport{Rank: rank}
		for superstep := range supersteps {
			task.Timeline.Add(superstep, wire.Span{Messages: 1})
		}
		workers = append(workers, heard(1, protocol.Working, nil, task))
	}
	var got []string
	for _, line := range attempt.Progress(placed(3, group.Step), workers).Timelines {
		var sum int64
		for _, span := range line.Spans {
			sum += span.Messages
		}
		got = append(got, fmt.Sprint(line.Stride, "×", len(line.Spans), "=", sum))
	}
	if want := []string{"8×125=1000", "8×13=100", "8×0=0"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestVerdictOfTheLargestJobFitsInAnEntryAndSaysWhatWasLeftOut(t *testing.T) {
	long := strings.Repeat("x", 1<<20)
	task := protocol.TaskReport{Superstep: math.MaxInt64, Stalled: 1, Part: long, PartSize: math.MaxInt64, Timeline: wire.Timeline{Stride: 1}}
	task.Timeline.Spans = slices.Repeat([]wire.Span{{Active: math.MaxInt64 / 256, Messages: math.MaxInt64 / 256}}, wire.MaxSpans)
	task.Summary = slices.Repeat([]wire.Fact{{Name: "a", Value: "b"}}, 10_000)
	task.PartChecksum, task.EdgePart, task.EdgePartSize, task.EdgePartChecksum = math.MaxUint32, long, math.MaxInt64, math.MaxUint32
	task.Stages = []wire.Stage{{Name: long[:32<<10-64]}}
	task.Preview = &wire.Preview{Text: long[:wire.MaxPreviewSize-64]}
	workers := make([]attempt.Worker, wire.MaxTasks)
	var ranks wire.Ranks
	for rank := range workers {
		ranks = append(ranks, rank)
		task.Rank, task.Counters = rank, map[string]int64{fmt.Sprint(rank, long[:500]): math.MaxInt64}
		workers[rank] = heard(1, protocol.Done, nil, task)
	}
	job := placed(wire.MaxTasks, group.Finish)
	job.Progress = &state.Progress{Stalls: slices.Repeat([]wire.Stall{{Groom: long[:64], Tasks: ranks, Seconds: 2}}, 100)}
	win, _ := attempt.Judge(job, workers, attempt.Timings{}, at(1))
	workers[0] = heard(1, protocol.Failed, &protocol.Failure{Message: long, Stack: long}, workers[0].Tasks...)
	rollBack, _ := attempt.Judge(job, workers, attempt.Timings{}, at(1))
	for _, c := range []*state.Command{win, rollBack} {
		if _, err := c.Encode(); err != nil {
			t.Error(err)
		}
	}
	if p := win.Win.Progress; p.Preview == nil || len(p.Stages) == 0 {
		t.Error("the preview or the stages were left out")
	}
	summary := win.Win.Progress.Summary
	if got := fmt.Sprint(summary[len(summary)-2:]); !strings.Contains(got, "summary lines left out") || !strings.Contains(got, "counters left out 512") {
		t.Errorf("the summary ends with %s", got)
	}
}

func TestAJobsPeakIsItsLargestWorkersAndItsSpillIsTheirSum(t *testing.T) {
	workers := []attempt.Worker{heard(1, protocol.Done, nil, protocol.TaskReport{}), heard(1, protocol.Done, nil, protocol.TaskReport{Rank: 1})}
	workers[0].PeakMemory, workers[0].Spilled, workers[1].PeakMemory, workers[1].Spilled = 70, 5, 40, 6
	if got := attempt.Progress(placed(2, group.Finish), workers); got.PeakMemory != 70 || got.Spilled != 11 {
		t.Errorf("got %+v", got)
	}
	workers = []attempt.Worker{heard(1, protocol.Failed, &protocol.Failure{Kind: protocol.Fatal})}
	workers[0].PeakMemory = 90
	if verdict, _ := attempt.Judge(placed(1, group.Step), workers, attempt.Timings{}, at(1)); verdict.End.Progress.PeakMemory != 90 {
		t.Errorf("of a worker whose tasks never reported, got %+v", verdict.End.Progress)
	}
}
