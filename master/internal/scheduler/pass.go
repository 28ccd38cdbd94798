package scheduler

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/allocator"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

const (
	// initPatience is how long a job keeps its turn while initTasks runs. That nearly always suffices, so
	// jobs start in the order of their submission, and a slow listing still delays nobody for long.
	initPatience = time.Second
	// tasksPerPlan keeps a plan within one entry of the log. The next plan goes on from there.
	tasksPerPlan = wire.MaxTasks
)

// pass is one walk down the WAIT_QUEUE.
type pass struct {
	Rules
	View
	Plan
	planned int
	// recovering counts the tasks of the recovering jobs that are yet to be considered.
	recovering int
	// passed counts the jobs passed over in each named queue, and closed gives the job that keeps a queue's slots.
	passed map[string]int
	closed map[string]wire.JobID
	// kept gives, for each groom, the job that its free slots are kept for.
	kept    []wire.JobID
	keptFor map[demandKey]bool
	// supplies remembers sums over all grooms, which most jobs have in common.
	supplies map[demandKey]supply
}

// supply counts the slots that suit a demand.
type supply struct {
	// capacity includes those in use; free leaves them out; open also leaves out those kept for keeper.
	capacity, free, open int
	keeper               wire.JobID
	// packed counts the tasks that the capacity holds if they share slots.
	packed int
	// drained counts the grooms that offer nothing for that reason.
	drained int
}

// plan offers slots to jobs in the given order, which may depend on the view's shares.
func (r Rules) plan(v View, order func(a, b *state.Job) int) Plan {
	p := pass{
		Rules: r, View: v, Plan: Plan{Waits: map[wire.JobID]Wait{}},
		passed: map[string]int{}, closed: map[string]wire.JobID{},
		kept: make([]wire.JobID, len(v.Grooms)), keptFor: map[demandKey]bool{}, supplies: map[demandKey]supply{},
	}
	byHead := func(a, b []*state.Job) int { return order(a[0], b[0]) }
	lines := v.Lines
	for _, line := range lines {
		for i := 0; i < len(line) && line[i].Recovering(); i++ {
			p.recovering += line[i].Tasks()
		}
	}
	slices.SortFunc(lines, byHead)
	for len(lines) > 0 && p.planned < tasksPerPlan {
		if len(p.Packed) > 0 && !lines[0][0].Recovering() {
			p.spreadOut()
			slices.SortFunc(lines, byHead)
		}
		job, rest := lines[0][0], lines[0][1:]
		if lines = lines[1:]; p.passed[job.Spec.Queue] >= Depth {
			continue
		}
		wait, waits := p.consider(p.demandOf(job))
		if job.Recovering() {
			p.recovering -= job.Tasks()
		}
		if !waits {
			slices.SortFunc(lines, byHead) // The shares have changed.
		} else if p.Waits[job.ID] = wait; !wait.Unplaceable() {
			p.passed[job.Spec.Queue]++
		}
		if len(rest) > 0 {
			i, _ := slices.BinarySearchFunc(lines, rest, byHead)
			lines = slices.Insert(lines, i, rest)
		}
	}
	p.spreadOut()
	return p.Plan
}

// consider starts a job, or says why it waits.
func (p *pass) consider(job demand) (Wait, bool) {
	queue, need, have := job.Spec.Queue, p.need(job), p.supply(job)
	// A job that has waited its share keeps whatever comes free, so smaller ones cannot starve it.
	insists := job.Recovering() || p.Now.Sub(job.SubmittedAt) >= p.Patience
	wait := Wait{Job: job.Job, Need: need}
	switch down := p.downHolders(job.Job); {
	case down != nil:
		wait.Why, wait.Grooms = InputDown, down
	case need > have.capacity:
		wait.Why, wait.Slots, wait.Drained = Shortfall, have.capacity, have.drained
	case job.Tasks() > p.limit(job):
		wait.Why, wait.Need, wait.Slots = QueueTooSmall, job.Tasks(), p.limit(job)
	case job.Input == nil:
		wait.Why = Initialising
		if until := job.SubmittedAt.Add(initPatience); p.Now.Before(until) {
			p.keep(job)
			p.expire(until)
		}
	case p.closed[queue] != "":
		wait.Why, wait.Ahead = Behind, p.closed[queue]
	case need > p.headroom(job):
		wait.Why, wait.Slots = QueueFull, p.headroom(job)
		if insists {
			p.closed[queue] = job.ID
		}
	case need > have.open:
		wait.Why, wait.Slots, wait.Grooms = Busy, have.free, job.shuns
		if need <= have.free {
			wait.Why, wait.Ahead = Behind, have.keeper
		}
		if insists {
			p.keep(job)
		}
	case p.InBackoff[job.ID]:
		wait.Why = InBackoff
		p.allocate(job, need) // The slots stay its own meanwhile.
	default:
		p.Starts = append(p.Starts, state.Place{After: job.Attempt(), Placement: p.allocate(job, need)})
		p.Shares.Served[job.User] = math.MaxInt64 + uint64(len(p.Starts))
		p.planned += job.Tasks()
		return Wait{}, false
	}
	return wait, true
}

// need returns the slots that a job would start in. That is one for each task, unless it has lost capacity. Then it
// takes what the live grooms have, and if it is recovering does not even wait for those that other jobs hold.
func (p *pass) need(job demand) int {
	tasks, have := job.Tasks(), p.supply(job)
	if !job.HasFitted() || have.packed < tasks {
		return tasks
	}
	most := min(tasks, have.capacity)
	if !job.Recovering() {
		return max(most, job.LeastSlots)
	}
	// Jobs that lost a groom together all go on, each with its share of what is left.
	slots := min(most, p.headroom(job), have.open*tasks/p.recovering)
	if slots < tasks {
		slots = max(slots, cmp.Or(allocator.Fewest(p.open(job), tasks), most))
	}
	return max(slots, job.LeastSlots)
}

// limit returns that of a job's queue, and headroom what is left under it.
func (p *pass) limit(job demand) int { return cmp.Or(p.Limits[job.Spec.Queue], math.MaxInt) }

func (p *pass) headroom(job demand) int { return max(0, p.limit(job)-p.Shares.Queues[job.Spec.Queue]) }

func (p *pass) supply(job demand) supply {
	key := job.key()
	s, known := p.supplies[key]
	if known {
		return s
	}
	for i := range p.Grooms {
		g := &p.Grooms[i]
		if g.Closed() {
			s.drained++
		}
		if !job.suits(g) {
			continue
		}
		room := g.Room(job.Spec)
		s.capacity += g.Capacity(job.Spec)
		s.packed += g.PackedCapacity(job.Spec)
		s.free += room
		if p.kept[i] == "" {
			s.open += room
		} else if room > 0 {
			s.keeper = p.kept[i]
		}
	}
	p.supplies[key] = s
	return s
}

// keep closes the grooms that a job could use to the jobs behind it.
func (p *pass) keep(job demand) {
	if p.keptFor[job.key()] {
		return
	}
	p.keptFor[job.key()] = true
	for i := range p.Grooms {
		if p.kept[i] == "" && job.suits(&p.Grooms[i]) {
			p.kept[i] = job.ID
		}
	}
	clear(p.supplies)
}

func (p *pass) expire(at time.Time) {
	if p.Expires.IsZero() || at.Before(p.Expires) {
		p.Expires = at
	}
}
