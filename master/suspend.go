package master

import (
	"context"
	"errors"
	"fmt"

	"github.com/lockstep-bsp/lockstep/bsp/private/output"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

// suspend returns once the request is logged. A running job goes on until its next checkpoint.
func (l *leader) suspend(ctx context.Context, r protocol.SuspendRequest) (wire.JobStatus, error) {
	if r.Grace != nil && *r.Grace < 0 {
		return wire.JobStatus{}, invalid("the grace period may not be negative")
	}
	if _, err := l.findOwn(ctx, r.ID); err != nil {
		return wire.JobStatus{}, err
	}
	return l.change(ctx, &state.Command{Job: r.ID, Suspend: &state.Stop{Kind: state.Suspension, Name: rpc.From(ctx).Name, Grace: r.Grace}})
}

func (l *leader) resume(ctx context.Context, id wire.JobID) (wire.JobStatus, error) {
	job, err := l.findOwn(ctx, id)
	if err == nil && job.Resumable() {
		err = l.checkOutputsAgain(ctx, job)
	}
	if err != nil {
		return wire.JobStatus{}, err
	}
	return l.change(ctx, &state.Command{Job: id, Resume: rpc.From(ctx).Name})
}

// checkOutputsAgain is for a job that has failed, and so has let others use their names.
func (l *leader) checkOutputsAgain(ctx context.Context, job *state.Job) error {
	for _, target := range l.store.NamedTargets(job) {
		target.Overwrite = false // As the job will have it.
		err := l.resolving.do(ctx, l.config.Timings.FileTimeout, func(ctx context.Context) error { return target.Check(ctx, l.store.Files) })
		if errors.Is(err, output.ErrTaken) {
			return rpc.Errorf(rpc.Exists, "output %s exists, and may have been written since job %s failed; move it away, then resume the job", target.URL, job.ID)
		} else if err != nil {
			return fmt.Errorf("job %s cannot be resumed: %w", job.ID, err)
		}
	}
	return nil
}

// change commits a command that only a job in the history finds stale, and returns the job's status.
func (l *leader) change(ctx context.Context, c *state.Command) (wire.JobStatus, error) {
	err := l.term.commit(ctx, c)
	if errors.Is(err, state.ErrStale) {
		var job *state.Job
		if job, err = l.find(ctx, c.Job); err == nil {
			err = job.ErrEnded()
		}
	}
	if err != nil {
		return wire.JobStatus{}, err
	}
	return l.statusOf(ctx, c.Job)
}
