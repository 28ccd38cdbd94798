// Package service is the leader's half of the sync service: it gathers arrivals and commits one
// release when all members of a group have arrived.
//
// It is not for users, and may change in any release.
package service

import (
	"context"
	"fmt"
	"sync"

	"github.com/lockstep-bsp/lockstep/sync/group"
)

// Log is the replicated state that the service stands on.
type Log interface {
	// Group returns a job's state as last applied, or the zero Group if it has none.
	Group(job string) group.Group
	// Commit returns once the release is committed and applied, with the error of [group.Group.Apply].
	// After any other error the release may or may not have been committed.
	Commit(ctx context.Context, job string, release group.Release) error
}

// Service coordinates the barriers of all jobs for one term of one leader. It holds nothing that its
// successor needs.
type Service struct {
	term context.Context
	log  Log

	mu         sync.Mutex
	gatherings map[string]*gathering
}

// gathering is what the leader knows of one epoch beyond the log.
type gathering struct {
	epoch    uint64
	arrivals []group.Arrival
	// behind counts the members that wait for nothing. A release is due when it reaches 0.
	behind     int
	pass       group.Pass
	committing bool
	ended      bool
	changed    chan struct{}
}

// New returns a service that works until term ends.
func New(term context.Context, log Log) *Service {
	return &Service{term: term, log: log, gatherings: map[string]*gathering{}}
}

// Arrive records an arrival and waits for its barrier's release. It may be repeated freely.
// For an epoch that has ended the error matches [group.ErrFenced].
func (s *Service) Arrive(ctx context.Context, a group.Arrival) (group.Pass, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	g, err := s.gathering(a)
	if err != nil {
		return group.Pass{}, err
	}
	g.record(a)
	for g.pass.Released.Before(a.Barrier) {
		switch {
		case g.ended:
			err = group.ErrFenced
		case g.behind == 0 && !g.committing:
			// The last to arrive commits on its own goroutine, which saves a hand-off per barrier.
			err = s.release(a.Job, g)
		default:
			err = s.wait(ctx, g)
		}
		if err != nil {
			return group.Pass{}, err
		}
	}
	pass := g.pass
	if a.Barrier.Kind != group.Start {
		pass.Addresses = nil
	}
	return pass, nil
}

// End wakes and fences whoever waits in an epoch up to the given one. Call it once the log has ended it.
func (s *Service) End(job string, epoch uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if g := s.gatherings[job]; g != nil && g.epoch <= epoch {
		g.end()
		delete(s.gatherings, job)
	}
}

func (s *Service) gathering(a group.Arrival) (*gathering, error) {
	state := s.log.Group(a.Job)
	if !state.Open(a.Epoch) {
		return nil, fmt.Errorf("job %s, epoch %d: %w", a.Job, a.Epoch, group.ErrFenced)
	}
	if a.Member < 0 || a.Member >= state.Members {
		return nil, fmt.Errorf("job %s has no member %d", a.Job, a.Member)
	}
	g := s.gatherings[a.Job]
	if g != nil && g.epoch == a.Epoch {
		return g, nil
	}
	if g != nil {
		g.end()
	}
	g = &gathering{
		epoch:    a.Epoch,
		arrivals: make([]group.Arrival, state.Members),
		behind:   state.Members,
		pass:     group.Pass{Released: state.Released, Addresses: state.Addresses},
		changed:  make(chan struct{}),
	}
	s.gatherings[a.Job] = g
	return g, nil
}

// release commits what the members agree on. It gives up the lock meanwhile.
func (s *Service) release(job string, g *gathering) error {
	r := group.Agree(g.arrivals)
	g.committing = true
	s.mu.Unlock()
	err := s.log.Commit(s.term, job, r)
	s.mu.Lock()
	g.committing = false
	defer g.wake()
	if err != nil {
		return err
	}
	g.pass.Released = r.Barrier
	if r.Barrier.Kind == group.Start {
		g.pass.Addresses = r.Addresses
	}
	g.behind = 0
	for _, a := range g.arrivals {
		if !r.Barrier.Before(a.Barrier) {
			g.behind++
		}
	}
	return nil
}

// wait gives up the lock until the gathering changes.
func (s *Service) wait(ctx context.Context, g *gathering) error {
	changed := g.changed
	s.mu.Unlock()
	defer s.mu.Lock()
	select {
	case <-changed:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-s.term.Done():
		return context.Cause(s.term)
	}
}

func (g *gathering) record(a group.Arrival) {
	last := g.arrivals[a.Member].Barrier
	if !last.Before(a.Barrier) {
		return
	}
	g.arrivals[a.Member] = a
	if released := g.pass.Released; !released.Before(last) && released.Before(a.Barrier) {
		g.behind--
	}
}

func (g *gathering) wake() {
	close(g.changed)
	g.changed = make(chan struct{})
}

func (g *gathering) end() {
	g.ended = true
	g.wake()
}
