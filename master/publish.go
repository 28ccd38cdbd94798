package master

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/output"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/attempt"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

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

// mayPass reports whether an error of the store or of an output is worth waiting out. A hang is not, since each
// try would leave another thread stuck.
func mayPass(err error) bool {
	return storage.MayPass(err) && !errors.Is(err, output.ErrTaken) && !errors.Is(err, errHung)
}
