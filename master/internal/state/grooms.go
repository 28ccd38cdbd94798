package state

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
)

// Groom is a live groom, with what the placed jobs take of it. A Memory of 0 is no limit.
type Groom struct {
	protocol.GroomInfo
	Draining   bool
	UsedSlots  int
	UsedMemory int64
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
	if info.Stopping && !s.grooms[i].Stopping {
		s.evacuate(at, Stop{Kind: Shutdown, Name: info.Name})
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
	switch {
	case c.Leaving:
		s.vacate(at, c.Groom, Planned, "was shut down")
	case slices.Contains(s.Revoked(), s.grooms[i].Serial):
		s.vacate(at, c.Groom, Charged, "was shut out: its certificate was revoked")
	default:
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
	}
	switch stop := (Stop{Kind: Drain, Name: c.Groom, Grace: &c.Grace}); {
	case c.Undo:
		for _, job := range s.JobsOn(c.Groom) {
			s.callOff(job, stop)
		}
	case c.Now && c.Grace > 0:
		s.evacuate(at, stop)
	case c.Now:
		s.vacate(at, c.Groom, Planned, "was drained")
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
