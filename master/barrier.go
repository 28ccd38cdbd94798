package master

import (
	"context"
	"fmt"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
	"github.com/lockstep-bsp/lockstep/sync/group"
)

func (l *leader) arrive(ctx context.Context, a group.Arrival) (group.Pass, error) {
	caller := rpc.From(ctx)
	job := l.replica.Job(wire.JobID(a.Job))
	if job == nil || !job.Group.Open(a.Epoch) {
		// A deposed leader knows nothing of later epochs, and its word would stop a healthy worker.
		if job == nil || a.Epoch > job.Group.Epoch {
			if err := l.replica.Barrier(ctx); err != nil {
				return group.Pass{}, err
			}
		}
		return group.Pass{}, fmt.Errorf("job %s, epoch %d: %w", a.Job, a.Epoch, group.ErrFenced)
	}
	if !job.Runs(a.Epoch, a.Member, caller.Name) {
		return group.Pass{}, rpc.Errorf(rpc.Denied, "member %d of job %s is not placed on %v", a.Member, a.Job, caller)
	}
	pass, err := l.sync.Arrive(ctx, a)
	if err == nil && a.Barrier.Kind == group.Save {
		// If the job has stopped at this checkpoint, its workers must not begin another superstep.
		if job := l.replica.Job(job.ID); job == nil || !job.Group.Open(a.Epoch) {
			return group.Pass{}, fmt.Errorf("job %s, epoch %d: %w", a.Job, a.Epoch, group.ErrFenced)
		}
	}
	return pass, err
}

// syncLog is the replicated state as the sync service sees it.
type syncLog struct {
	term     *term
	releases prometheus.Counter
	progress func(*state.Job) *state.Progress
}

func (s syncLog) Group(id string) group.Group {
	if job := s.term.replica.Job(wire.JobID(id)); job != nil {
		return job.Group
	}
	return group.Group{}
}

func (s syncLog) Commit(ctx context.Context, id string, release group.Release) error {
	s.releases.Inc()
	c := &state.Command{Job: wire.JobID(id), Release: &release}
	if release.Barrier.Kind == group.Save {
		if job := s.term.replica.Job(c.Job); job != nil && len(job.Stops) > 0 {
			c.Progress = s.progress(job)
		}
	}
	return s.term.commit(ctx, c)
}
