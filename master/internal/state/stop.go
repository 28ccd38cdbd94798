package state

import (
	"slices"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// This file has the planned ends of an attempt. A [Stop] has its workers take a checkpoint at their next barrier, and
// the entry that commits it also ends the epoch. The job then waits for new slots, or until it is resumed.

// StopKind says why an attempt is to stop.
type StopKind uint8

// The kinds of stop, with what [Stop.Name] is for each.
const (
	// Suspension is a user's.
	Suspension StopKind = iota
	// Drain and Shutdown are a groom's.
	Drain
	Shutdown
	// Spread is the scheduler's, for a job that can have more slots.
	Spread
)

// Stop asks a job's open attempt to end at its next checkpoint.
type Stop struct {
	Kind StopKind
	Name string `codec:",omitempty"`
	// Grace, unless nil, is how long the attempt may go on without a checkpoint. A groom that shuts down keeps its own time.
	Grace *time.Duration `codec:",omitempty"`
	// At and Superstep are those of the request.
	At        time.Time `codec:",omitempty"`
	Superstep int64     `codec:",omitempty"`
}

func (s Stop) String() string {
	switch s.Kind {
	case Suspension:
		return "suspended by " + s.Name
	case Drain:
		return "groom " + s.Name + " was drained"
	case Shutdown:
		return "groom " + s.Name + " was shut down"
	default:
		return "it can spread over more slots"
	}
}

// Stopping returns the job's stop of a kind, or nil.
func (j *Job) Stopping(kind StopKind) *Stop {
	if i := slices.IndexFunc(j.Stops, func(s Stop) bool { return s.Kind == kind }); i >= 0 {
		return &j.Stops[i]
	}
	return nil
}

// StopBy returns when the attempt must end even without a checkpoint, or the zero time.
func (j *Job) StopBy() (by time.Time) {
	for _, s := range j.Stops {
		if s.Grace != nil && (by.IsZero() || s.At.Add(*s.Grace).Before(by)) {
			by = s.At.Add(*s.Grace)
		}
	}
	return by
}

// leaves reports whether the job was asked to leave a groom.
func (j *Job) leaves(groom string) bool {
	return slices.ContainsFunc(j.Stops, func(s Stop) bool { return s.Name == groom && (s.Kind == Drain || s.Kind == Shutdown) })
}

// mayStop reports whether the attempt can end at the checkpoint that it has just taken. A recovery that is checked starts
// from the one before, so that too must have come after the request.
func (j *Job) mayStop() bool {
	return slices.ContainsFunc(j.Stops, func(s Stop) bool { return j.Checkpoint() >= min(s.Superstep+1, j.Superstep()) })
}

// stop adds a stop to a placed job. One that it has already gets the new grace.
func (s *State) stop(at time.Time, job *Job, stop Stop) {
	stop.At, stop.Superstep = at, job.Superstep()
	s.update(job, func(j *Job) { j.Stops = append(without(j.Stops, stop), stop) })
}

// callOff takes a stop back.
func (s *State) callOff(job *Job, stop Stop) {
	s.update(job, func(j *Job) { j.Stops = without(j.Stops, stop) })
}

// without leaves out a stop. A job has one for each groom that it leaves, and at most one of each other kind.
func without(stops []Stop, stop Stop) []Stop {
	return slices.DeleteFunc(slices.Clone(stops), func(s Stop) bool {
		return s.Kind == stop.Kind && (s.Name == stop.Name || s.Kind == Suspension)
	})
}

// evacuate has the jobs on a groom leave it at their next checkpoints.
func (s *State) evacuate(at time.Time, stop Stop) {
	for _, job := range s.JobsOn(stop.Name) {
		s.stop(at, job, stop)
	}
}

// Spreading asks for the stop of an attempt that can have more slots, or takes that back.
type Spreading struct {
	Epoch uint64
	Undo  bool `codec:",omitempty"`
}

func (s *State) spread(at time.Time, job *Job, c *Spreading) error {
	switch {
	case !job.Group.Open(c.Epoch):
		return ErrStale
	case c.Undo:
		s.callOff(job, Stop{Kind: Spread})
	default:
		s.stop(at, job, Stop{Kind: Spread})
	}
	return nil
}

// Halt ends an attempt that is to stop, without another checkpoint. For one that ended without its progress, as when
// a groom was lost, it only brings that.
type Halt struct {
	Epoch uint64
	// Late says that its grace is over. Otherwise it must have no superstep to lose.
	Late bool `codec:",omitempty"`
}

func (s *State) halt(at time.Time, job *Job, c *Halt, progress *Progress) error {
	if progress != nil && !job.Group.Open(c.Epoch) && !job.HasProgressOf(c.Epoch) {
		s.update(job, func(j *Job) { j.Progress = progress })
		return nil
	}
	lost := job.Superstep() > job.Checkpoint()
	if !job.Group.Open(c.Epoch) || len(job.Stops) == 0 || lost && !c.Late {
		return ErrStale
	}
	f := Fault{Kind: Planned, Cause: job.Stops[0].String(), Progress: progress}
	if lost {
		f.Cause += ", and no checkpoint came in time"
	}
	s.interrupt(at, job.ID, f)
	return nil
}

// suspend takes a job off the WAIT_QUEUE, or has it stop.
func (s *State) suspend(at time.Time, job *Job, stop Stop) error {
	switch {
	case job.State.Ended():
		return job.ErrEnded()
	case job.Winner != nil:
		return rpc.Errorf(rpc.Invalid, "job %s has finished, and its output is being published", job.ID)
	case job.Placed() && stop.Grace == nil && job.Spec.CheckpointEvery == wire.NoCheckpoints:
		return rpc.Errorf(rpc.Invalid, "job %s takes no checkpoints, so it would start again from the beginning; "+
			"to suspend it all the same, give it a grace period, as with --grace 0s", job.ID)
	case job.Placed():
		s.stop(at, job, stop)
	case job.State == wire.Waiting:
		s.update(job, func(j *Job) { j.suspend(at, stop.Name) })
	}
	return nil
}

func (j *Job) suspend(at time.Time, user string) {
	j.State, j.SuspendedBy = wire.Suspended, user
	j.note(at, wire.EventSuspended, "by "+user)
}

// Resumable reports whether a job that has failed still has its checkpoint.
func (j *Job) Resumable() bool { return j.Passing && len(j.Group.Checkpoints) > 0 }

// resume puts a job back on the WAIT_QUEUE, or lets one run on that has yet to be suspended.
func (s *State) resume(at time.Time, job *Job, user string) error {
	switch {
	case job.Resumable():
		for _, url := range job.outputs() {
			if err := s.outputs.check(url); err != nil {
				return err
			}
		}
	case job.State.Ended():
		return job.ErrEnded()
	case job.State != wire.Suspended:
		s.callOff(job, Stop{Kind: Suspension})
		return nil
	}
	s.update(job, func(j *Job) {
		if j.Passing {
			j.Passing, j.Unstaged, j.EndedAt, j.Error, j.Stack = false, true, time.Time{}, "", ""
			j.Strikes, j.FirstStrike, j.Suspects = 0, "", nil
			// Its output was free meanwhile, so what is there may be newer than what it was meant to replace.
			j.Spec = new(*j.Spec)
			j.Spec.Overwrite = false
		}
		j.State, j.Resumed, j.SuspendedBy, j.Outages = wire.Waiting, true, "", 0
		j.note(at, wire.EventResumed, "by "+user)
	})
	return nil
}

// ErrEnded refuses to suspend or resume a job that has ended.
func (j *Job) ErrEnded() error {
	if j.State == wire.JobFailed && !j.Resumable() {
		return rpc.Errorf(rpc.Invalid, "job %s has failed, and no checkpoint of it is kept; submit it again", j.ID)
	}
	return rpc.Errorf(rpc.Invalid, "job %s has ended: its state is %s", j.ID, j.State)
}

// expire gives up the checkpoint of a job that has failed, which can then retire.
func (s *State) expire(job *Job) error {
	if !job.Resumable() {
		return ErrStale
	}
	s.update(job, func(j *Job) { j.Group.Checkpoints = nil })
	return nil
}
