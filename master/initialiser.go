package master

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/lockstep-bsp/lockstep/bsp/private/output"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/attempt"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
	"github.com/lockstep-bsp/lockstep/master/internal/store"
)

// initPool is how many jobs have their input listed at once.
const initPool = 8

// initialiser is the pool that runs initTasks.
type initialiser struct {
	term    *term
	store   *store.Stage
	timings *Timings
	queue   func(name string) *Queue
	// beforeStaging is [Config.BeforeStaging].
	beforeStaging func(context.Context, output.Target) error
	// preparing makes the folders of outputs, and undoIfLate follows that.
	preparing     *pool
	undoIfLate    func(*state.Job)
	groomsChanged *broadcast

	wake signal

	mu sync.Mutex
	// taken holds the jobs that have a goroutine. One that has a reason waits for it, outside the pool.
	taken map[wire.JobID]string
}

// run gives the first jobs of the WAIT_QUEUE a place in the pool. While no groom is live it waits,
// since the number of tasks and the places of their splits depend on the grooms.
func (in *initialiser) run() {
	for {
		groomsChanged := in.groomsChanged.next()
		in.term.replica.Read(func(s *state.State) {
			if len(s.Grooms()) > 0 {
				in.fill(s.WaitQueue(), func(job *state.Job) { in.term.goroutines.Go(func() { in.initJob(job) }) })
			}
		})
		select {
		case <-in.wake:
		case <-groomsChanged:
		case <-in.term.ctx.Done():
			return
		}
	}
}

func (in *initialiser) fill(queue *state.WaitQueue, start func(*state.Job)) {
	in.mu.Lock()
	defer in.mu.Unlock()
	free := initPool
	for _, reason := range in.taken {
		if reason == "" {
			free--
		}
	}
	for _, job := range queue.Uninitialised(len(in.taken) + initPool) {
		if _, taken := in.taken[job.ID]; !taken && free > 0 {
			in.taken[job.ID] = ""
			free--
			start(job)
		}
	}
}

func (in *initialiser) park(id wire.JobID, reason string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if _, taken := in.taken[id]; taken { // Its listing may have outlasted the job.
		in.taken[id] = reason
		in.wake.notify()
	}
}

func (in *initialiser) release(id wire.JobID) {
	in.mu.Lock()
	defer in.mu.Unlock()
	delete(in.taken, id)
	in.wake.notify()
}

func (in *initialiser) reason(id wire.JobID) string {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.taken[id]
}

// initJob holds a place in the pool until the job is initialised, killed or out of time. It does not wait
// for the listing itself, since a file system can hang whatever its context says.
func (in *initialiser) initJob(job *state.Job) {
	defer in.release(job.ID)
	limit := in.timings.walk(0)
	ctx, cancel := context.WithTimeout(in.term.ctx, limit)
	defer cancel()
	in.term.goroutines.Go(func() {
		defer cancel()
		in.logTasks(ctx, job)
	})
	in.term.awaitJob(ctx, job.ID, func(j *state.Job) bool { return j.State.Ended() })
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		in.term.decide(attempt.Fail(job, fmt.Sprintf("listing the input took over %v", limit)))
	}
}

// logTasks logs the outcome of initTasks.
func (in *initialiser) logTasks(ctx context.Context, job *state.Job) {
	input, err := in.initTasks(ctx, job)
	if err == nil {
		err = in.term.commit(in.term.ctx, &state.Command{Job: job.ID, Init: input})
	}
	if rpc.CodeOf(err) == rpc.Unavailable {
		pause(in.term.ctx, retryPause) // The job is still on the WAIT_QUEUE, so it comes round again.
	} else if err != nil && ctx.Err() == nil && !errors.Is(err, state.ErrStale) {
		in.term.decide(attempt.Fail(job, err.Error()))
	}
	// The job's driver may have cleaned up before the manifest was written.
	if now := in.term.replica.Job(job.ID); input != nil && input.Manifest != "" && (now == nil || now.State.Ended()) {
		in.term.report(job, "remove the splits", in.store.Clean(in.term.ctx, job))
	}
}
