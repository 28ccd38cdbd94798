package state

import (
	"cmp"
	"maps"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
)

// Snapshot is the state at one moment. Later commands do not change it.
type Snapshot struct {
	Ledger ledger
	Grooms []protocol.GroomInfo
	// Jobs are in the order of their age. They are encoded one by one.
	Jobs []*Job `codec:"-"`
}

// Snapshot copies no job, since jobs never change.
func (s *State) Snapshot() *Snapshot {
	snapshot := &Snapshot{Ledger: s.ledger, Jobs: s.sortedJobs()}
	snapshot.Ledger.Served = maps.Clone(s.Served)
	for _, groom := range s.grooms {
		snapshot.Grooms = append(snapshot.Grooms, groom.GroomInfo)
	}
	return snapshot
}

// Restore returns the state that a snapshot was taken of, without listeners.
func Restore(snapshot *Snapshot, archive Archive) *State {
	s := New(archive)
	served := s.Served
	s.ledger = snapshot.Ledger
	s.Served, s.ledger.Retired = served, nil
	maps.Copy(s.Served, snapshot.Ledger.Served)
	for _, stub := range snapshot.Ledger.Retired {
		s.remember(stub)
	}
	for _, info := range snapshot.Grooms {
		s.grooms = append(s.grooms, Groom{GroomInfo: info, Draining: slices.Contains(s.Drained, info.Name)})
	}
	for _, job := range snapshot.Jobs {
		s.jobs[job.ID] = job
		s.index(job, +1)
	}
	return s
}

func (s *State) sortedJobs() []*Job {
	return slices.SortedFunc(s.Jobs(), func(a, b *Job) int { return cmp.Compare(a.Sequence, b.Sequence) })
}
