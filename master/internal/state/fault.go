package state

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// FaultKind says what a rollback costs the job.
type FaultKind uint8

// The kinds of fault.
const (
	// Charged counts towards the job's attempts.
	Charged FaultKind = iota
	// Planned is free: it is an operator's doing, or cost the job no work.
	Planned
	// BadCheckpoint is free too, and drops the checkpoint that the attempt resumed from.
	BadCheckpoint
	// Outage is free as well: storage that the job needs is away or full, and the job waits for it.
	Outage
	// Diverged drops all the job's checkpoints, and it takes no more: they do not hold all of its state.
	Diverged
	// Crowded is free: the job ran out of memory while packed, and now waits for twice the slots.
	Crowded
)

// Fault ends an attempt, and puts its job back on the WAIT_QUEUE unless it has failed too often.
type Fault struct {
	Epoch        uint64
	Kind         FaultKind
	Cause, Stack string
	// Suspects are the grooms to avoid next time, the most suspect first.
	Suspects []string
	Progress *Progress
}

func (s *State) rollBack(at time.Time, job *Job, f *Fault) error {
	if !job.Group.Open(f.Epoch) {
		return ErrStale
	}
	if f.Kind == Charged && len(f.Suspects) > 0 && job.leaves(f.Suspects[0]) {
		f = new(*f)
		f.Kind, f.Suspects = Planned, nil // The groom had said that it was going.
	}
	s.update(job, func(j *Job) {
		j.State = wire.Waiting
		j.Progress = cmp.Or(f.Progress, j.Progress)
		j.endAttempt(at, f.Cause, f.Kind == Charged)
		j.Attempts[len(j.Attempts)-1].Planned = f.Kind == Planned
		j.note(at, wire.EventInterrupted, f.Cause)
		j.suspect(f.Suspects)
		if f.Kind != Planned {
			j.FirstCause = cmp.Or(j.FirstCause, f.Cause)
		}
		if j.Outages++; f.Kind != Outage {
			j.Outages = 0
		}
		switch f.Kind {
		case BadCheckpoint:
			j.Group.Drop(j.ResumedFrom())
		case Outage:
			if j.Outages == 1 {
				j.OutageSince = at
			}
		case Diverged:
			j.Spec = new(*j.Spec)
			j.Spec.CheckpointEvery, j.Group.Checkpoints, j.Divergence = wire.NoCheckpoints, nil, f.Cause
		case Crowded:
			j.LeastSlots = min(2*j.Placement.UsedSlots(), j.Tasks())
		case Charged:
			j.strike(at, f)
		}
		if stop := job.Stopping(Suspension); stop != nil && !j.State.Ended() {
			j.suspend(at, stop.Name)
		}
	})
	return nil
}

func (j *Job) strike(at time.Time, f *Fault) {
	if j.Strikes++; j.Strikes == 1 {
		j.FirstStrike, j.Stack = f.Cause, ""
	}
	j.Stack = cmp.Or(j.Stack, f.Stack)
	if j.Strikes < j.Spec.MaxAttempts {
		return
	}
	message := j.FirstStrike
	if j.Strikes > 1 {
		message = fmt.Sprintf("gave up after %d attempts: %s", j.Strikes, j.FirstStrike)
	}
	if f.Cause != j.FirstStrike {
		message += "; the last attempt: " + f.Cause
	}
	j.finish(at, wire.JobFailed, message, j.Stack, f.Stack == "") // A panic is the program's own, and would come again.
}

// excused reports whether a cause has ended an attempt since the last that was charged.
func (j *Job) excused(cause string) bool {
	for _, a := range slices.Backward(j.Attempts) {
		if a.Charged || a.Cause == cause {
			return !a.Charged
		}
	}
	return false
}

// epochGap is more epochs than a job can have gone through in entries that were then lost.
const epochGap = 1000

// Rewind prepares a state that may lack committed entries, because it comes from a backup or from a
// minority of the masters. Workers of epochs that it never saw may still run, so it ends every attempt
// and skips those epochs. A job that seems unfinished may have ended long ago, and its output been replaced
// since, so it loses its right to overwrite.
func (s *State) Rewind(at time.Time) {
	for _, job := range s.sortedJobs() {
		if job.State.Ended() && !job.Resumable() || job.Winner != nil {
			continue
		}
		if job.Placed() {
			s.interrupt(at, job.ID, Fault{Kind: Planned, Cause: "the masters were restored"})
		}
		s.update(s.jobs[job.ID], func(j *Job) {
			j.Spec = new(*j.Spec)
			j.Spec.Overwrite, j.Rewound = false, true
			j.Group.Epoch += epochGap
		})
	}
}

// interrupt rolls back whichever attempt of a placed job is open.
func (s *State) interrupt(at time.Time, id wire.JobID, f Fault) {
	job := s.jobs[id]
	f.Epoch = job.Group.Epoch
	_ = s.rollBack(at, job, &f) // It refuses only another epoch.
}
