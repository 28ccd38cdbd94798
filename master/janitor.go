package master

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lockstep-bsp/lockstep/master/internal/history"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
	"github.com/lockstep-bsp/lockstep/master/internal/store"
)

// No file is left behind, wherever a leader dies, because a job stays in the replicated state until its files
// are gone, and each new leader sweeps the store for those that belong to no job.

// cleanTries spans about five minutes. A folder that cannot be removed must not keep its job for ever.
const cleanTries = 32

// prune removes old checkpoints, now and whenever there may be a new one.
func (d *driver) prune(ctx context.Context, saved bell) {
	for {
		if job := d.replica.Job(d.id); job != nil && job.Group.Latest() != nil {
			if err := d.clean(ctx, job, d.store.Prune); ctx.Err() == nil {
				d.report(job, "remove old checkpoints", err)
			}
		}
		select {
		case <-saved:
		case <-ctx.Done():
			return
		}
	}
}

// retire removes an ended job's files, and then moves it to the history.
func (d *driver) retire(job *state.Job) {
	if job.Placement != nil {
		d.leases.tell(job.Placement.Workers...)
	}
	for try := 1; try <= cleanTries; try++ {
		err := d.clean(d.ctx, job, d.store.Clean)
		if d.report(job, "remove the job's files", err); err == nil || errors.Is(err, errHung) {
			break
		}
		if !pause(d.ctx, d.config.Timings.backoff(try)) {
			return
		}
	}
	record, err := history.Encode(job.Record())
	d.report(job, "encode the job's record", err)
	limits := d.config.Limits
	if d.decide(&state.Command{Job: job.ID, Retire: &state.Retire{Size: len(record), MaxJobs: limits.HistoryJobs, MaxBytes: limits.HistoryBytes}}) {
		d.metrics.ended.WithLabelValues(string(job.State)).Inc()
		d.log.Info("job ended", "job", job.ID, "state", job.State, "supersteps", job.Superstep(), "error", job.Error)
	}
}

func (d *driver) clean(ctx context.Context, job *state.Job, step func(context.Context, *state.Job) error) error {
	return d.drivers.cleaning.do(ctx, d.config.Timings.walk(0), func(ctx context.Context) error { return step(ctx, job) })
}

// undoIfLate follows a step that writes beside a job's output. If this leader was slow or frozen in it, the job
// may have ended and been cleaned up meanwhile, even by another leader. No sweep looks there, so it cleans up
// again itself, as soon as its own replica shows that the job has retired.
func (l *leader) undoIfLate(job *state.Job) {
	if job.Spec.Output == "" {
		return // The sweep finds whatever is in the store.
	}
	l.chores.Go(func() {
		if l.replica.Verify(l.ctx) == nil {
			if now := l.replica.Job(job.ID); now != nil && (!now.State.Ended() || job.Winner != nil) {
				return
			}
		}
		if l.awaitJob(l.life, job.ID, func(*state.Job) bool { return false }); l.life.Err() == nil {
			l.report(job, "remove the job's files", l.store.Clean(l.life, job))
		}
	})
}

// sweep searches the store for orphans when the term begins, and at intervals.
func (l *leader) sweep() {
	t := l.config.Timings
	for {
		ctx, cancel := context.WithTimeout(l.ctx, t.walk(0))
		err := l.store.Sweep(ctx, t.ArtifactLife, func() (store.Needs, error) {
			if err := l.replica.Barrier(ctx); err != nil {
				return store.Needs{}, err
			}
			var live []*state.Job
			var retired []state.Retired
			l.replica.Read(func(s *state.State) { live, retired = slices.Collect(s.Jobs()), s.Retired() })
			return store.NeedsOf(live, retired, store.Retention{Age: t.ResultLife, Bytes: l.config.Limits.ResultBytes}, time.Now()), nil
		})
		cancel()
		if err != nil && l.ctx.Err() == nil {
			l.log.Warn("could not sweep the store", "error", err)
		}
		if !pause(l.ctx, t.Sweep) {
			return
		}
	}
}

// report logs the error, if any, of a step whose failure is no verdict on the job.
func (l *leader) report(job *state.Job, step string, err error) {
	if err != nil && l.ctx.Err() == nil {
		l.log.Warn("could not "+step, "job", job.ID, "error", err)
	}
}
