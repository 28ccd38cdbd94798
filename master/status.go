package master

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/attempt"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

// watchInterval is how often a watching client hears of progress.
const watchInterval = 200 * time.Millisecond

// find returns a job from the state or the history. That there is none is checked with the other masters.
func (l *leader) find(ctx context.Context, id wire.JobID) (*state.Job, error) {
	if job, err := l.replica.Find(id); job != nil || err != nil {
		return job, err
	}
	if err := l.replica.Barrier(ctx); err != nil {
		return nil, err
	}
	return nil, rpc.Errorf(rpc.NotFound, "there is no job %.80q, or it is too old for the history", id)
}

func (l *leader) job(ctx context.Context, r protocol.JobRequest) (reply protocol.JobReply, err error) {
	confirm := l.replica.Barrier
	if r.Watch {
		held, cancel := context.WithTimeout(ctx, watchInterval)
		// A watcher that heard of no new master before all the old ones had gone would never find the cluster again.
		added := l.masterAdded.next()
		go func() {
			select {
			case <-added:
				cancel()
			case <-held.Done():
			}
		}()
		l.term.awaitJob(held, r.ID, func(j *state.Job) bool { return j.State != r.Known })
		cancel()
		confirm = l.replica.Verify // A watcher asks again in a moment, and should not fill the log.
	}
	job, err := l.find(ctx, r.ID)
	if err != nil {
		return reply, err
	}
	// A deposed leader would give a stale answer. But a job that has ended stays so, whoever leads.
	if !job.State.Ended() {
		if err := confirm(ctx); err != nil {
			return reply, err
		}
	}
	return protocol.JobReply{Status: l.status(ctx, job), Masters: l.members.addresses()}, nil
}

func (l *leader) detail(ctx context.Context, id wire.JobID) (wire.JobDetail, error) {
	job, err := l.find(ctx, id)
	if err == nil && !job.State.Ended() {
		err = l.replica.Verify(ctx)
	}
	if err != nil {
		return wire.JobDetail{}, err
	}
	d := wire.JobDetail{
		Status: l.status(ctx, job), Program: job.Spec.Program.Builtin, Inputs: job.Spec.Inputs,
		Events: job.Events, Attempts: slices.Clone(job.Attempts),
	}
	if executable := job.Spec.Program.Executable; executable != nil {
		d.Program = executable.Name
	}
	for _, s := range job.Spec.Settings {
		if job.Spec.Program.Builtin == protocol.StreamingProgram && s.Name == protocol.ScriptSetting {
			d.Program = s.Value
		}
	}
	if job.Placed() {
		d.Attempts[len(d.Attempts)-1].Superstep = job.Superstep()
	}
	if progress := cmp.Or(l.progress(job), job.Progress); progress != nil {
		d.Timelines = progress.Timelines
	}
	disclose(&d, job)
	return d, nil
}

// workers returns the reports of a job's open attempt, or nil.
func (l *leader) workers(job *state.Job) []attempt.Worker {
	if d := l.drivers.find(job.ID); d != nil && job.Placed() {
		return d.reports(job)
	}
	return nil
}

func (l *leader) progress(job *state.Job) *state.Progress {
	return attempt.Progress(job, l.workers(job))
}

// status joins what the log holds with what the workers have reported since.
func (l *leader) status(ctx context.Context, job *state.Job) wire.JobStatus {
	s := wire.JobStatus{
		ID: job.ID, Name: job.Spec.Name, User: job.User, Queue: job.Spec.Queue, Priority: job.Priority, State: job.State,
		Superstep: job.Superstep(), Epoch: job.Group.Epoch, ResumedFrom: job.ResumedFrom(), Checkpoint: job.Checkpoint(),
		SubmittedAt: job.SubmittedAt, StartedAt: optional(job.StartedAt), EndedAt: optional(job.EndedAt),
		Tasks: []wire.TaskStatus{}, Output: job.Spec.Output, OutputFormat: job.Spec.OutputFormat, EdgesOutput: job.Spec.EdgesOutput,
		Error: job.Error, FirstCause: job.FirstCause, LastCause: job.LastCause(), KilledBy: job.Killer(),
	}
	if job.State == wire.JobFailed {
		s.Stack = job.Stack
	}
	if until := job.EndedAt.Add(l.config.Timings.CheckpointLife); job.Resumable() && time.Now().Before(until) {
		s.ResumableUntil = &until
	}
	if job.Placement != nil && job.State != wire.Waiting && job.State != wire.Suspended {
		s.Slots = job.Placement.UsedSlots()
		for rank, member := range job.Placement.Tasks {
			s.Tasks = append(s.Tasks, wire.TaskStatus{Groom: job.Placement.Workers[member], Local: job.Placement.Local[rank], Superstep: s.Superstep})
		}
	}
	progress := job.Progress
	switch {
	case job.State == wire.Waiting:
		s.Reason = cmp.Or(l.initialiser.reason(job.ID), l.planner.reason(job))
	case job.State == wire.Suspended:
		s.Reason = job.SuspendedBy + " suspended it"
	case job.Placed():
		s.Suspending = job.Stopping(state.Suspension) != nil
		workers := l.workers(job)
		progress = cmp.Or(attempt.Totals(job, workers), progress)
		l.describeTasks(&s, job, workers)
	case job.State == wire.Running:
		s.Phase, s.Reason = "write", "its output is being published"
		if d := l.drivers.find(job.ID); d != nil && d.unpublished.Load() != nil {
			s.Reason = fmt.Sprintf("%s%v", protocol.AwaitsFiles, *d.unpublished.Load())
		}
	}
	if progress != nil {
		s.Seconds, s.Counters, s.Summary = progress.Seconds, progress.Counters, progress.Summary
		s.PeakMemory, s.Spilled, s.Sent, s.Stalls = progress.PeakMemory, progress.Spilled, progress.Sent, progress.Stalls
		s.Numbers, s.Stages = attempt.Numbers(s.Summary), progress.Stages
	}
	if stdin := job.Spec.Stdin; stdin != nil {
		for _, text := range []*string{&s.Error, &s.FirstCause, &s.LastCause} {
			*text = strings.ReplaceAll(*text, l.store.ArtifactURL(*stdin), "standard input")
		}
	}
	if job.Divergence != "" {
		s.Summary = append(slices.Clip(s.Summary), wire.Fact{Name: "started again", Value: job.Divergence})
	}
	if l.checkOwner(ctx, job) != nil {
		withhold(&s)
	}
	return s
}

// describeTasks fills in how far a running job's tasks are, and whom they wait for.
func (l *leader) describeTasks(s *wire.JobStatus, job *state.Job, workers []attempt.Worker) {
	tasks := attempt.Tasks(job, workers)
	var reasons []string
	if !job.Launched() {
		reasons = append(reasons, "its workers are starting")
	}
	if len(job.Stops) > 0 {
		reasons = append(reasons, fmt.Sprint("it stops at its next checkpoint: ", job.Stops[0]))
	}
	if job.Placement.Packed() {
		reasons = append(reasons, fmt.Sprintf("its %d tasks share %s", len(tasks), english.Plural(s.Slots, "slot", "")))
	}
	for rank, task := range tasks {
		if workers != nil {
			s.Tasks[rank].PID = workers[job.Placement.Tasks[rank]].PID
		}
		if task != nil {
			s.Phase, s.Tasks[rank].Superstep = cmp.Or(s.Phase, task.Phase), task.Superstep
		}
	}
	var awaited []string
	for _, h := range attempt.Awaited(job, workers, func(groom string) time.Duration { return l.leases.overdue(groom, l.config.Timings.Lease) }) {
		for _, rank := range h.Tasks {
			s.Tasks[rank].Awaited, s.Tasks[rank].Silent = true, h.Silent > 0
		}
		awaited = append(awaited, h.String())
	}
	const named = 3
	if len(awaited) > named {
		awaited = append(awaited[:named], "tasks on "+english.Plural(len(awaited)-named, "more groom", ""))
	}
	if len(awaited) > 0 {
		reasons = append(reasons, "the barrier awaits "+strings.Join(awaited, ", and "))
	}
	if tasks[0] != nil && tasks[0].Skipping != "" {
		reasons = append(reasons, "it goes on without a checkpoint: "+tasks[0].Skipping)
	}
	s.Reason = strings.Join(reasons, "; ")
}

func optional(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return &t
}
