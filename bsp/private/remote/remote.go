// Package remote is a client's connection to a cluster: it decides how long a call looks for the leader.
// A client.Client converts to a [Cluster] and back, which keeps calls out of the users' API.
//
// It is not for users, and may change in any release.
package remote

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// How long a call looks for a leader: briefly if no master answers, and through several elections if one does.
const (
	unreachablePatience = 2 * time.Second
	electionPatience    = 8 * time.Second
)

// Cluster sends calls to one cluster's leader. It is safe for concurrent use.
type Cluster struct {
	master rpc.Caller
	// leader is master, unless that was given to New.
	leader *rpc.Leader
	// profile holds the addresses that were given to Dial.
	profile []string
	// outages tells a call in flight why no leader was found. Calls share it, since they share the cause.
	outages chan *wire.NoLeaderError
}

// New returns the cluster of one master, such as one in this process.
func New(master rpc.Caller) *Cluster { return &Cluster{master: master} }

// Dial returns the cluster that has a master at one of the addresses. It connects at its first call.
func Dial(credential *creds.Credential, masters []string) *Cluster {
	leader := rpc.NewLeader(credential, masters)
	c := &Cluster{master: leader, leader: leader, profile: slices.Clone(masters), outages: make(chan *wire.NoLeaderError)}
	leader.Searching = func(why error) {
		if outage, ok := errors.AsType[*wire.NoLeaderError](why); ok {
			select {
			case c.outages <- outage:
			default: // The next round will tell.
			}
		}
	}
	return c
}

// Close closes the connections.
func (c *Cluster) Close() error {
	if c.leader == nil {
		return nil
	}
	return c.leader.Close()
}

// Learn takes the leader's list of masters, so that a client that goes on asking outlives those in its profile.
// It keeps those too: through a tunnel or a forwarded port, they are the only addresses that the client can reach.
func (c *Cluster) Learn(masters []string) {
	if c.leader != nil {
		c.leader.Learn(slices.Concat(c.profile, masters))
	}
}

// Call implements [rpc.Caller]. Without a leader, it gives up within seconds.
func (c *Cluster) Call(ctx context.Context, method string, request rpc.Message) (rpc.Message, error) {
	start := time.Now()
	return c.While(func(outage *wire.NoLeaderError) bool {
		if outage.Answered {
			return time.Since(start) < electionPatience
		}
		return time.Since(start) < unreachablePatience
	}).Call(ctx, method, request)
}

// While returns a caller that looks for the leader as long as goOn, which runs on the calling goroutine, says so.
func (c *Cluster) While(goOn func(*wire.NoLeaderError) bool) rpc.Caller { return search{c, goOn} }

type search struct {
	cluster *Cluster
	goOn    func(*wire.NoLeaderError) bool
}

func (s search) Call(ctx context.Context, method string, request rpc.Message) (rpc.Message, error) {
	var (
		reply rpc.Message
		err   error
	)
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	done := make(chan struct{})
	go func() {
		defer close(done)
		reply, err = s.cluster.master.Call(ctx, method, request)
	}()
	for {
		select {
		case <-done:
			return reply, err
		case outage := <-s.cluster.outages:
			if !s.goOn(outage) {
				giveUp(context.DeadlineExceeded)
				if <-done; errors.Is(err, context.DeadlineExceeded) {
					return reply, outage
				}
			}
		}
	}
}
