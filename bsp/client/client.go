// Package client submits jobs to a Lockstep cluster and follows them, as bspctl does.
//
// A [Client] finds the leader by itself and repeats a call across a change of leader, so a failover is
// only a pause. When there is no leader, [Client.Wait] and a following [Client.Logs] wait as long as their
// context lets them. Every other call gives up within seconds, with an [*rpc.NoLeaderError].
package client

import (
	"context"
	"errors"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// How long a call looks for a leader: briefly if no master answers, and through several elections if one does.
const (
	unreachablePatience = 2 * time.Second
	electionPatience    = 8 * time.Second
)

// Client calls one cluster. It is safe for concurrent use.
type Client struct {
	master rpc.Caller
	// leader is master, unless that was given to New.
	leader *rpc.Leader
	// outages tells a call in flight why no leader was found. Calls share it, since they share the cause.
	outages chan *rpc.NoLeaderError
}

// New returns a client that calls master, such as one in this process. For a cluster, use [Open].
func New(master rpc.Caller) *Client { return &Client{master: master} }

func dial(credential *creds.Credential, masters []string) *Client {
	leader := rpc.NewLeader(credential, masters)
	c := &Client{master: leader, leader: leader, outages: make(chan *rpc.NoLeaderError)}
	leader.Searching = func(why error) {
		if outage, ok := errors.AsType[*rpc.NoLeaderError](why); ok {
			select {
			case c.outages <- outage:
			default: // The next round will tell.
			}
		}
	}
	return c
}

// Close closes the client's connections. Jobs go on.
func (c *Client) Close() error {
	if c.leader == nil {
		return nil
	}
	return c.leader.Close()
}

// Call implements [rpc.Caller], for the methods of package wire that have no function here.
func (c *Client) Call(ctx context.Context, method string, request rpc.Message) (rpc.Message, error) {
	start := time.Now()
	return search{c, func(outage *rpc.NoLeaderError) bool {
		if outage.Answered {
			return time.Since(start) < electionPatience
		}
		return time.Since(start) < unreachablePatience
	}}.Call(ctx, method, request)
}

// search is a caller that looks for the leader as long as goOn, which runs on the calling goroutine, says so.
type search struct {
	client *Client
	goOn   func(*rpc.NoLeaderError) bool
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
		reply, err = s.client.master.Call(ctx, method, request)
	}()
	for {
		select {
		case <-done:
			return reply, err
		case outage := <-s.client.outages:
			if !s.goOn(outage) {
				giveUp(context.DeadlineExceeded)
				if <-done; errors.Is(err, context.DeadlineExceeded) {
					return reply, outage
				}
			}
		}
	}
}

// Status returns a job's status.
func (c *Client) Status(ctx context.Context, id wire.JobID) (wire.JobStatus, error) {
	reply, err := protocol.Job.Call(ctx, c, protocol.JobRequest{ID: id})
	return reply.Status, err
}

// Jobs lists every job that has not ended and the latest few that have, newest first.
// It leaves out their tasks, counters and summaries.
func (c *Client) Jobs(ctx context.Context, ended int) ([]wire.JobStatus, error) {
	return protocol.Jobs.Call(ctx, c, protocol.JobsRequest{Ended: ended})
}

// Kill ends a job and returns its status. A job that had already ended keeps its state.
func (c *Client) Kill(ctx context.Context, id wire.JobID) (wire.JobStatus, error) {
	return protocol.Kill.Call(ctx, c, id)
}

// SetPriority changes the priority of a job that has not ended.
func (c *Client) SetPriority(ctx context.Context, id wire.JobID, priority wire.Priority) (wire.JobStatus, error) {
	return protocol.SetPriority.Call(ctx, c, protocol.PriorityRequest{ID: id, Priority: priority})
}

// Detail returns a job's events, attempts and timelines, along with its status.
func (c *Client) Detail(ctx context.Context, id wire.JobID) (wire.JobDetail, error) {
	return protocol.Detail.Call(ctx, c, id)
}

// Cluster describes the masters, the live grooms and the queues.
func (c *Client) Cluster(ctx context.Context) (wire.ClusterStatus, error) {
	status, err := protocol.Cluster.Call(ctx, c, rpc.None{})
	if c.leader != nil { // so that a client that goes on asking outlives the masters in its profile
		var addresses []string
		for _, m := range status.Masters {
			addresses = append(addresses, m.Address)
		}
		c.leader.Learn(addresses)
	}
	return status, err
}
