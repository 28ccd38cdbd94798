package master

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/master/internal/attempt"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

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
