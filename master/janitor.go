package master

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/lockstep-bsp/lockstep/bsp/private/outputspec"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/history"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
	"github.com/lockstep-bsp/lockstep/master/internal/store"
)

// cleanTries spans about five minutes. A folder that cannot be removed must not keep its job for ever.
const cleanTries = 32

// janitor removes files from the store and from beside outputs. None is left behind, whenever a leader dies, because
// a job stays in the replicated state until its files are gone, and each new leader sweeps the store for those that
// belong to no job.
type janitor struct {
	term *term
	// life is the master's, which may outlast the term.
	life     context.Context
	store    *store.Stage
	timings  *Timings
	limits   *Limits
	cleaning *pool
	ended    *prometheus.CounterVec
	// since is when the term began.
	since time.Time
}

// prune removes old checkpoints, now and whenever there may be a new one.
func (j *janitor) prune(ctx context.Context, id wire.JobID, saved signal) {
	for {
		if job := j.term.replica.Job(id); job != nil && job.Group.Latest() != nil {
			if err := j.clean(ctx, job, j.store.Prune); ctx.Err() == nil {
				j.term.report(job, "remove old checkpoints", err)
			}
		}
		select {
		case <-saved:
		case <-ctx.Done():
			return
		}
	}
}

// keep holds on to the checkpoint of a job that has failed, until the job changes or its time is up.
func (j *janitor) keep(job *state.Job, changed <-chan struct{}) {
	j.term.report(job, "remove the job's staged output", j.clean(j.term.ctx, job, j.store.Unstage))
	for expiry := job.EndedAt.Add(j.timings.CheckpointLife); ; {
		select {
		case <-alarm(expiry):
			if j.term.decide(&state.Command{Job: job.ID, Expire: true}) {
				return
			}
		case <-changed:
			return
		case <-j.term.ctx.Done():
			return
		}
	}
}

// retire removes an ended job's files, and then moves it to the history.
func (j *janitor) retire(job *state.Job) {
	for try := 1; try <= cleanTries; try++ {
		err := j.clean(j.term.ctx, job, j.store.Clean)
		if j.term.report(job, "remove the job's files", err); err == nil || errors.Is(err, errHung) {
			break
		}
		if !pause(j.term.ctx, j.timings.backoff(try)) {
			return
		}
	}
	record, err := history.Encode(job.Record())
	j.term.report(job, "encode the job's record", err)
	j.term.decide(&state.Command{Job: job.ID, Retire: &state.Retire{Size: len(record), MaxJobs: j.limits.HistoryJobs, MaxBytes: j.limits.HistoryBytes}})
}

// noteEnd counts and logs the end of a job, unless that was an earlier leader's to do.
func (j *janitor) noteEnd(job *state.Job) {
	if job.EndedAt.Before(j.since) {
		return
	}
	j.ended.WithLabelValues(string(job.State)).Inc()
	j.term.log.Info("job ended", "job", job.ID, "state", job.State, "supersteps", job.Superstep(), "error", job.Error)
}

func (j *janitor) clean(ctx context.Context, job *state.Job, step func(context.Context, *state.Job) error) error {
	return j.cleaning.do(ctx, j.timings.walk(0), func(ctx context.Context) error { return step(ctx, job) })
}

// undoIfLate follows a step that writes beside a job's output. If this leader was slow or frozen in it, the job
// may have ended and been cleaned up meanwhile, even by another leader. No sweep looks there, so it cleans up
// again itself, as soon as its own replica shows that the job has retired.
func (j *janitor) undoIfLate(job *state.Job) {
	if len(outputspec.Named(job.Spec)) == 0 {
		return // The sweep finds whatever is in the store.
	}
	j.term.goroutines.Go(func() {
		if j.term.replica.Verify(j.term.ctx) == nil {
			if now := j.term.replica.Job(job.ID); now != nil && (!now.State.Ended() || job.Winner != nil) {
				return
			}
		}
		if j.term.awaitJob(j.life, job.ID, func(*state.Job) bool { return false }); j.life.Err() == nil {
			j.term.report(job, "remove the job's files", j.store.Clean(j.life, job))
		}
	})
}

// sweep searches the store for orphans when the term begins, and at intervals.
func (j *janitor) sweep() {
	t := j.timings
	for {
		ctx, cancel := context.WithTimeout(j.term.ctx, t.walk(0))
		err := j.store.Sweep(ctx, t.ArtifactLife, func() (store.Needs, error) {
			if err := j.term.replica.Barrier(ctx); err != nil {
				return store.Needs{}, err
			}
			var live []*state.Job
			var retired []state.Retired
			j.term.replica.Read(func(s *state.State) { live, retired = slices.Collect(s.Jobs()), s.Retired() })
			return store.NeedsOf(live, retired, store.Retention{Age: t.ResultLife, Bytes: j.limits.ResultBytes}, time.Now()), nil
		})
		cancel()
		if err != nil && j.term.ctx.Err() == nil {
			j.term.log.Warn("could not sweep the store", "error", err)
		}
		if !pause(j.term.ctx, t.Sweep) {
			return
		}
	}
}
