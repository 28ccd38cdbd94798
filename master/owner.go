package master

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

// pieceSize is how much of a result, a snapshot or a job's logs goes in one reply.
const pieceSize = 4 << 20

// checkOwner guards the calls that only a job's owner or an administrator may make.
func (l *leader) checkOwner(ctx context.Context, job *state.Job) error {
	caller, q := rpc.From(ctx), l.config.queue(job.Spec.Queue)
	if caller.Name == job.User || caller.Is(creds.Admin) || q != nil && slices.Contains(q.Admins, caller.Name) {
		return nil
	}
	return rpc.Errorf(rpc.Denied, "job %s belongs to %s, and %v is no administrator of its queue or of the cluster", job.ID, job.User, caller)
}

func (l *leader) findOwn(ctx context.Context, id wire.JobID) (*state.Job, error) {
	job, err := l.find(ctx, id)
	if err != nil {
		return nil, err
	}
	return job, l.checkOwner(ctx, job)
}

// kill returns once the job has ended. One whose output is being published is past killing, and is waited for.
// One that has failed gives up its checkpoint.
func (l *leader) kill(ctx context.Context, id wire.JobID) (wire.JobStatus, error) {
	job, err := l.findOwn(ctx, id)
	if err != nil {
		return wire.JobStatus{}, err
	}
	if job.Resumable() {
		if err := l.term.commit(ctx, &state.Command{Job: id, Expire: true}); err != nil && !errors.Is(err, state.ErrStale) {
			return wire.JobStatus{}, err
		}
	} else if !job.State.Ended() {
		end := &state.End{State: wire.Killed, Message: state.KilledBy + rpc.From(ctx).Name, Progress: l.progress(job)}
		if err := l.term.commit(ctx, &state.Command{Job: id, End: end}); err != nil && !errors.Is(err, state.ErrStale) {
			return wire.JobStatus{}, err
		}
		if l.term.awaitJob(ctx, id, func(j *state.Job) bool { return j.State.Ended() }); ctx.Err() != nil {
			return wire.JobStatus{}, context.Cause(ctx)
		}
	}
	return l.statusOf(ctx, id)
}

func (l *leader) setPriority(ctx context.Context, r protocol.PriorityRequest) (wire.JobStatus, error) {
	if err := checkPriority(r.Priority); err != nil {
		return wire.JobStatus{}, err
	}
	if _, err := l.findOwn(ctx, r.ID); err != nil {
		return wire.JobStatus{}, err
	}
	err := l.term.commit(ctx, &state.Command{Job: r.ID, SetPriority: &r.Priority})
	if errors.Is(err, state.ErrStale) {
		err = invalid("job %s has ended", r.ID)
	}
	if err != nil {
		return wire.JobStatus{}, err
	}
	return l.statusOf(ctx, r.ID)
}

func (l *leader) statusOf(ctx context.Context, id wire.JobID) (wire.JobStatus, error) {
	job, err := l.find(ctx, id)
	if err != nil {
		return wire.JobStatus{}, err
	}
	return l.status(ctx, job), nil
}

func (l *leader) result(ctx context.Context, r protocol.ResultRequest) (reply protocol.ResultReply, err error) {
	job, err := l.findOwn(ctx, r.ID)
	switch {
	case err != nil:
		return reply, err
	case job.State != wire.Succeeded:
		if err := l.replica.Barrier(ctx); err != nil {
			return reply, err
		}
		return reply, invalid("job %s has no result: its state is %s", job.ID, job.State)
	case job.Spec.Output != "":
		return reply, invalid("the result of job %s is in %s", job.ID, job.Spec.Output)
	case r.Offset < 0:
		return reply, invalid("the offset is negative")
	}
	file, err := l.config.Files.Stat(ctx, l.store.Targets(job)[0].URL)
	if errors.Is(err, fs.ErrNotExist) {
		return reply, rpc.Errorf(rpc.NotFound, "the result of job %s is no longer kept; use --output to keep one for good", job.ID)
	}
	if err != nil || r.Offset >= file.Size {
		return reply, err
	}
	reader, err := l.config.Files.Open(ctx, file)
	if err != nil {
		return reply, err
	}
	defer reader.Close()
	reply.Data = make([]byte, min(pieceSize, file.Size-r.Offset))
	_, err = io.ReadFull(io.NewSectionReader(reader, r.Offset, pieceSize), reply.Data)
	return reply, err
}
