// Package barrier is a worker's half of the sync service: it arrives at barriers and waits for their
// release.
//
// It is not for users, and may change in any release.
package barrier

import (
	"context"
	"sync"
	"time"

	"github.com/lockstep-bsp/lockstep/sync/group"
)

// Service releases barriers. It hides changes of leader, so any error from it is final.
type Service interface {
	Arrive(ctx context.Context, a group.Arrival) (group.Pass, error)
}

// linger is how long a member with a window may keep a barrier to itself.
const linger = 10 * time.Millisecond

// Member is one worker's part in one epoch. One goroutine at a time may use it.
type Member struct {
	ctx     context.Context
	service Service
	id      group.Arrival
	window  int64
	// A barrier that is a multiple of stride is told at once. Step signals it on due.
	stride int64
	due    chan struct{}

	mu      sync.Mutex
	changed sync.Cond
	// reached is the latest Step that the worker came to, released the latest the log holds.
	reached, released int64
	telling           bool
	err               error
}

// NewMember returns a member that may run window supersteps ahead of the log. Its waits end with ctx.
func NewMember(ctx context.Context, s Service, job string, epoch uint64, member, window int) *Member {
	m := &Member{ctx: ctx, service: s, window: int64(window), id: group.Arrival{Job: job, Epoch: epoch, Member: member}}
	m.stride, m.due = max(1, m.window/2), make(chan struct{}, 1)
	m.changed.L = &m.mu
	return m
}

// Start announces this member's mesh address and returns those of all members.
func (m *Member) Start(address string) ([]string, error) {
	a := m.at(0, group.Start)
	a.Address = address
	pass, err := m.service.Arrive(m.ctx, a)
	return pass.Addresses, err
}

// Step arrives at the barrier that completes the given number of supersteps, and returns once
// superstep <= released + window.
func (m *Member) Step(superstep int64) error {
	if m.window == 0 {
		_, err := m.service.Arrive(m.ctx, m.at(superstep, group.Step))
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.reached = superstep
	if !m.telling && m.err == nil {
		m.telling = true
		go m.tell()
	} else if superstep%m.stride == 0 {
		select {
		case m.due <- struct{}{}:
		default:
		}
	}
	for m.err == nil && superstep > m.released+m.window {
		m.changed.Wait()
	}
	return m.err
}

// Save returns once the log holds the manifest of a checkpoint, to which this member adds parts.
func (m *Member) Save(superstep int64, parts []group.Part) error {
	a := m.at(superstep, group.Save)
	a.Parts = parts
	_, err := m.service.Arrive(m.ctx, a)
	return err
}

// Finish returns once the log says that every member has finished.
func (m *Member) Finish(superstep int64) error {
	_, err := m.service.Arrive(m.ctx, m.at(superstep, group.Finish))
	return err
}

// tell makes one arrival after another until the log has caught up.
func (m *Member) tell() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for m.err == nil && m.released < m.reached {
		a := m.at(m.nextToTell(), group.Step)
		m.mu.Unlock()
		pass, err := m.service.Arrive(m.ctx, a)
		m.mu.Lock()
		m.released, m.err = pass.Released.Superstep, err
		m.changed.Broadcast()
	}
	m.telling = false
}

// nextToTell returns a barrier that is reached and not released. It gives up the lock while it waits for one
// that is worth a commit: back to back, commits take more processor time than short supersteps do. Members
// that keep to multiples of the stride also name the same barrier, so that one commit releases them all.
func (m *Member) nextToTell() int64 {
	late := time.After(linger)
	for {
		if round := m.reached - m.reached%m.stride; round > m.released {
			return round
		}
		m.mu.Unlock()
		select {
		case <-m.due:
			m.mu.Lock()
			continue
		case <-late:
		case <-m.ctx.Done():
		}
		m.mu.Lock()
		return m.reached
	}
}

func (m *Member) at(superstep int64, kind group.Kind) group.Arrival {
	a := m.id
	a.Barrier = group.Barrier{Superstep: superstep, Kind: kind}
	return a
}
