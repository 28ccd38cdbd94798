// Package attempt reads the reports of an attempt's workers: whether it has ended and why, and how far
// it has come. It is pure.
package attempt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/outputspec"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
	"github.com/lockstep-bsp/lockstep/sync/group"
)

// Worker is what the leader has heard from one member of an attempt.
type Worker struct {
	protocol.AttemptReport
	// Heard is when its groom last reported it, and FailedAt when it first reported a failure.
	Heard, FailedAt time.Time
}

// Hear records a report.
func (w *Worker) Hear(report protocol.AttemptReport, now time.Time) {
	if report.State == protocol.Failed && report.Failure == nil {
		report.Failure = &protocol.Failure{Message: "the worker failed and gave no cause"}
	}
	if report.State == protocol.Failed && w.FailedAt.IsZero() {
		w.FailedAt = now
	}
	if len(report.Tasks) == 0 {
		report.Tasks = w.Tasks
	}
	w.AttemptReport, w.Heard = report, now
}

// Timings are the deadlines of an attempt.
type Timings struct {
	// LaunchBy is when all workers must have reached their start barrier.
	LaunchBy time.Time
	// LinkGrace is how long a broken link waits for a better cause.
	LinkGrace time.Duration
	// Outage is how long storage may be away before that counts as one failed attempt.
	Outage time.Duration
}

// Judge returns the command that ends a placed job's attempt, or nil while it goes on. Then, unless it is
// zero, again is when the verdict may change though no report comes.
func Judge(job *state.Job, workers []Worker, t Timings, now time.Time) (verdict *state.Command, again time.Time) {
	j := judge{job, workers}
	// Each of these can cause those after it, so this order reports the cause and not its victims.
	if w, groom := j.failed(protocol.Fatal); w != nil && w.Failure.Shortage && job.Placement.Packed() {
		return j.rollBack(state.Crowded, onGroom(groom, w.Failure), ""), again
	} else if w != nil {
		return j.fail(w.Failure.Message, w.Failure.Stack), again
	}
	if w, groom := j.failed(protocol.Outage); w != nil {
		return j.rollBack(outageKind(job, t, now), onGroom(groom, w.Failure), "", groom), again
	}
	if w, _ := j.failed(protocol.Diverged); w != nil && job.Divergence == "" {
		return j.rollBack(state.Diverged, w.Failure.Message, ""), again
	} else if w != nil {
		return j.fail(w.Failure.Message, ""), again // It had no checkpoint to differ from.
	}
	if w, groom := j.failed(protocol.BadCheckpoint); w != nil {
		kind := state.BadCheckpoint
		if job.Group.Latest() == nil {
			kind = state.Charged // There is nothing to drop, so it could go on for ever.
		}
		return j.rollBack(kind, onGroom(groom, w.Failure), ""), again
	}
	if w, groom := j.failed(protocol.Crash); w != nil {
		return j.rollBack(state.Charged, onGroom(groom, w.Failure), w.Failure.Stack, groom), again
	}
	if w, _ := j.failed(protocol.Link); w != nil {
		return j.brokenLink(t.LinkGrace, now)
	}
	if !slices.ContainsFunc(workers, func(w Worker) bool { return w.State != protocol.Done }) {
		return j.win(), again
	}
	switch by := job.StopBy(); {
	case job.Group.Released.Kind == group.Finish:
		return nil, again
	case len(job.Stops) > 0 && Loading(job, workers):
		return j.halt(false), again
	case !by.IsZero() && !now.Before(by):
		return j.halt(true), again
	case job.Launched():
		return nil, by
	case now.Before(t.LaunchBy):
		return nil, t.LaunchBy
	}
	return j.lateLaunch(), again
}

type judge struct {
	job     *state.Job
	workers []Worker
}

// failed returns the worker of the lowest rank with a kind of failure, and its groom.
func (j judge) failed(kind protocol.FailureKind) (*Worker, string) {
	for member := range j.workers {
		if w := &j.workers[member]; w.State == protocol.Failed && w.Failure.Kind == kind {
			return w, j.job.Placement.Workers[member]
		}
	}
	return nil, ""
}

// brokenLink blames the network only once every groom has shown, after the grace, that it is alive and
// has nothing worse to report. A groom that stays silent loses its lease, which is then the cause.
func (j judge) brokenLink(grace time.Duration, now time.Time) (*state.Command, time.Time) {
	first := -1
	var suspects []string
	mentions := map[string]int{}
	for member, w := range j.workers {
		if w.State != protocol.Failed || w.Failure.Kind != protocol.Link {
			continue
		}
		if first < 0 || w.FailedAt.Before(j.workers[first].FailedAt) {
			first = member
		}
		for _, groom := range []string{w.Failure.Peer, j.job.Placement.Workers[member]} {
			if mentions[groom]++; mentions[groom] == 1 && slices.Contains(j.job.Placement.Workers, groom) {
				suspects = append(suspects, groom)
			}
		}
	}
	w := j.workers[first]
	settled := w.FailedAt.Add(grace)
	if now.Before(settled) || slices.ContainsFunc(j.workers, func(w Worker) bool { return w.Heard.Before(settled) }) {
		return nil, time.Time{} // The next heartbeat brings the next verdict.
	}
	slices.SortStableFunc(suspects, func(a, b string) int { return mentions[b] - mentions[a] })
	cause := onGroom(j.job.Placement.Workers[first], w.Failure)
	return j.rollBack(state.Charged, cause, "", suspects[:min(len(suspects), 2)]...), time.Time{}
}

func (j judge) lateLaunch() *state.Command {
	var late []string
	for member, w := range j.workers {
		if w.State == protocol.Starting {
			late = append(late, j.job.Placement.Workers[member])
		}
	}
	cause := "the workers did not reach their start barrier in time"
	if len(late) > 0 {
		cause = "the worker did not start in time on groom " + strings.Join(late, ", ")
	}
	return j.rollBack(state.Charged, cause, "", late...)
}

func (j judge) win() *state.Command {
	if j.job.Group.Released.Kind != group.Finish {
		return j.rollBack(state.Charged, "the workers ended without passing their finish barrier", "")
	}
	winner := &state.Winner{Epoch: j.job.Group.Epoch}
	for rank, task := range Tasks(j.job, j.workers) {
		if task == nil {
			return j.rollBack(state.Charged, fmt.Sprintf("the worker of task %d ended without reporting it", rank), "")
		}
		part, edges, err := outputspec.Written(j.job.Spec, task)
		if err != nil {
			return j.fail(err.Error(), "")
		}
		if part.Name != "" {
			winner.Parts = append(winner.Parts, part)
		}
		if edges.Name != "" {
			winner.EdgeParts = append(winner.EdgeParts, edges)
		}
	}
	return &state.Command{Job: j.job.ID, Win: &state.Win{Winner: winner, Progress: Progress(j.job, j.workers)}}
}

func (j judge) halt(late bool) *state.Command {
	return &state.Command{Job: j.job.ID, Halt: &state.Halt{Epoch: j.job.Group.Epoch, Late: late}, Progress: Progress(j.job, j.workers)}
}

func (j judge) fail(message, stack string) *state.Command {
	c := Fail(j.job, message)
	c.End.Stack, c.End.Progress = protocol.Clip(stack, protocol.MaxFailureStack), Progress(j.job, j.workers)
	// A worker can outgrow its memory before its tasks have reported.
	if peak, _ := memory(j.workers); c.End.Progress == nil && peak > 0 {
		c.End.Progress = new(*cmp.Or(j.job.Progress, new(state.Progress)))
		c.End.Progress.PeakMemory = peak
	}
	return c
}

func (j judge) rollBack(kind state.FaultKind, cause, stack string, suspects ...string) *state.Command {
	c := RollBack(j.job, cause)
	f := c.RollBack
	f.Kind, f.Stack, f.Suspects, f.Progress = kind, protocol.Clip(stack, protocol.MaxFailureStack), suspects, Progress(j.job, j.workers)
	return c
}

// Fail returns the command that fails a job as it stands now.
func Fail(job *state.Job, message string) *state.Command {
	end := &state.End{State: wire.JobFailed, Epoch: job.Group.Epoch, Publishing: job.Winner != nil, Message: protocol.Clip(message, protocol.MaxFailureMessage)}
	return &state.Command{Job: job.ID, End: end}
}

// RollBack returns the command that ends a job's open attempt and charges for it.
func RollBack(job *state.Job, cause string) *state.Command {
	return &state.Command{Job: job.ID, RollBack: &state.Fault{Epoch: job.Group.Epoch, Cause: protocol.Clip(cause, protocol.MaxFailureMessage)}}
}

// AwaitStorage returns the command that ends a job's open attempt because storage is away or full.
func AwaitStorage(job *state.Job, cause string, t Timings, now time.Time) *state.Command {
	c := RollBack(job, cause)
	c.RollBack.Kind = outageKind(job, t, now)
	return c
}

// outageKind charges an outage once it has gone on for long, so that no job waits for ever.
func outageKind(job *state.Job, t Timings, now time.Time) state.FaultKind {
	if job.Outages > 0 && now.Sub(job.OutageSince) >= t.Outage {
		return state.Charged
	}
	return state.Outage
}

func onGroom(groom string, f *protocol.Failure) string {
	return fmt.Sprintf("on groom %s: %s", groom, f.Message)
}
