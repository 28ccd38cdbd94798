package master

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

// retryPause follows a commit whose outcome is unknown. The term nearly always ends meanwhile.
const retryPause = 50 * time.Millisecond

// replicatedState is the replica as the leader's loops see it, without its members, snapshots and lifetime.
type replicatedState interface {
	Read(func(*state.State))
	Job(wire.JobID) *state.Job
	Watch(wire.JobID) (*state.Job, <-chan struct{})
	Barrier(context.Context) error
	Verify(context.Context) error
	Commit(context.Context, *state.Command) error
}

// term is a master's right to decide, from an election until it loses the lead. It is all that the leader's loops
// have in common.
type term struct {
	// ctx ends with the term.
	ctx     context.Context
	number  uint64
	replica replicatedState
	commits prometheus.Observer
	log     *slog.Logger
	// goroutines are waited for when the master stops.
	goroutines *sync.WaitGroup
}

// commit logs a command, and returns its error once it has been applied.
func (t *term) commit(ctx context.Context, c *state.Command) error {
	c.Term, c.At = t.number, time.Now()
	err := t.replica.Commit(ctx, c)
	t.commits.Observe(time.Since(c.At).Seconds())
	return err
}

// decide commits a command for one of the leader's own loops, and reports whether it took effect. If not,
// the loop looks at the state again.
func (t *term) decide(c *state.Command) bool {
	err := t.commit(t.ctx, c)
	if err != nil && !errors.Is(err, state.ErrStale) && pause(t.ctx, retryPause) {
		t.log.Warn("could not commit a decision", "job", c.Job, "error", err)
	}
	return err == nil
}

// report logs the error, if any, of a step whose failure is no verdict on the job.
func (t *term) report(job *state.Job, step string, err error) {
	if err != nil && t.ctx.Err() == nil {
		t.log.Warn("could not "+step, "job", job.ID, "error", err)
	}
}

// awaitJob returns a job once it meets a condition. It returns nil if the job retires or ctx ends first.
func (t *term) awaitJob(ctx context.Context, id wire.JobID, condition func(*state.Job) bool) *state.Job {
	for {
		job, changed := t.replica.Watch(id)
		if job == nil || condition(job) {
			return job
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil
		}
	}
}
