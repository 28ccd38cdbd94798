package scheduler

import (
	"maps"
	"time"

	"github.com/lockstep-bsp/lockstep/master/internal/allocator"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

const (
	// moveOverhead is what any move is taken to cost: a checkpoint, a launch and a new mesh.
	moveOverhead = 500 * time.Millisecond
	// secondLook is how soon a move that does not pay yet is considered again.
	secondLook = 250 * time.Millisecond
)

// Packed is a running job whose tasks share slots, with what its workers have reported.
type Packed struct {
	*state.Job
	// Loading is true until its first superstep, and Saving while it can be expected to take a checkpoint.
	Loading, Saving bool
	// Setup is the time that this attempt took to come to its first turn.
	Setup time.Duration
}

// Move asks for a packed job to stop at its next checkpoint, or takes that back.
type Move struct {
	Job  *state.Job
	Undo bool
}

// spreadOut keeps free slots for the packed jobs that gain by them. Once such a job has stopped it is recovering,
// and so the first to be offered them.
func (p *pass) spreadOut() {
	for _, job := range p.Packed {
		asked := job.Stopping(state.Spread) != nil
		wider := p.widen(job.Job)
		moves := wider != nil && (job.Loading || job.Saving) && (asked || p.pays(job, wider))
		if moves {
			p.reserve(job.Job, wider)
		} else if wider != nil {
			p.expire(p.Now.Add(secondLook))
		}
		if moves != asked {
			p.Moves = append(p.Moves, Move{job.Job, asked})
		}
	}
	p.Packed = nil
}

// widen returns where a job would run if it stopped now, if that is less crowded.
func (p *pass) widen(running *state.Job) *state.Placement {
	now := running.Placement
	p.take(running, now, -1)
	defer p.take(running, now, +1)
	job := p.demandOf(running)
	slots := min(job.Tasks(), p.supply(job).open, p.headroom(job))
	if slots <= now.UsedSlots() || !allocator.Fits(p.open(job), job.Tasks(), slots) {
		return nil
	}
	// A worker uses all the cores of its groom, so more slots for the same tasks would change nothing.
	if wider := p.place(job, slots); wider.Crowding() < now.Crowding() && !maps.Equal(tasksByGroom(wider), tasksByGroom(now)) {
		return wider
	}
	return nil
}

// pays reports whether a move is likely to save more time than it takes. Nobody knows how long a job will run, so it is
// taken to be half done: it moves once the time that it has lost to crowding would have paid for the move. Moves thus
// never take longer than the job computes, however grooms come and go.
func (p *pass) pays(job Packed, wider *state.Placement) bool {
	speedup := job.Placement.Crowding() / wider.Crowding()
	if job.Loading {
		return speedup >= 2 // It then does both halves in the time of one.
	}
	// A groom on which the job keeps failing is tried ever more rarely.
	cost, grooms := moveOverhead+job.Setup, tasksByGroom(wider)
	for _, suspect := range job.Suspects {
		if grooms[suspect.Groom] > 0 {
			cost <<= min(suspect.Faults-1, 10)
			break
		}
	}
	computing := p.Now.Sub(job.Attempts[len(job.Attempts)-1].StartedAt) - job.Setup
	return computing.Seconds()*(1-1/speedup) >= cost.Seconds()
}

// reserve takes what a placement needs beyond what its job still holds.
func (p *pass) reserve(job *state.Job, wider *state.Placement) {
	held := map[string]state.Load{}
	for member, w := range job.Placement.Loads() {
		held[job.Placement.Workers[member]] = w
	}
	for member, w := range wider.Loads() {
		name := wider.Workers[member]
		p.groom(name).Take(job.Spec, state.Load{Tasks: max(0, w.Tasks-held[name].Tasks), Slots: max(0, w.Slots-held[name].Slots)}, +1)
	}
	p.charge(job, wider.UsedSlots()-job.Placement.UsedSlots())
}

func tasksByGroom(p *state.Placement) map[string]int {
	tasks := map[string]int{}
	for _, member := range p.Tasks {
		tasks[p.Workers[member]]++
	}
	return tasks
}
