package master

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/attempt"
	"github.com/lockstep-bsp/lockstep/master/internal/scheduler"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

// planner is the loop that runs the scheduler. It times backoffs and grace periods by this
// leader's own clock, so they start again after an election.
type planner struct {
	term      *term
	scheduler scheduler.Scheduler
	timings   *Timings
	// workers returns the reports of a job's open attempt.
	workers func(*state.Job) []attempt.Worker

	wake signal
	// waits is that of the latest plan.
	waits atomic.Pointer[map[wire.JobID]scheduler.Wait]
	// backoffEnds gives the end of the backoff after an attempt, and unplaceable the time since which a job has been so.
	backoffEnds map[protocol.AttemptID]time.Time
	unplaceable map[wire.JobID]time.Time
}

// run makes a plan whenever a job or a groom has changed, or a deadline has come.
func (p *planner) run() {
	for p.term.ctx.Err() == nil {
		view := scheduler.View{Now: time.Now()}
		var packed []*state.Job
		p.term.replica.Read(func(s *state.State) {
			if packed = s.Packed(); s.WaitQueue().Len()+len(packed) > 0 {
				view.Lines, view.Grooms, view.Shares = s.WaitQueue().Heads(scheduler.Depth), slices.Clone(s.Grooms()), s.Shares()
			}
		})
		for _, job := range packed {
			view.Packed = append(view.Packed, p.describe(job))
		}
		deadlines := p.markBackoffs(&view)
		plan := p.scheduler.Plan(view)
		p.waits.Store(&plan.Waits)
		if len(plan.Starts) > 0 && !p.term.decide(&state.Command{Place: plan.Starts}) {
			continue
		}
		if !p.move(plan.Moves) {
			continue
		}
		deadlines = append(deadlines, plan.Expires)
		deadlines = append(deadlines, p.failUnplaceable(plan, view.Now)...)
		select {
		case <-p.wake:
		case <-alarm(deadlines...):
		case <-p.term.ctx.Done():
		}
	}
}

// describe says what a packed job would lose by a move.
func (p *planner) describe(job *state.Job) scheduler.Packed {
	workers := p.workers(job)
	packed := scheduler.Packed{Job: job, Loading: attempt.Loading(job, workers)}
	if first := attempt.Tasks(job, workers)[0]; first != nil {
		packed.Saving = job.Group.Latest() != nil && first.Skipping == "" && first.Phase == "compute"
		packed.Setup = time.Duration(max(first.Setup, first.Seconds.Load) * float64(time.Second))
	}
	return packed
}

// move reports whether all the moves were logged.
func (p *planner) move(moves []scheduler.Move) bool {
	for _, m := range moves {
		if !p.term.decide(&state.Command{Job: m.Job.ID, Spread: &state.Spreading{Epoch: m.Job.Group.Epoch, Undo: m.Undo}}) {
			return false
		}
	}
	return true
}

// markBackoffs marks the jobs that are in a backoff, and returns when each ends.
func (p *planner) markBackoffs(view *scheduler.View) (ends []time.Time) {
	view.InBackoff = map[wire.JobID]bool{}
	backoffEnds := map[protocol.AttemptID]time.Time{}
	for _, line := range view.Lines {
		for _, job := range line {
			if !job.Recovering() {
				break
			}
			end, known := p.backoffEnds[job.Attempt()]
			if !known && job.Outages > 0 {
				end = view.Now.Add(p.timings.backoff(job.Outages))
			} else if !known && job.Attempts[len(job.Attempts)-1].Charged {
				end = view.Now.Add(p.timings.backoff(job.Strikes))
			}
			if backoffEnds[job.Attempt()] = end; view.Now.Before(end) {
				view.InBackoff[job.ID], ends = true, append(ends, end)
			}
		}
	}
	p.backoffEnds = backoffEnds
	return ends
}

// failUnplaceable fails the jobs that have been too large for too long, and returns when the others will have been.
func (p *planner) failUnplaceable(plan scheduler.Plan, now time.Time) (deadlines []time.Time) {
	unplaceable := map[wire.JobID]time.Time{}
	for id, wait := range plan.Waits {
		if !wait.Unplaceable() {
			continue
		}
		since, known := p.unplaceable[id]
		if !known {
			since = now
		}
		unplaceable[id] = since
		grace, job := p.timings.Shortfall, wait.Job
		if wait.Slots == 0 || job.HasFitted() {
			grace *= 10 // This is an outage rather than a mistake.
		}
		deadlines = append(deadlines, since.Add(grace))
		if !now.Before(since.Add(grace)) {
			failure := attempt.Fail(job, "the job cannot be placed: "+wait.String())
			failure.End.Passing = true
			p.term.decide(failure)
		}
	}
	p.unplaceable = unplaceable
	return deadlines
}

// reason says why the latest plan left a job waiting.
func (p *planner) reason(job *state.Job) string {
	var wait scheduler.Wait
	if waits := p.waits.Load(); waits != nil {
		wait = (*waits)[job.ID]
	}
	if wait.Job == nil && job.Input == nil {
		wait.Why = scheduler.Initialising
	}
	return wait.String()
}
