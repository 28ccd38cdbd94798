package state

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/lockstep-bsp/lockstep/bsp/private/output"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/sync/group"
)

// This file is the life of a job that meets no fault, in order: submit, initTasks, place, release, win,
// end and retire.

// Submit puts a job on the WAIT_QUEUE. Limits travel in commands, since replicas may be configured differently.
type Submit struct {
	User                    string
	Spec                    *wire.JobSpec
	SpecSize                int
	Resolved, EdgesResolved string `codec:",omitempty"`
	// MaxJobs bounds the waiting jobs, and MaxBytes the specs of all jobs.
	MaxJobs, MaxBytes int
}

func (s *State) submit(at time.Time, id wire.JobID, c *Submit) error {
	switch {
	case s.Knows(id):
		return nil
	case s.waitQueue.Len()+s.suspended >= c.MaxJobs:
		return rpc.Errorf(rpc.Failed, "the WAIT_QUEUE is at its limit of %d jobs; submit again when some have started", c.MaxJobs)
	case s.specBytes+c.SpecSize > c.MaxBytes:
		return rpc.Errorf(rpc.Failed, "the arguments and settings of the queued jobs are at their limit of %d MiB; "+
			"submit again when some have ended", c.MaxBytes>>20)
	}
	job := &Job{
		ID: id, User: c.User, Sequence: s.Submissions + 1, Spec: c.Spec, SpecSize: c.SpecSize, Resolved: c.Resolved, EdgesResolved: c.EdgesResolved,
		Priority: c.Spec.Priority, State: wire.Waiting, SubmittedAt: at,
	}
	for _, url := range job.outputs() {
		if err := s.outputs.check(url); err != nil {
			return err
		}
	}
	s.Submissions++
	job.note(at, wire.EventSubmitted, fmt.Sprintf("by %s to queue %s", c.User, c.Spec.Queue))
	s.jobs[id] = job
	s.index(job, +1)
	for _, l := range s.listeners {
		l.JobAdded(job)
	}
	return nil
}

// initTasks gives a job one task per split.
func (s *State) initTasks(at time.Time, job *Job, input *Input) error {
	if job.State.Ended() || job.Input != nil {
		return ErrStale
	}
	s.update(job, func(j *Job) {
		j.Input = input
		j.note(at, wire.EventInitialised, english.Plural(input.Tasks, "task", ""))
	})
	return nil
}

func (s *State) setPriority(at time.Time, job *Job, priority wire.Priority) error {
	if job.State.Ended() {
		return ErrStale
	}
	if priority != job.Priority {
		s.update(job, func(j *Job) {
			j.note(at, wire.EventPriority, fmt.Sprintf("from %v to %v", j.Priority, priority))
			j.Priority = priority
		})
	}
	return nil
}

// Place starts the attempt that follows After, unless its job or a groom has changed meanwhile.
type Place struct {
	After     protocol.AttemptID
	Placement *Placement
}

func (s *State) place(at time.Time, c Place) {
	job := s.jobs[c.After.Job]
	if job == nil || job.State != wire.Waiting || job.Input == nil || job.Attempt() != c.After || !s.fits(job, c.Placement) {
		return
	}
	s.Placements++
	s.Served[job.User] = s.Placements
	s.update(job, func(j *Job) {
		kind := wire.EventRecovered
		if j.Placement == nil {
			kind, j.StartedAt = wire.EventStarted, at
		}
		j.beginAttempt(at, c.Placement)
		where := "on " + english.Plural(len(c.Placement.Workers), "groom", "")
		if c.Placement.Packed() {
			where += ", packed into " + english.Plural(c.Placement.UsedSlots(), "slot", "")
		}
		j.note(at, kind, where)
	})
}

func (s *State) fits(job *Job, p *Placement) bool {
	for member, w := range p.Loads() {
		if groom, live := s.Groom(p.Workers[member]); !live || groom.Room(job.Spec) < w.Slots || groom.PackedRoom(job.Spec) < w.Tasks {
			return false
		}
	}
	return true
}

func (s *State) release(at time.Time, job *Job, r group.Release, progress *Progress) error {
	if job == nil {
		return group.ErrFenced
	}
	g := job.Group
	if err := g.Apply(r); err != nil || g.Released == job.Group.Released {
		return err
	}
	if r.Barrier.Kind != group.Save {
		// This is once per superstep. No index depends on it, and only the barrier's waiters care.
		next := *job
		next.Group = g
		s.jobs[job.ID] = &next
		return nil
	}
	s.update(job, func(j *Job) {
		j.Group = g
		if r.Barrier.Superstep > j.Furthest {
			j.Furthest, j.Strikes, j.FirstStrike, j.Outages = r.Barrier.Superstep, 0, "", 0
		}
		j.note(at, wire.EventCheckpoint, "")
	})
	if job = s.jobs[job.ID]; job.mayStop() {
		s.interrupt(at, job.ID, Fault{Kind: Planned, Cause: job.Stops[0].String(), Progress: progress})
	}
	return nil
}

// Win makes an attempt the one whose output is published, and frees its slots.
type Win struct {
	Winner   *Winner
	Progress *Progress
}

func (s *State) win(at time.Time, job *Job, c *Win) error {
	if !job.Group.Open(c.Winner.Epoch) {
		return ErrStale
	}
	s.update(job, func(j *Job) {
		j.Winner, j.Progress = c.Winner, c.Progress
		j.endAttempt(at, "", false)
		j.note(at, wire.EventFinished, "")
	})
	return nil
}

// End gives a job its final state.
type End struct {
	State wire.JobState
	// Epoch is the job's when the failure was found. A kill holds in any epoch.
	Epoch uint64
	// Publishing marks the outcome of publishing the winner, which is the only way that such a job ends.
	Publishing bool
	// Passing marks a failure whose cause may pass.
	Passing        bool `codec:",omitempty"`
	Message, Stack string
	Progress       *Progress
}

func (s *State) end(at time.Time, job *Job, c *End) error {
	if job.State.Ended() || c.Publishing != (job.Winner != nil) || c.State != wire.Killed && c.Epoch != job.Group.Epoch {
		return ErrStale
	}
	s.update(job, func(j *Job) {
		if c.Progress != nil {
			j.Progress = c.Progress
		}
		if c.State == wire.JobFailed && j.Placed() && j.FirstCause == "" {
			j.FirstCause = c.Message
		}
		j.endAttempt(at, c.Message, false)
		j.finish(at, c.State, c.Message, c.Stack, c.Passing)
	})
	return nil
}

func (j *Job) finish(at time.Time, state wire.JobState, message, stack string, passing bool) {
	j.State, j.EndedAt, j.Stack, j.Passing = state, at, "", passing && j.Checkpoint() > 0
	if state == wire.JobFailed {
		j.Error, j.Stack = message, stack
	}
	j.note(at, wire.EventKind(state), message)
}

// Retire moves an ended job, whose files are gone, to the history.
type Retire struct {
	// Size is that of its record. The history forgets its oldest to stay within MaxJobs and MaxBytes.
	Size              int
	MaxJobs, MaxBytes int
}

// Retired is what the state remembers of a job in the history.
type Retired struct {
	ID      wire.JobID
	EndedAt time.Time
	Size    int
	// Kept is true if its result was put in the store, and Result is then the size of that.
	Kept   bool  `codec:",omitempty"`
	Result int64 `codec:",omitempty"`
}

func (s *State) retire(job *Job, c *Retire) error {
	if !job.State.Ended() {
		return ErrStale
	}
	s.index(job, -1)
	delete(s.jobs, job.ID)
	stub := Retired{ID: job.ID, EndedAt: job.EndedAt, Size: c.Size}
	if job.State == wire.Succeeded && job.Spec.Output == "" {
		stub.Kept, stub.Result = true, output.SizeOf(job.Winner.Parts)
	}
	s.remember(stub)
	s.archive.Keep(job.Record())
	for len(s.ledger.Retired) > 1 && (len(s.ledger.Retired) > c.MaxJobs || s.recordSize > c.MaxBytes) {
		oldest := s.ledger.Retired[0]
		s.ledger.Retired = s.ledger.Retired[1:]
		s.recordSize -= oldest.Size
		delete(s.remembered, oldest.ID)
		s.archive.Forget(oldest.ID)
	}
	for _, l := range s.listeners {
		l.JobRemoved(job)
	}
	return nil
}

func (s *State) remember(stub Retired) {
	s.ledger.Retired = append(s.ledger.Retired, stub)
	s.remembered[stub.ID] = true
	s.recordSize += stub.Size
}

// Record returns the job without what only running it needs.
func (j *Job) Record() *Job {
	record := *j
	record.Winner, record.Suspects, record.Group.Checkpoints, record.Passing = nil, nil, nil, false
	if from, _ := j.Group.Resume(); from != nil {
		record.Group.Checkpoints = []group.Checkpoint{{Epoch: from.Epoch, Superstep: from.Superstep}}
	}
	if j.Input != nil {
		record.Input = &Input{Tasks: j.Input.Tasks}
	}
	return &record
}
