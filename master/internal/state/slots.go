package state

import (
	"cmp"
	"maps"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// This file counts what the placed jobs take of the grooms. A task takes a slot, unless its job is packed. It takes
// the memory that it asked for either way.

// Capacity returns how many slots the groom could give a job if it were idle.
func (g *Groom) Capacity(spec *wire.JobSpec) int { return g.holds(spec, g.Slots, g.Memory) }

// Room returns how many slots the groom can give a job now.
func (g *Groom) Room(spec *wire.JobSpec) int {
	return g.holds(spec, g.Slots-g.UsedSlots, g.Memory-g.UsedMemory)
}

// PackedCapacity returns how many tasks of a job the groom could hold if it were idle and they shared its slots.
func (g *Groom) PackedCapacity(spec *wire.JobSpec) int { return g.holds(spec, wire.MaxTasks, g.Memory) }

// PackedRoom returns how many tasks of a job the groom can take now if they share its free slots.
func (g *Groom) PackedRoom(spec *wire.JobSpec) int {
	return g.holds(spec, wire.MaxTasks*(g.Slots-g.UsedSlots), g.Memory-g.UsedMemory)
}

// Closed reports whether the groom takes no new tasks.
func (g *Groom) Closed() bool { return g.Draining || g.Stopping }

func (g *Groom) holds(spec *wire.JobSpec, tasks int, memory int64) int {
	if platform := spec.Program.Platform; g.Closed() || platform != "" && platform != g.Platform {
		return 0
	}
	if spec.Memory > 0 && g.Memory > 0 {
		tasks = int(min(int64(tasks), memory/spec.Memory))
	}
	return max(tasks, 0)
}

// Take counts a worker of a job against the groom, or with a sign of -1 gives back what it took.
func (g *Groom) Take(spec *wire.JobSpec, w Load, sign int) {
	g.UsedSlots += sign * w.Slots
	g.UsedMemory += int64(sign*w.Tasks) * spec.Memory
}

// Load is the size of one worker.
type Load struct{ Tasks, Slots int }

// Loads returns that of each member.
func (p *Placement) Loads() []Load {
	loads := make([]Load, len(p.Workers))
	for _, member := range p.Tasks {
		loads[member].Tasks++
		loads[member].Slots++
	}
	for member, slots := range p.Slots {
		loads[member].Slots = slots
	}
	return loads
}

// Packed reports whether some tasks share a slot.
func (p *Placement) Packed() bool { return len(p.Slots) > 0 }

// UsedSlots returns the slots of all its workers.
func (p *Placement) UsedSlots() (slots int) {
	for _, w := range p.Loads() {
		slots += w.Slots
	}
	return slots
}

// Crowding returns the most tasks to a slot on any groom. Every barrier waits for that groom.
func (p *Placement) Crowding() (most float64) {
	for _, w := range p.Loads() {
		most = max(most, float64(w.Tasks)/float64(w.Slots))
	}
	return most
}

// Shares says how the slots in use divide.
type Shares struct {
	Queues, Users map[string]int
	// Served is higher for a user whose job was placed more recently.
	Served map[string]uint64
}

// Shares returns a copy of the current shares.
func (s *State) Shares() Shares {
	return Shares{maps.Clone(s.usage.queues), maps.Clone(s.usage.users), maps.Clone(s.Served)}
}

// Packed returns the running jobs whose tasks share slots, by priority and then by age.
func (s *State) Packed() []*Job {
	var jobs []*Job
	for id := range s.usage.packed {
		jobs = append(jobs, s.jobs[id])
	}
	slices.SortFunc(jobs, Compare)
	return jobs
}

// JobsOn returns the jobs that have a worker on a groom, by ID.
func (s *State) JobsOn(groom string) []*Job {
	var jobs []*Job
	for id := range s.usage.jobsOn[groom] {
		jobs = append(jobs, s.jobs[id])
	}
	slices.SortFunc(jobs, func(a, b *Job) int { return cmp.Compare(a.ID, b.ID) })
	return jobs
}

// usage indexes the placed jobs. Their grooms are always live: losing a groom first ends its attempts.
type usage struct {
	queues, users map[string]int
	jobsOn        map[string]map[wire.JobID]int
	packed        map[wire.JobID]int
}

func (s *State) indexPlaced(job *Job, sign int) {
	u := &s.usage
	if job.Placement.Packed() {
		add(u.packed, job.ID, sign)
	}
	for member, w := range job.Placement.Loads() {
		add(u.queues, job.Spec.Queue, sign*w.Slots)
		add(u.users, job.User, sign*w.Slots)
		name := job.Placement.Workers[member]
		i, _ := s.findGroom(name)
		s.grooms[i].Take(job.Spec, w, sign)
		if u.jobsOn[name] == nil {
			u.jobsOn[name] = map[wire.JobID]int{}
		}
		if add(u.jobsOn[name], job.ID, sign); len(u.jobsOn[name]) == 0 {
			delete(u.jobsOn, name)
		}
	}
}
