package scheduler

import (
	"slices"

	"github.com/lockstep-bsp/lockstep/master/internal/allocator"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

// allocate takes slots for a job that fits in them.
func (p *pass) allocate(job demand, slots int) *state.Placement {
	placement := p.place(job, slots)
	p.take(job.Job, placement, +1)
	return placement
}

// place chooses the groom of each task of a job that fits in some slots.
func (p *pass) place(job demand, slots int) *state.Placement {
	tasks := make([]allocator.Task, job.Tasks())
	for rank, hosts := range job.Input.Hosts {
		tasks[rank].Hosts = hosts
	}
	grooms, taken := p.candidates(job, slots), []int(nil)
	if slots < len(tasks) {
		taken, grooms = allocator.Pack(tasks, grooms, slots)
	}
	placement := &state.Placement{}
	members := map[int]int{}
	for rank, g := range p.Allocator.Allocate(tasks, grooms) {
		member, known := members[g]
		if !known {
			member, members[g] = len(members), len(members)
			placement.Workers = append(placement.Workers, grooms[g].Name)
		}
		if !known && taken != nil {
			placement.Slots = append(placement.Slots, taken[g])
		}
		placement.Tasks = append(placement.Tasks, member)
		placement.Local = append(placement.Local, grooms[g].Holds(tasks[rank]))
	}
	return placement
}

// take counts a placement against its grooms and its job's shares, or with a sign of -1 gives it back.
func (p *pass) take(job *state.Job, placement *state.Placement, sign int) {
	for member, w := range placement.Loads() {
		p.groom(placement.Workers[member]).Take(job.Spec, w, sign)
	}
	p.charge(job, sign*placement.UsedSlots())
}

func (p *pass) charge(job *state.Job, slots int) {
	p.Shares.Queues[job.Spec.Queue] += slots
	p.Shares.Users[job.User] += slots
	clear(p.supplies)
}

// open returns the grooms that can give a job slots now.
func (p *pass) open(job demand) (grooms []allocator.Groom) {
	for i := range p.Grooms {
		if g := &p.Grooms[i]; g.Room(job.Spec) > 0 && p.kept[i] == "" && job.suits(g) {
			grooms = append(grooms, allocator.Groom{
				Name: g.Name, Address: g.Address, Room: g.Room(job.Spec), PackedRoom: g.PackedRoom(job.Spec), Used: g.UsedSlots, Slots: g.Slots,
			})
		}
	}
	return grooms
}

// candidates returns the grooms to choose from. It leaves out the job's suspects, the worst first, but only as long as
// the job fits without them.
func (p *pass) candidates(job demand, slots int) []allocator.Groom {
	grooms := p.open(job)
	for _, suspect := range job.Suspects {
		others := slices.DeleteFunc(slices.Clone(grooms), func(g allocator.Groom) bool { return g.Name == suspect.Groom })
		if allocator.Fits(others, job.Tasks(), slots) {
			grooms = others
		}
	}
	return grooms
}
