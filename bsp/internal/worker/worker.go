// Package worker runs the tasks that one attempt of a job has on one groom. Package bsp is its public face.
package worker

import (
	"context"
	"errors"
	"io"
	"net"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/internal/memory"
	"github.com/lockstep-bsp/lockstep/bsp/internal/mesh"
	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/machine"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/sync/barrier"
)

// reportInterval paces progress, and is how a groom knows that its worker is not frozen.
const reportInterval = 200 * time.Millisecond

// Program is the code that each task runs.
type Program struct {
	Run           func(*Task) error
	BarrierWindow int
	Random        bool
}

// Host is what a worker needs from its groom.
type Host interface {
	barrier.Service
	Report(context.Context, protocol.AttemptReport) (protocol.Orders, error)
}

// Config is a worker's surroundings.
type Config struct {
	protocol.Welcome
	Host Host
	// Inputs reaches the splits. Store reaches the attempt's output and checkpoint folders.
	Inputs, Store storage.FS
	// Fetch returns the path of a local copy of a remote input.
	Fetch func(context.Context, storage.File) (string, error)
	// Listener is the socket at Address, if the attempt has other workers.
	Listener net.Listener
	// Cores is each task's share. By default the tasks divide GOMAXPROCS.
	Cores int
	Log   io.Writer
	// Alone says that no other worker is in the process, so that Go's collector can be held to this one's budget.
	Alone bool
}

type worker struct {
	Config
	program Program
	// ctx ends when the attempt is killed or fails. If it failed, the cause is a *protocol.Failure.
	ctx    context.Context
	stop   context.CancelCauseFunc
	mesh   *mesh.Mesh
	memory *memory.Budget
	member *barrier.Member
	tasks  []*Task
	logMu  sync.Mutex

	// stamps is set before the tasks start. Identified is closed once they have their sums, or the attempt has failed.
	stamps     map[string]stamp
	identified chan struct{}
	// mapped has the version of each local input that was mapped, by its URL.
	mapped sync.Map
	// mapping is set once any input has been mapped.
	mapping   atomic.Bool
	collector collector
	pulse     pulse
	// stopping is set while the job is to stop at its next checkpoint.
	stopping atomic.Bool
}

// Run runs the tasks and reports to the host, last of all how they ended. Its error is a [*protocol.Failure]
// unless ctx ended first.
//
// The report of a failure does not wait for tasks that are still computing, but Run does.
func Run(ctx context.Context, program Program, c Config) error {
	w := newWorker(ctx, program, c)
	var running sync.WaitGroup
	defer w.memory.Close()
	defer w.mesh.Close()
	defer running.Wait()
	// The links stand until the last report is made, so that the master hears of a failure before its echoes.
	defer w.mesh.Cut()
	defer w.stop(nil)

	w.economize()
	running.Go(func() { w.pulse.run(w.ctx) })
	finished := make(chan struct{})
	running.Go(func() {
		if err := w.work(); err != nil {
			w.fail(err)
			return
		}
		close(finished)
	})

	ticker := time.NewTicker(reportInterval)
	defer ticker.Stop()
	for {
		select {
		case <-finished:
			return w.tell(ctx, protocol.Done, nil)
		case <-w.ctx.Done():
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			failure := classify(context.Cause(w.ctx))
			return errors.Join(failure, w.tell(ctx, protocol.Failed, failure))
		case <-ticker.C:
			w.economize()
			w.checkTimeout()
			if err := w.checkMapped(); err != nil {
				w.fail(err)
			}
			if err := w.tell(w.ctx, protocol.Working, nil); err != nil {
				w.fail(hostError{err})
			}
		}
	}
}

func newWorker(ctx context.Context, program Program, c Config) *worker {
	if c.Alone {
		usable := machine.MemoryLimits().UsableData()
		c.Memory, c.Budget = machine.Least(c.Memory, usable), machine.Least(c.Budget, usable)
	}
	w := &worker{Config: c, program: program, identified: make(chan struct{})}
	w.ctx, w.stop = context.WithCancelCause(ctx)
	a := &w.Assignment
	w.mesh = mesh.New(w.ctx, mesh.Config{Workers: a.Workers, Placement: a.Placement, Member: a.Member, Memory: c.Memory, Fail: w.fail})
	w.memory = memory.New(memory.Config{Size: c.Budget, Scratch: c.Scratch})
	window := program.BarrierWindow
	if a.Spec.BarrierWindow != nil {
		window = *a.Spec.BarrierWindow
	}
	w.member = barrier.NewMember(w.ctx, c.Host, string(a.Attempt.Job), a.Attempt.Epoch, a.Member, max(window, 0))
	ranks := a.Ranks()
	if w.Cores == 0 {
		w.Cores = (runtime.GOMAXPROCS(0) + len(ranks) - 1) / len(ranks)
	}
	for i, rank := range ranks {
		w.tasks = append(w.tasks, newTask(w, rank, a.Splits[i]))
	}
	return w
}

func (w *worker) work() error {
	w.stampInputs()
	addresses, err := w.member.Start(w.Address)
	if err != nil {
		return hostError{err}
	}
	if len(addresses) > 1 {
		self, err := creds.Parse(w.Credential)
		if err != nil {
			return hostError{err}
		}
		if err := w.mesh.Connect(self, w.Listener, addresses, w.Assignment.LinkTimeout); err != nil {
			return err
		}
	}
	var identifying, tasks sync.WaitGroup
	defer identifying.Wait()
	needed, cancel := context.WithCancel(w.ctx)
	defer cancel()
	identifying.Go(func() {
		defer close(w.identified)
		if err := w.identifyInputs(needed); err != nil && needed.Err() == nil {
			w.fail(err)
		}
	})
	for _, t := range w.tasks {
		tasks.Go(t.run)
	}
	tasks.Wait()
	cancel()
	if w.ctx.Err() != nil {
		return context.Cause(w.ctx)
	}
	return fromHost(w.member.Finish(w.tasks[0].superstep))
}

// fail ends the attempt on this worker. The first cause stays.
func (w *worker) fail(err error) { w.stop(classify(err)) }

// tell reports to the host, and takes its orders.
func (w *worker) tell(ctx context.Context, state protocol.AttemptState, failure *protocol.Failure) error {
	orders, err := w.Host.Report(ctx, w.report(state, failure))
	w.stopping.Store(orders.Checkpoint)
	return err
}

func (w *worker) report(state protocol.AttemptState, failure *protocol.Failure) protocol.AttemptReport {
	r := protocol.AttemptReport{Attempt: w.Assignment.Attempt, Member: w.Assignment.Member, State: state, Failure: failure}
	r.PeakMemory, r.Spilled = machine.PeakMemory(), w.memory.Spilled()
	if w.hasMapped() {
		r.Held = memory.Own().Anonymous
	}
	for _, t := range w.tasks {
		r.Tasks = append(r.Tasks, t.progress.report())
	}
	return r
}

func (w *worker) hasMapped() bool { return w.mapping.Load() || w.memory.Spilled() > 0 }

// economize keeps garbage, and code that has had its turn, from taking up the budget.
func (w *worker) economize() {
	if !w.Alone || w.Budget == 0 {
		return
	}
	w.collector.steer(w.Budget, w.Memory, w.hasMapped())
	if memory.Own().Resident > w.Budget/2 {
		machine.ForgetCode()
	}
}

// checkTimeout blames the task that is furthest over the limit, since the others may be waiting for it.
func (w *worker) checkTimeout() {
	limit := w.Assignment.Spec.SuperstepTimeout
	rank, superstep, longest := 0, int64(0), limit
	for _, t := range w.tasks {
		if at, busy := t.progress.busy(); busy > longest {
			rank, superstep, longest = t.rank, at, busy
		}
	}
	if limit <= 0 || longest == limit {
		return
	}
	failure := timeoutFailure(rank, superstep, limit)
	if w.Assignment.Spec.Program.Builtin == protocol.StreamingProgram {
		failure.Stack = "" // The script is another process, so these say nothing of it.
	}
	w.fail(failure)
}
