package client

import (
	"context"
	"io"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// Progress is news of a job that has not ended.
type Progress struct {
	// Status is the latest known. It has only the ID if the cluster has not yet answered.
	Status wire.JobStatus
	// Paused says why the cluster cannot be asked at present. It is nil once it can again.
	Paused error
}

// Wait returns the status that a job ends with, be that success or not. It outlasts any loss of the leader
// or of the whole cluster. Meanwhile it calls progress, unless that is nil, several times a second.
// If ctx ends first, the job goes on.
func (c *Client) Wait(ctx context.Context, id wire.JobID, progress func(Progress)) (wire.JobStatus, error) {
	if progress == nil {
		progress = func(Progress) {}
	}
	status := wire.JobStatus{ID: id}
	patient := c.remote().While(func(outage *wire.NoLeaderError) bool {
		progress(Progress{Status: status, Paused: outage})
		return true
	})
	for {
		reply, err := protocol.Job.Call(ctx, patient, protocol.JobRequest{ID: id, Watch: true, Known: status.State})
		if err != nil {
			return status, err
		}
		c.remote().Learn(reply.Masters)
		if status = reply.Status; status.State.Ended() {
			return status, nil
		}
		progress(Progress{Status: status})
	}
}

// logInterval is how often a follower asks for more lines.
const logInterval = 200 * time.Millisecond

// Logs calls each with what a job's workers have printed, and with follow goes on until the job has ended.
// It returns a note for each groom whose log could not be read at the last try.
func (c *Client) Logs(ctx context.Context, id wire.JobID, follow bool, each func(wire.LogPiece) error) (missing []string, err error) {
	request, master := protocol.LogsRequest{ID: id}, rpc.Caller(c.remote())
	for {
		reply, err := protocol.Logs.Call(ctx, master, request)
		if err != nil {
			return nil, err
		}
		request.Cursor = reply.Cursor
		for _, piece := range reply.Pieces {
			if err := each(piece); err != nil {
				return nil, err
			}
		}
		if follow {
			master = c.remote().While(func(*wire.NoLeaderError) bool { return true })
		}
		if len(reply.Pieces) > 0 {
			continue
		}
		if !follow || reply.Ended {
			return reply.Missing, nil
		}
		select {
		case <-time.After(logInterval):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// Result writes to w the output of a job that succeeded and named no [wire.JobSpec.Output].
func (c *Client) Result(ctx context.Context, id wire.JobID, w io.Writer) error {
	for request := (protocol.ResultRequest{ID: id}); ; {
		reply, err := protocol.Result.Call(ctx, c.remote(), request)
		if err != nil || len(reply.Data) == 0 {
			return err
		}
		if _, err := w.Write(reply.Data); err != nil {
			return err
		}
		request.Offset += int64(len(reply.Data))
	}
}
