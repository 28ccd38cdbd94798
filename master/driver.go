package master

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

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
	janitor *janitor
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
			reports := d.follow(job)
			d.supervise(job)
			d.keepProgress(job, reports())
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

// keepProgress logs how far an attempt had come, if the entry that ended it could not: one about a groom has no room for
// the progress of all its jobs.
func (d *driver) keepProgress(ended *state.Job, workers []attempt.Worker) {
	if job := d.term.replica.Job(d.id); job == nil || job.HasProgressOf(ended.Group.Epoch) || d.term.ctx.Err() != nil {
		return
	}
	if progress := attempt.Progress(ended, workers); progress != nil {
		d.term.decide(&state.Command{Job: d.id, Halt: &state.Halt{Epoch: ended.Group.Epoch}, Progress: progress})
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

// enter starts afresh for a new epoch, and reports false for an old one.
func (d *driver) enter(job *state.Job) bool {
	if job.Group.Epoch > d.epoch {
		d.epoch, d.workers, d.splits = job.Group.Epoch, make([]attempt.Worker, len(job.Placement.Workers)), nil
	}
	return job.Group.Epoch == d.epoch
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
func (d *driver) reports(job *state.Job) []attempt.Worker { return d.follow(job)() }

// follow returns a function that gives an attempt's reports, even after a heartbeat or a status has entered the next epoch.
func (d *driver) follow(job *state.Job) func() []attempt.Worker {
	d.mu.Lock()
	defer d.mu.Unlock()
	workers := make([]attempt.Worker, len(job.Placement.Workers))
	if d.enter(job) {
		workers = d.workers
	}
	return func() []attempt.Worker {
		d.mu.Lock()
		defer d.mu.Unlock()
		return slices.Clone(workers)
	}
}
