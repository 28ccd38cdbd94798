package replica

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/raft"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/history"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

// Machine guards the state and the history, and lets goroutines wait for a job to change.
type Machine struct {
	history *history.History
	fail    context.CancelCauseFunc
	// revoked is read for every call and every Raft message, so it takes no lock.
	revoked atomic.Pointer[[]string]
	watches watches

	mu    sync.RWMutex
	state *state.State
	// halted is set by an entry that could not be read. Skipping it would make this replica differ from
	// the others, so nothing more is applied or saved.
	halted error
}

func newMachine(h *history.History, fail context.CancelCauseFunc) *Machine {
	m := &Machine{history: h, fail: fail, watches: watches{changed: map[wire.JobID]chan struct{}{}}}
	m.adopt(state.New(h))
	return m
}

func (m *Machine) adopt(s *state.State) {
	m.state = s
	m.revoked.Store(new(s.Revoked()))
	s.Listen(&m.watches)
	m.watches.wakeAll()
}

// Read calls read with the state, which it must not keep. Every barrier waits meanwhile, so be brief.
func (m *Machine) Read(read func(*state.State)) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	read(m.state)
}

// Listen adds a listener until the result is called, or the state is replaced by a leader's snapshot.
func (m *Machine) Listen(l state.Listener) (stop func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.state.Listen(l)
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.state.Ignore(l)
	}
}

// Job returns a job that has not retired, or nil.
func (m *Machine) Job(id wire.JobID) *state.Job {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.state.Job(id)
}

// Watch is Job with a channel that is closed at the job's next change. Releasing a barrier is none.
func (m *Machine) Watch(id wire.JobID) (*state.Job, <-chan struct{}) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	job := m.state.Job(id)
	if job == nil {
		return nil, nil
	}
	return job, m.watches.next(id)
}

// Find returns a job from the state or the history, or nil.
func (m *Machine) Find(id wire.JobID) (*state.Job, error) {
	var job *state.Job
	var known bool
	m.Read(func(s *state.State) { job, known = s.Job(id), s.Knows(id) })
	if job != nil || !known {
		return job, nil
	}
	return m.history.Job(id)
}

// CheckRevoked refuses the holder of a revoked certificate.
func (m *Machine) CheckRevoked(id creds.Identity) error {
	if _, found := slices.BinarySearch(*m.revoked.Load(), id.Serial); found {
		return rpc.RefuseRevoked(id)
	}
	return nil
}

// Save writes a snapshot of the state and the history, which [Restore] can read.
func (m *Machine) Save(w io.Writer) error {
	s, err := m.snapshot()
	if err != nil {
		return err
	}
	return s.write(w)
}

func (m *Machine) snapshot() (snapshot, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return snapshot{m.state.Snapshot(), m.history}, m.halted
}

// fsm is the face that a Machine shows to Raft.
type fsm Machine

// Apply implements [raft.FSM]. It returns the command's error.
func (f *fsm) Apply(entry *raft.Log) any {
	c, unreadable := state.Decode(entry.Data)
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.halted != nil:
		return f.halted
	case unreadable != nil:
		return f.halt(entry, unreadable)
	case c.Term != entry.Term:
		return rpc.Errorf(rpc.Unavailable, "the leader changed")
	}
	err := f.state.Apply(c)
	if errors.Is(err, state.ErrNewerFormat) {
		return f.halt(entry, err)
	}
	if c.Revoke != "" {
		f.revoked.Store(new(f.state.Revoked()))
	}
	return err
}

func (f *fsm) halt(entry *raft.Log, cause error) error {
	f.halted = fmt.Errorf("entry %d of the log: %w", entry.Index, cause)
	f.fail(f.halted)
	return f.halted
}

// Snapshot implements [raft.FSM].
func (f *fsm) Snapshot() (raft.FSMSnapshot, error) { return (*Machine)(f).snapshot() }

// Restore implements [raft.FSM]. It also runs on a live follower that has fallen behind.
func (f *fsm) Restore(r io.ReadCloser) error {
	image, records, err := readSnapshot(r)
	if errors.Is(err, state.ErrNewerFormat) {
		f.fail(err) // Raft would go on with an older snapshot.
	}
	if err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	(*Machine)(f).adopt(state.Restore(image, f.history))
	return f.history.Replace(records)
}

// watches is the listener that wakes whoever waits for a job.
type watches struct {
	mu      sync.Mutex
	changed map[wire.JobID]chan struct{}
}

func (w *watches) next(id wire.JobID) <-chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.changed[id] == nil {
		w.changed[id] = make(chan struct{})
	}
	return w.changed[id]
}

func (w *watches) JobAdded(*state.Job)       {}
func (w *watches) JobRemoved(job *state.Job) { w.JobUpdated(job) }
func (w *watches) GroomsChanged()            {}

func (w *watches) JobUpdated(job *state.Job) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if changed := w.changed[job.ID]; changed != nil {
		close(changed)
		delete(w.changed, job.ID)
	}
}

func (w *watches) wakeAll() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, changed := range w.changed {
		close(changed)
	}
	clear(w.changed)
}
