package scheduler

import (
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
	slices.SortFunc(lines, byHead)
	for len(lines) > 0 && p.planned < tasksPerPlan {
		job, rest := lines[0][0], lines[0][1:]
		if lines = lines[1:]; p.passed[job.Spec.Queue] >= Depth {
			continue
		}
		wait, waits := p.consider(p.demandOf(job))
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
	return p.Plan
}

// consider starts a job, or says why it waits.
func (p *pass) consider(job demand) (Wait, bool) {
	queue, need, have := job.Spec.Queue, job.Tasks(), p.supply(job)
	limit := p.Limits[queue]
	if limit == 0 {
		limit = math.MaxInt
	}
	// A job that has waited its share keeps whatever comes free, so smaller ones cannot starve it.
	insists := job.Recovering() || p.Now.Sub(job.SubmittedAt) >= p.Patience
	wait := Wait{Job: job.Job}
	switch down := p.downHolders(job.Job); {
	case down != nil:
		wait.Why, wait.Grooms = InputDown, down
	case need > have.capacity:
		wait.Why, wait.Slots, wait.Drained = Shortfall, have.capacity, have.drained
	case need > limit:
		wait.Why, wait.Slots = QueueTooSmall, limit
	case job.Input == nil:
		wait.Why = Initialising
		if until := job.SubmittedAt.Add(initPatience); p.Now.Before(until) {
			p.keep(job)
			p.expire(until)
		}
	case p.closed[queue] != "":
		wait.Why, wait.Ahead = Behind, p.closed[queue]
	case need > limit-p.Shares.Queues[queue]:
		wait.Why, wait.Slots = QueueFull, max(0, limit-p.Shares.Queues[queue])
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
		p.allocate(job) // The slots stay its own meanwhile.
	default:
		p.Starts = append(p.Starts, state.Place{After: job.Attempt(), Placement: p.allocate(job)})
		p.Shares.Served[job.User] = math.MaxInt64 + uint64(len(p.Starts))
		p.planned += need
		return Wait{}, false
	}
	return wait, true
}

func (p *pass) supply(job demand) supply {
	key := job.key()
	s, known := p.supplies[key]
	if known {
		return s
	}
	for i := range p.Grooms {
		g := &p.Grooms[i]
		if g.Draining {
			s.drained++
		}
		if !job.suits(g) {
			continue
		}
		room := g.Room(job.Spec)
		s.capacity += g.Capacity(job.Spec)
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

// allocate takes slots for a job that fits.
func (p *pass) allocate(job demand) *state.Placement {
	tasks := make([]allocator.Task, job.Tasks())
	for rank, hosts := range job.Input.Hosts {
		tasks[rank].Hosts = hosts
	}
	candidates, index := p.candidates(job)
	placement := &state.Placement{}
	members := map[int]int{}
	for rank, c := range p.Allocator.Allocate(tasks, candidates) {
		member, known := members[c]
		if !known {
			member, members[c] = len(members), len(members)
			placement.Workers = append(placement.Workers, candidates[c].Name)
		}
		placement.Tasks = append(placement.Tasks, member)
		placement.Local = append(placement.Local, candidates[c].Holds(tasks[rank]))
		p.Grooms[index[c]].Take(job.Spec, 1)
	}
	p.Shares.Queues[job.Spec.Queue] += len(tasks)
	p.Shares.Users[job.User] += len(tasks)
	clear(p.supplies)
	return placement
}

// candidates returns the grooms to choose from, with their indices in the view. It leaves out the job's
// suspects, the worst first, but only as long as the job fits without them.
func (p *pass) candidates(job demand) (candidates []allocator.Groom, index []int) {
	spare := -job.Tasks()
	for i := range p.Grooms {
		g := &p.Grooms[i]
		if room := g.Room(job.Spec); room > 0 && p.kept[i] == "" && job.suits(g) {
			candidates = append(candidates, allocator.Groom{Name: g.Name, Address: g.Address, Room: room, Used: g.UsedSlots, Slots: g.Slots})
			index = append(index, i)
			spare += room
		}
	}
	for _, suspect := range job.Suspects {
		i := slices.IndexFunc(candidates, func(g allocator.Groom) bool { return g.Name == suspect.Groom })
		if i >= 0 && candidates[i].Room <= spare {
			spare -= candidates[i].Room
			candidates, index = slices.Delete(candidates, i, i+1), slices.Delete(index, i, i+1)
		}
	}
	return candidates, index
}
