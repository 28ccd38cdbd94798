package rpc

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

const (
	// leaderPatience is about the time that the other masters need to replace a frozen leader.
	leaderPatience = time.Second
	firstPause     = 10 * time.Millisecond
	longestPause   = 100 * time.Millisecond
)

// Leader sends calls to whichever master leads. It repeats a call until a leader answers it or its
// context ends, so every method called through it must be repeatable.
type Leader struct {
	// Searching, if set, is told why after each round of the masters that found no leader.
	Searching func(why error)
	// Revoked, if set, says which masters' certificates are revoked. Those masters are passed over.
	Revoked func(creds.Identity) bool

	pool *Pool

	mu        sync.Mutex
	addresses []string
	current   string
}

// NewLeader returns a caller that starts its search at the given addresses, of which there must be one.
func NewLeader(self *creds.Credential, addresses []string) *Leader {
	return &Leader{pool: NewPool(self, creds.Master, leaderPatience), addresses: slices.Clone(addresses), current: addresses[0]}
}

// Learn replaces the list of masters with one that the leader gave, so that a long-lived caller
// outlives the masters it started with.
func (l *Leader) Learn(addresses []string) {
	if len(addresses) == 0 {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.addresses = slices.Clone(addresses)
}

// Close closes the connections and fails the calls in flight.
func (l *Leader) Close() error { return l.pool.Close() }

// Call implements [Caller]. If no leader is found before ctx ends, the error is a [*wire.NoLeaderError].
func (l *Leader) Call(ctx context.Context, method string, request Message) (Message, error) {
	var last *wire.NoLeaderError
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		reply, err := l.round(ctx, method, request)
		missing, searching := errors.AsType[*wire.NoLeaderError](err)
		// A round that was cut short knows less than the one before it.
		interrupted := err != nil && ctx.Err() != nil && CodeOf(err) == "" && last != nil
		if !searching && !interrupted {
			return reply, err
		}
		if !interrupted {
			last = missing
		}
		if ctx.Err() == nil && l.Searching != nil {
			l.Searching(missing)
		}
		select {
		case <-time.After(pause):
		case <-l.pool.life.Done():
			return Message{}, context.Cause(l.pool.life)
		case <-ctx.Done():
			last.Cause = context.Cause(ctx)
			return Message{}, last
		}
	}
}

// round asks each master at most once, following their hints.
func (l *Leader) round(ctx context.Context, method string, request Message) (Message, error) {
	l.mu.Lock()
	next := append([]string{l.current}, l.addresses...)
	l.mu.Unlock()
	var missing wire.NoLeaderError
	var asked []string
	untrusted := 0
	for len(next) > 0 && ctx.Err() == nil {
		address := next[0]
		if next = next[1:]; slices.Contains(asked, address) {
			continue
		}
		asked = append(asked, address)
		reply, err := l.ask(ctx, address, method, request)
		answer, answered := errors.AsType[*Error](err)
		if err == nil || answered && answer.Code != NotLeader && answer.Code != Unavailable {
			l.prefer(address)
			return reply, err
		}
		if ctx.Err() != nil && len(asked) == 1 && !answered {
			return Message{}, err // Nothing says that this master is not the leader.
		}
		if answered {
			// Start with a live master next time: a frozen one costs a second each time it is asked.
			l.prefer(address)
			missing.Answered = true
			if answer.Leader != "" {
				next = slices.Insert(next, 0, answer.Leader)
			}
		} else if errors.Is(err, creds.ErrUntrusted) {
			untrusted++
		}
		missing.Reasons = append(missing.Reasons, describe(address, err))
	}
	if len(asked) == 0 {
		return Message{}, context.Cause(ctx)
	}
	if untrusted == len(asked) {
		return Message{}, Errorf(Denied, "%s", strings.Join(missing.Reasons, "; "))
	}
	return Message{}, &missing
}

func (l *Leader) ask(ctx context.Context, address, method string, request Message) (Message, error) {
	conn, err := l.pool.conn(ctx, address)
	if err != nil {
		return Message{}, err
	}
	if l.Revoked != nil && l.Revoked(conn.peer) {
		conn.Close() // It may have a new certificate by the next round.
		return Message{}, fmt.Errorf("the certificate of %v has been revoked", conn.peer)
	}
	return conn.Call(ctx, method, request)
}

func (l *Leader) prefer(address string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.current = address
}

func describe(address string, err error) string {
	if strings.Contains(err.Error(), address) {
		return err.Error()
	}
	return fmt.Sprintf("%s: %v", address, err)
}
