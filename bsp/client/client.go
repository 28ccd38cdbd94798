// Package client submits jobs to a Lockstep cluster and follows them, as bspctl does.
//
// A [Client] finds the leader by itself and repeats a call across a change of leader, so a failover is
// only a pause. When there is no leader, [Client.Wait] and a following [Client.Logs] wait as long as their
// context lets them. Every other call gives up within seconds, with an [*wire.NoLeaderError].
package client

import (
	"context"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/remote"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// Client calls one cluster. It is safe for concurrent use.
type Client remote.Cluster

func (c *Client) remote() *remote.Cluster { return (*remote.Cluster)(c) }

// Close closes the client's connections. Jobs go on.
func (c *Client) Close() error { return c.remote().Close() }

// Status returns a job's status.
func (c *Client) Status(ctx context.Context, id wire.JobID) (wire.JobStatus, error) {
	reply, err := protocol.Job.Call(ctx, c.remote(), protocol.JobRequest{ID: id})
	return reply.Status, err
}

// Jobs lists every job that has not ended and the latest few that have, newest first.
// It leaves out their tasks, counters and summaries.
func (c *Client) Jobs(ctx context.Context, ended int) ([]wire.JobStatus, error) {
	return protocol.Jobs.Call(ctx, c.remote(), protocol.JobsRequest{Ended: ended})
}

// Kill ends a job and returns its status. A job that had already ended keeps its state.
func (c *Client) Kill(ctx context.Context, id wire.JobID) (wire.JobStatus, error) {
	return protocol.Kill.Call(ctx, c.remote(), id)
}

// SetPriority changes the priority of a job that has not ended.
func (c *Client) SetPriority(ctx context.Context, id wire.JobID, priority wire.Priority) (wire.JobStatus, error) {
	return protocol.SetPriority.Call(ctx, c.remote(), protocol.PriorityRequest{ID: id, Priority: priority})
}

// Detail returns a job's events, attempts and timelines, along with its status.
func (c *Client) Detail(ctx context.Context, id wire.JobID) (wire.JobDetail, error) {
	return protocol.Detail.Call(ctx, c.remote(), id)
}

// Cluster describes the masters, the live grooms and the queues.
func (c *Client) Cluster(ctx context.Context) (wire.ClusterStatus, error) {
	status, err := protocol.Cluster.Call(ctx, c.remote(), rpc.None{})
	var addresses []string
	for _, m := range status.Masters {
		addresses = append(addresses, m.Address)
	}
	c.remote().Learn(addresses)
	return status, err
}
