package master

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/lockstep-bsp/lockstep/bsp/private/output"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/attempt"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
	"github.com/lockstep-bsp/lockstep/master/internal/store"
)

// drivers holds the driver of each job that has been placed or has ended. A job that only waits has none.
type drivers struct {
	term      *term
	newDriver func(wire.JobID) *driver

	mu    sync.Mutex
	byJob map[wire.JobID]*driver
}

// driver takes one job from its first placement to the history. Each step starts from the replicated state
// and can be repeated, so the driver of the next leader goes on from wherever this one was stopped.
type driver struct {
	id      wire.JobID
	term    *term
	store   *store.Stage
	timings *Timings
	janitor cleaner
	// preparing and publishing are shared by all drivers.
	preparing, publishing *pool
	// wakeGrooms has the held heartbeats of grooms answered, and endBarriers frees those who wait in an epoch's barriers.
	wakeGrooms  func(names ...string)
	endBarriers func(job string, epoch uint64)
	rollBacks   prometheus.Counter

	// heard is notified of each report.
	heard signal
	// unpublished is what the last try to publish met.
	unpublished atomic.Pointer[error]

	mu sync.Mutex
	// workers holds the reports of one epoch. Splits are set once that epoch's folders exist.
	epoch   uint64
	workers []attempt.Worker
	splits  []storage.Split
}

// cleaner is what a driver asks of the [janitor].
type cleaner interface {
	prune(ctx context.Context, id wire.JobID, saved signal)
	noteEnd(*state.Job)
	keep(job *state.Job, changed <-chan struct{})
	retire(*state.Job)
	undoIfLate(*state.Job)
}

// drive starts a job's driver, unless it has one.
func (ds *drivers) drive(id wire.JobID) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	if ds.byJob[id] != nil || ds.term.ctx.Err() != nil {
		return
	}
	d := ds.newDriver(id)
	ds.byJob[id] = d
	ds.term.goroutines.Go(func() {
		d.run()
		ds.mu.Lock()
		defer ds.mu.Unlock()
		delete(ds.byJob, id)
	})
}

func (ds *drivers) find(id wire.JobID) *driver {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	return ds.byJob[id]
}

func (d *driver) run() {
	var noted time.Time
	for d.term.ctx.Err() == nil {
		switch job, changed := d.term.replica.Watch(d.id); {
		case job == nil:
			return
		case job.State.Ended():
			if job.Placement != nil {
				d.wakeGrooms(job.Placement.Workers...)
			}
			if !job.EndedAt.Equal(noted) {
				noted = job.EndedAt
				d.janitor.noteEnd(job)
			}
			if job.Resumable() {
				d.janitor.keep(job, changed)
			} else {
				d.janitor.retire(job)
			}
		case job.Winner != nil:
			d.publish(job)
		case job.Placed():
			d.supervise(job)
		default:
			select {
			case <-changed:
			case <-d.term.ctx.Done():
			}
		}
	}
}

// supervise launches a job's open attempt and returns when it has ended.
func (d *driver) supervise(job *state.Job) {
	epoch := job.Group.Epoch
	ctx, cancel := context.WithCancel(d.term.ctx)
	defer cancel()
	defer d.wakeGrooms(job.Placement.Workers...)
	defer d.endBarriers(string(d.id), epoch)
	d.term.log.Info("job running", "job", d.id, "epoch", epoch, "tasks", job.Tasks(), "slots", job.Placement.UsedSlots(),
		"grooms", len(job.Placement.Workers), "from", job.ResumedFrom())

	// The store may be slow, so it is used beside this loop, which is then free to judge.
	t := d.timings
	timings := attempt.Timings{LaunchBy: time.Now().Add(t.Launch), LinkGrace: t.progress(), Outage: t.Outage}
	saved := newSignal()
	d.term.goroutines.Go(func() {
		d.prepare(ctx, job, timings)
		d.janitor.prune(ctx, d.id, saved)
	})
	for stopping := false; ctx.Err() == nil; {
		// The reports come first: beside an older state, workers that are done would seem to have skipped their finish.
		workers := d.reports(job)
		job, changed := d.term.replica.Watch(d.id)
		if job == nil || !job.Group.Open(epoch) {
			d.noteRollBack(job, epoch)
			return
		}
		if stopping != (len(job.Stops) > 0) {
			stopping = !stopping
			d.wakeGrooms(job.Placement.Workers...)
		}
		verdict, again := attempt.Judge(job, workers, timings, time.Now())
		if verdict != nil {
			d.term.decide(verdict)
			continue
		}
		select {
		case <-changed:
			saved.notify()
		case <-d.heard:
		case <-alarm(again):
		case <-ctx.Done():
		}
	}
}

// noteRollBack logs the end of an epoch, if the job goes on without it.
func (d *driver) noteRollBack(job *state.Job, epoch uint64) {
	if job == nil || job.State != wire.Waiting && job.State != wire.Suspended && job.Group.Epoch == epoch {
		return
	}
	for _, a := range job.Attempts {
		if a.Epoch == epoch && a.Planned {
			d.term.log.Info("job stopped", "job", d.id, "epoch", epoch, "superstep", a.Superstep, "checkpoint", job.Checkpoint(), "cause", a.Cause)
		} else if a.Epoch == epoch {
			d.rollBacks.Inc()
			d.term.log.Warn("job rolled back", "job", d.id, "epoch", epoch, "superstep", a.Superstep, "charged", a.Charged, "cause", a.Cause)
		}
	}
}

// prepare makes an attempt's folders, and then lets its grooms have their assignments.
func (d *driver) prepare(ctx context.Context, job *state.Job, timings attempt.Timings) {
	if job.Launched() {
		return
	}
	var splits []storage.Split
	err := d.preparing.do(ctx, d.timings.FileTimeout, func(ctx context.Context) (err error) {
		defer d.janitor.undoIfLate(job)
		if splits, err = d.store.Splits(ctx, job); err != nil {
			return err
		}
		return d.store.Prepare(ctx, job)
	})
	if err == nil {
		d.mu.Lock()
		if d.enter(job) {
			d.splits = splits
		}
		d.mu.Unlock()
		d.wakeGrooms(job.Placement.Workers...)
		return
	}
	if errors.Is(err, errHung) {
		err = fmt.Errorf("making the job's folders in %s and beside %s: %w", d.store.Root, d.store.Targets(job), err)
	}
	verdict := attempt.RollBack(job, err.Error())
	if errors.Is(err, fs.ErrPermission) {
		verdict = attempt.Fail(job, err.Error())
	} else if mayPass(err) {
		verdict = attempt.AwaitStorage(job, err.Error(), timings, time.Now())
	}
	if ctx.Err() == nil {
		d.term.decide(verdict) // If this is lost, the launch deadline ends the attempt.
	}
}

// mayPass reports whether an error of the store or of an output is worth waiting out. A hang is not, since each
// try would leave another thread stuck.
func mayPass(err error) bool {
	return storage.MayPass(err) && !errors.Is(err, output.ErrTaken) && !errors.Is(err, errHung)
}

// enter starts afresh for a new epoch, and reports false for an old one.
func (d *driver) enter(job *state.Job) bool {
	if job.Group.Epoch > d.epoch {
		d.epoch, d.workers, d.splits = job.Group.Epoch, make([]attempt.Worker, len(job.Placement.Workers)), nil
	}
	return job.Group.Epoch == d.epoch
}

// assignment returns a groom's part in a job's open attempt, once that may be launched.
func (d *driver) assignment(job *state.Job, groom string) (a protocol.Assignment, ready bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.enter(job) || d.splits == nil {
		return a, false
	}
	a = protocol.Assignment{
		Attempt: job.Attempt(), Spec: *job.Spec,
		Workers: job.Placement.Workers, Member: slices.Index(job.Placement.Workers, groom), Placement: job.Placement.Tasks,
		ArtifactFolder: d.store.ArtifactFolder(), CheckpointFolder: d.store.JobFolder(job.ID),
		LinkTimeout: d.timings.LinkTimeout,
	}
	a.OutputFolder, a.EdgesFolder = d.store.Targets(job).Folders(job.Group.Epoch)
	a.Slots = job.Placement.Loads()[a.Member].Slots
	if job.Placement.Packed() { // The limit was chosen for tasks that have a slot each.
		a.Spec.SuperstepTimeout = time.Duration(min(float64(a.Spec.SuperstepTimeout)*job.Placement.Crowding(), 1<<62)).Round(time.Millisecond)
	}
	a.Resume, a.Check = job.Group.Resume()
	for _, rank := range a.Ranks() {
		a.Splits = append(a.Splits, d.splits[rank])
	}
	return a, true
}

func (d *driver) hear(job *state.Job, report protocol.AttemptReport) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.enter(job) {
		d.workers[report.Member].Hear(report, time.Now())
		d.heard.notify()
	}
}

// reports returns what the workers of a job's latest attempt have said to this leader.
func (d *driver) reports(job *state.Job) []attempt.Worker {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.enter(job) {
		return make([]attempt.Worker, len(job.Placement.Workers))
	}
	return slices.Clone(d.workers)
}

// publish makes the winner's parts the job's output, and ends the job.
func (d *driver) publish(job *state.Job) {
	limit := d.timings.walk(output.SizeOf(job.Winner.Parts) + output.SizeOf(job.Winner.EdgeParts))
	deadline := time.Now().Add(d.timings.Outage * time.Duration(job.Spec.MaxAttempts))
	for try := 1; ; try++ {
		err := d.publishing.do(d.term.ctx, limit, func(ctx context.Context) error {
			defer d.janitor.undoIfLate(job)
			return d.store.Publish(ctx, job)
		})
		switch {
		case err == nil:
			d.term.decide(&state.Command{Job: job.ID, End: &state.End{State: wire.Succeeded, Epoch: job.Group.Epoch, Publishing: true}})
			return
		case errors.Is(err, errHung):
			d.term.decide(attempt.Fail(job, fmt.Sprintf("publish %s: %v", d.store.Targets(job), err)))
			return
		case !mayPass(err) || time.Now().After(deadline):
			d.term.decide(attempt.Fail(job, err.Error()))
			return
		}
		d.unpublished.Store(&err)
		if d.term.report(job, "publish", err); !pause(d.term.ctx, d.timings.backoff(try)) {
			return
		}
	}
}
