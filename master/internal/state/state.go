// Package state is what the masters replicate: the jobs, the WAIT_QUEUE, the grooms and each job's sync group.
//
// It has no clock, I/O, randomness or goroutine, and no outcome depends on the order of a map, so replicas
// that apply the same commands hold the same state. The leader decides; a command only records the decision,
// after checking that it still holds.
package state

import (
	"iter"
	"maps"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// State is the replicated state. Reads may run together, but not beside [State.Apply].
type State struct {
	ledger
	jobs   map[wire.JobID]*Job
	grooms []Groom // by name

	// The rest is derived from the above, so that no command or query costs a pass over all jobs.
	waitQueue  WaitQueue
	usage      usage
	outputs    outputs
	specBytes  int
	suspended  int
	remembered map[wire.JobID]bool
	recordSize int

	archive   Archive
	listeners []Listener
}

// ledger is the part of the state that a snapshot holds as it is. Its slices are never changed in place.
type ledger struct {
	// Cluster is random, and names the cluster's folder in the store.
	Cluster string
	// Store is the URL of the store. It is new until the cluster's folder has been made there, which happens once.
	Store      string `codec:",omitempty"`
	StoreIsNew bool   `codec:",omitempty"`
	// Submissions and Placements count from the cluster's first.
	Submissions, Placements uint64
	// Served gives each user the number of their latest placement.
	Served map[string]uint64
	// Drained and Lost are sorted names of grooms, and Revoked sorted serials.
	Drained, Lost, Revoked []string
	// Departed lists the grooms that were disposable when they went down. They are not among the Lost.
	Departed []departure `codec:",omitempty"`
	// Retired lists the jobs in the history, oldest first.
	Retired []Retired
}

// Listener hears of changes as they are applied. It must not block or call back.
type Listener interface {
	JobAdded(*Job)
	// JobUpdated is not called for the release of a barrier, unless that commits a checkpoint.
	JobUpdated(*Job)
	JobRemoved(*Job)
	// GroomsChanged is called when a groom joins, leaves, is removed, or starts or stops draining.
	GroomsChanged()
}

// Archive holds the jobs that have retired from the state.
type Archive interface {
	Keep(*Job)
	Forget(wire.JobID)
}

// New returns an empty state, whose jobs retire to archive.
func New(archive Archive) *State {
	return &State{
		ledger:     ledger{Served: map[string]uint64{}},
		jobs:       map[wire.JobID]*Job{},
		waitQueue:  WaitQueue{lines: map[lineKey]line{}},
		usage:      usage{map[string]int{}, map[string]int{}, map[string]map[wire.JobID]int{}, map[wire.JobID]int{}},
		outputs:    outputs{owner: map[string]wire.JobID{}, below: map[string]int{}},
		remembered: map[wire.JobID]bool{},
		archive:    archive,
	}
}

// Listen adds a listener, and tells it of every job there already is.
func (s *State) Listen(l Listener) {
	s.listeners = append(s.listeners, l)
	for job := range s.Jobs() {
		l.JobAdded(job)
	}
}

// Ignore removes a listener.
func (s *State) Ignore(l Listener) {
	s.listeners = slices.DeleteFunc(s.listeners, func(other Listener) bool { return other == l })
}

// Cluster returns the cluster's ID, which is empty until its first leader has chosen one.
func (s *State) Cluster() string { return s.ledger.Cluster }

// Job returns a job that has not retired, or nil.
func (s *State) Job(id wire.JobID) *Job { return s.jobs[id] }

// Jobs yields the jobs that have not retired, in no order.
func (s *State) Jobs() iter.Seq[*Job] { return maps.Values(s.jobs) }

// Knows reports whether a job is in the state or in the history.
func (s *State) Knows(id wire.JobID) bool { return s.jobs[id] != nil || s.remembered[id] }

// Retired lists the jobs in the history, oldest first. The slice never changes.
func (s *State) Retired() []Retired { return s.ledger.Retired }

// Revoked lists the serials of the revoked certificates, sorted. The slice never changes.
func (s *State) Revoked() []string { return s.ledger.Revoked }

// WaitQueue returns the waiting jobs.
func (s *State) WaitQueue() *WaitQueue { return &s.waitQueue }

// index enters a job in everything derived from the jobs, or with a sign of -1 takes it out.
func (s *State) index(job *Job, sign int) {
	s.specBytes += sign * job.SpecSize
	if job.State == wire.Waiting {
		s.waitQueue.index(job, sign)
	}
	if job.State == wire.Suspended {
		s.suspended += sign
	}
	if job.Placed() {
		s.indexPlaced(job, sign)
	}
	if job.holdsOutput() {
		s.outputs.index(job, sign)
	}
}

// update replaces a job with a changed copy.
func (s *State) update(old *Job, change func(*Job)) {
	job := *old
	change(&job)
	s.index(old, -1)
	s.index(&job, +1)
	s.jobs[job.ID] = &job
	for _, l := range s.listeners {
		l.JobUpdated(&job)
	}
}

// setMember returns a sorted set with or without a member, leaving the one given as it was.
func setMember(set []string, member string, in bool) []string {
	i, found := slices.BinarySearch(set, member)
	switch {
	case in && !found:
		return slices.Insert(slices.Clone(set), i, member)
	case !in && found:
		return slices.Delete(slices.Clone(set), i, i+1)
	}
	return set
}

// add adds to a count, and drops it at zero so that the map stays as small as what it counts.
func add[K comparable](counts map[K]int, key K, n int) {
	if counts[key] += n; counts[key] == 0 {
		delete(counts, key)
	}
}
