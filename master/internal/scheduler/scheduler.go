// Package scheduler decides which waiting jobs start. It is pure: it reads a view and returns a plan.
//
// Placement is all or nothing, since every task must reach every barrier. A job that has lost capacity is packed
// into the slots that are left, and spreads out again when that pays. The schedulers differ only in the order in
// which they offer slots to jobs.
package scheduler

import (
	"cmp"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/allocator"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

// Depth is how many jobs of one named queue a plan passes over before it stops looking. It makes the
// cost of a plan independent of the length of the WAIT_QUEUE.
const Depth = 64

// Scheduler plans the next placements.
type Scheduler interface {
	// Plan may use up the view.
	Plan(View) Plan
}

// View is a copy of what a scheduler needs to know.
type View struct {
	Now time.Time
	// Lines holds the heads of the WAIT_QUEUE's lines.
	Lines [][]*state.Job
	// Grooms are in order of name.
	Grooms []state.Groom
	Shares state.Shares
	// InBackoff holds the recovering jobs whose backoff is not over.
	InBackoff map[wire.JobID]bool
	// Packed holds the running jobs that could use more slots, in the order in which they are offered them.
	Packed []Packed
}

// Plan says which jobs start, and why the others that it considered do not.
type Plan struct {
	Starts []state.Place
	Moves  []Move
	Waits  map[wire.JobID]Wait
	// Expires, unless zero, is when the same view would give another plan.
	Expires time.Time
}

// Rules are what all schedulers keep to.
type Rules struct {
	Allocator allocator.Allocator
	// Limits gives the most slots that a named queue's jobs may use at once. Absent or 0 is no limit.
	Limits map[string]int
	// Patience is how long after its submission a job that does not fit lets others pass.
	Patience time.Duration
}

// FIFO offers slots by priority, and then by age.
type FIFO struct{ Rules }

// Plan implements [Scheduler].
func (f FIFO) Plan(v View) Plan { return f.plan(v, state.Compare) }

// Fair offers slots first to the user who holds the fewest, and among equals to the one who was served
// longest ago. Priority and age order only a user's own jobs, so nobody gains by calling theirs urgent.
type Fair struct{ Rules }

// Plan implements [Scheduler].
func (f Fair) Plan(v View) Plan {
	used, served := v.Shares.Users, v.Shares.Served
	return f.plan(v, func(a, b *state.Job) int {
		if a.Recovering() || b.Recovering() {
			return state.Compare(a, b)
		}
		return cmp.Or(cmp.Compare(used[a.User], used[b.User]), cmp.Compare(served[a.User], served[b.User]), state.Compare(a, b))
	})
}

// Capacity returns how many tasks of a job the grooms could hold if they were idle, and how many could hold any.
func Capacity(grooms []state.Groom, spec *wire.JobSpec) (tasks, able int) {
	for i := range grooms {
		if n := grooms[i].Capacity(spec); n > 0 {
			tasks, able = tasks+n, able+1
		}
	}
	return tasks, able
}
