package client

import (
	"context"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// Suspend stops a job at its next checkpoint, and frees its slots until [Client.Resume]. It returns the job's status
// once the job is suspended, or has ended or been resumed first. If ctx ends before that, the request stands.
//
// A program that takes no checkpoint runs on to its end. [Client.SuspendWithin] stops that too.
func (c *Client) Suspend(ctx context.Context, id wire.JobID) (wire.JobStatus, error) {
	return c.suspend(ctx, protocol.SuspendRequest{ID: id})
}

// SuspendWithin is [Client.Suspend] with a grace period. A job that has taken no checkpoint by its end is stopped all the
// same, and loses the supersteps since its last.
func (c *Client) SuspendWithin(ctx context.Context, id wire.JobID, grace time.Duration) (wire.JobStatus, error) {
	return c.suspend(ctx, protocol.SuspendRequest{ID: id, Grace: &grace})
}

func (c *Client) suspend(ctx context.Context, r protocol.SuspendRequest) (wire.JobStatus, error) {
	status, err := protocol.Suspend.Call(ctx, c.remote(), r)
	for err == nil && status.Suspending {
		var reply protocol.JobReply
		reply, err = protocol.Job.Call(ctx, c.remote(), protocol.JobRequest{ID: r.ID, Watch: true, Known: status.State})
		status = reply.Status
	}
	return status, err
}

// Resume puts a job back on the WAIT_QUEUE, to go on from its checkpoint. It must be suspended, or have failed and
// have a [wire.JobStatus.ResumableUntil]. A job that is about to be suspended just runs on.
func (c *Client) Resume(ctx context.Context, id wire.JobID) (wire.JobStatus, error) {
	return protocol.Resume.Call(ctx, c.remote(), id)
}
