package state

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// Groom is a live groom, with what the placed jobs take of it. A Memory of 0 is no limit.
type Groom struct {
	protocol.GroomInfo
	Draining   bool
	UsedSlots  int
	UsedMemory int64
}

// Capacity returns how many tasks of a job the groom could hold if it were idle.
func (g *Groom) Capacity(spec *wire.JobSpec) int { return g.holds(spec, g.Slots, g.Memory) }

// Room returns how many tasks of a job the groom can take now.
func (g *Groom) Room(spec *wire.JobSpec) int {
	return g.holds(spec, g.Slots-g.UsedSlots, g.Memory-g.UsedMemory)
}

func (g *Groom) holds(spec *wire.JobSpec, slots int, memory int64) int {
	if platform := spec.Program.Platform; g.Draining || platform != "" && platform != g.Platform {
		return 0
	}
	if spec.Memory > 0 && g.Memory > 0 {
		slots = int(min(int64(slots), memory/spec.Memory))
	}
	return max(slots, 0)
}

// Take counts tasks of a job against the groom, or gives them back if their number is negative.
func (g *Groom) Take(spec *wire.JobSpec, tasks int) {
	g.UsedSlots += tasks
	g.UsedMemory += int64(tasks) * spec.Memory
}

// Grooms returns the live grooms by name. The slice is the state's own: copy it to keep it.
func (s *State) Grooms() []Groom { return s.grooms }

// Groom returns the live groom of a name.
func (s *State) Groom(name string) (Groom, bool) {
	if i, found := s.findGroom(name); found {
		return s.grooms[i], true
	}
	return Groom{}, false
}

// Absent names the grooms that are down and were not disposable. Until one is removed it is expected back with its
// files, drained or not: draining also comes before a restart. The slice never changes.
func (s *State) Absent() []string { return s.Lost }

// departure is when a disposable groom went down. It is remembered for a while, so that operators see what became of
// it and a drained one stays so across a restart.
type departure struct {
	Groom string
	At    time.Time
}

// Down names the absent grooms and the departed ones, in order.
func (s *State) Down() []string {
	names := slices.Clone(s.Lost)
	for _, d := range s.Departed {
		names = append(names, d.Groom)
	}
	slices.Sort(names)
	return names
}

// DepartedBefore reports whether [Command.Forget] would forget anything.
func (s *State) DepartedBefore(t time.Time) bool {
	return slices.ContainsFunc(s.Departed, func(d departure) bool { return d.At.Before(t) })
}

func (s *State) forget(which func(departure) bool) {
	for _, d := range s.Departed {
		if which(d) {
			s.Drained = setMember(s.Drained, d.Groom, false)
		}
	}
	s.Departed = slices.DeleteFunc(slices.Clone(s.Departed), which)
}

// unlist takes a groom off the lists of those that are down.
func (s *State) unlist(name string) {
	s.Lost = setMember(s.Lost, name, false)
	s.Departed = slices.DeleteFunc(slices.Clone(s.Departed), func(d departure) bool { return d.Groom == name })
}

func (s *State) findGroom(name string) (int, bool) {
	return slices.BinarySearchFunc(s.grooms, name, func(g Groom, name string) int { return cmp.Compare(g.Name, name) })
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

// CheckIncarnation refuses a process that a later one of the same groom has replaced.
func (s *State) CheckIncarnation(info protocol.GroomInfo) error {
	if live, _ := s.Groom(info.Name); live.Incarnation > info.Incarnation {
		return rpc.Errorf(rpc.Denied, "a later process is live as groom %s, at %s; give each groom a credential of its own, or all of them a pool's",
			info.Name, live.Address)
	}
	return nil
}

func (s *State) register(at time.Time, info protocol.GroomInfo) error {
	if err := s.CheckIncarnation(info); err != nil {
		return err
	}
	i, live := s.findGroom(info.Name)
	if !live {
		_, drained := slices.BinarySearch(s.Drained, info.Name)
		s.grooms = slices.Insert(s.grooms, i, Groom{Draining: drained})
	} else if s.grooms[i].Incarnation < info.Incarnation {
		s.vacate(at, info.Name, Charged, "restarted")
	}
	s.grooms[i].GroomInfo = info
	s.unlist(info.Name)
	s.groomsChanged()
	return nil
}

// Loss removes a groom, unless it has a later incarnation by now, and ends every attempt that it has a part in.
type Loss struct {
	Groom       string
	Incarnation uint64
	// Leaving is true if the groom said so itself, and false if its lease ran out.
	Leaving bool
	// Disposable is the groom's last word on that.
	Disposable bool `codec:",omitempty"`
}

func (s *State) lose(at time.Time, c Loss) {
	i, live := s.findGroom(c.Groom)
	if !live || s.grooms[i].Incarnation > c.Incarnation {
		return
	}
	if c.Leaving {
		s.vacate(at, c.Groom, Planned, "was shut down")
	} else {
		s.vacate(at, c.Groom, Charged, "was lost: it stopped sending heartbeats")
	}
	s.grooms = slices.Delete(s.grooms, i, i+1)
	if c.Disposable {
		s.Departed = append(slices.Clip(s.Departed), departure{c.Groom, at})
	} else {
		s.Lost = setMember(s.Lost, c.Groom, true)
	}
	s.groomsChanged()
}

func (s *State) drain(at time.Time, c protocol.DrainRequest) error {
	i, live := s.findGroom(c.Groom)
	if !live && !slices.Contains(s.Down(), c.Groom) {
		return rpc.Errorf(rpc.NotFound, "no groom is named %.80q", c.Groom)
	}
	s.Drained = setMember(s.Drained, c.Groom, !c.Undo)
	if live {
		s.grooms[i].Draining = !c.Undo
		if c.Now && !c.Undo {
			s.vacate(at, c.Groom, Planned, "was drained")
		}
	}
	s.groomsChanged()
	return nil
}

// remove forgets a groom that is gone for good.
func (s *State) remove(name string) error {
	if _, live := s.findGroom(name); live {
		return rpc.Errorf(rpc.Invalid, "groom %s is still running; drain it and stop it first", name)
	}
	s.unlist(name)
	s.Drained = setMember(s.Drained, name, false)
	s.groomsChanged()
	return nil
}

// vacate rolls back the jobs on a groom.
//
// Grooms that fail together are found out one by one, and meanwhile a job is placed on those that still
// seem live. So an attempt that never started is free, once for each groom.
func (s *State) vacate(at time.Time, groom string, kind FaultKind, happened string) {
	for _, job := range s.JobsOn(groom) {
		f := Fault{Kind: kind, Cause: fmt.Sprintf("groom %s %s", groom, happened)}
		if kind == Charged {
			f.Suspects = []string{groom}
			if !job.Launched() && !job.excused(f.Cause) {
				f.Kind = Planned
			}
		}
		s.interrupt(at, job.ID, f)
	}
}

func (s *State) groomsChanged() {
	for _, l := range s.listeners {
		l.GroomsChanged()
	}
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

// usage indexes the placed jobs. Their grooms are always live: losing a groom first ends its attempts.
type usage struct {
	queues, users map[string]int
	jobsOn        map[string]map[wire.JobID]int
}

func (s *State) indexPlaced(job *Job, sign int) {
	u := &s.usage
	add(u.queues, job.Spec.Queue, sign*job.Tasks())
	add(u.users, job.User, sign*job.Tasks())
	for member, tasks := range job.Placement.tasksPerWorker() {
		name := job.Placement.Workers[member]
		i, _ := s.findGroom(name)
		s.grooms[i].Take(job.Spec, sign*tasks)
		if u.jobsOn[name] == nil {
			u.jobsOn[name] = map[wire.JobID]int{}
		}
		if add(u.jobsOn[name], job.ID, sign); len(u.jobsOn[name]) == 0 {
			delete(u.jobsOn, name)
		}
	}
}

func (p *Placement) tasksPerWorker() []int {
	tasks := make([]int, len(p.Workers))
	for _, member := range p.Tasks {
		tasks[member]++
	}
	return tasks
}
