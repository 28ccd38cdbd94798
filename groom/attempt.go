package groom

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/pack"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/groom/internal/process"
	"github.com/lockstep-bsp/lockstep/sync/group"
)

// discardTimeout bounds the removal of an ended job's files.
const discardTimeout = 30 * time.Second

// workerIdentity is who is on a worker's socket. Which attempt it is follows from the socket.
var workerIdentity = creds.Identity{Role: creds.Worker}

// attempt is this groom's part in one attempt of a job: one worker, from its launch until the leader
// says to stop.
type attempt struct {
	protocol.Assignment
	g   *GroomServer
	log *slog.Logger
	// listed ends when the leader stops the attempt. Working ends then too, or when the worker must go.
	listed, working  context.Context
	unlist, stopWork context.CancelFunc
	discard          atomic.Bool
	// heard is set by each call from the worker.
	heard atomic.Bool
	// stopping is set while the leader wants a checkpoint, and fenced once it has said that the epoch is over.
	stopping, fenced atomic.Bool
	welcome          protocol.Welcome
	// inputFolder holds the worker's links into the cache.
	inputFolder string
	allowance   allowance
	variables   variables
	// family is nil until the worker has started.
	family atomic.Pointer[process.Family]

	mu     sync.Mutex
	report protocol.AttemptReport
	// reported is when the worker last said how it was doing.
	reported time.Time
}

func newAttempt(ctx context.Context, g *GroomServer, assignment protocol.Assignment) *attempt {
	a := &attempt{
		Assignment: assignment, g: g, log: g.config.Log.With("job", assignment.Attempt.Job, "epoch", assignment.Attempt.Epoch),
		report:  protocol.AttemptReport{Attempt: assignment.Attempt, Member: assignment.Member},
		welcome: protocol.Welcome{Assignment: assignment}, allowance: g.allowanceOf(&assignment),
	}
	a.welcome.Memory, a.welcome.Budget = g.grant(a.allowance)
	a.listed, a.unlist = context.WithCancel(ctx)
	a.working, a.stopWork = context.WithCancel(a.listed)
	return a
}

func (a *attempt) run() {
	a.log.Info("launching a worker", "tasks", len(a.Splits))
	files := newAttemptFiles(a.working, a.g.config.Files, &a.Assignment)
	log := a.g.work.logs.Create(a.Attempt.String(), a.g.echo())
	log.Capped = a.g.limits.Process > 0
	mux := a.routes()
	files.handle(mux)
	protocol.WorkerFetch.Handle(mux, func(_ context.Context, url string) (string, error) {
		return files.fetch(url, a.g.work.cache, a.inputFolder)
	})

	err := files.checkOutput()
	if err == nil {
		err = a.launch(mux, log)
	}
	// This counts only if the worker did not say how it ended.
	a.fail(err)
	files.close()
	if err := log.Close(); err != nil {
		a.log.Warn("cannot keep the worker's log", "error", err)
	}

	<-a.listed.Done()
	if a.discard.Load() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(a.listed), discardTimeout)
		defer cancel()
		if err := files.discard(ctx); err != nil {
			a.log.Warn("cannot remove the attempt's files", "error", err)
		}
	}
}

func (a *attempt) stop(discard bool) {
	a.discard.Store(discard)
	a.unlist()
}

// routes returns what the worker may call, apart from its files.
func (a *attempt) routes() *rpc.Mux {
	mux := rpc.NewMux()
	mux.Guard = func(creds.Identity) error {
		a.heard.Store(true)
		return nil
	}
	protocol.WorkerHello.Handle(mux, func(_ context.Context, version string) (protocol.Welcome, error) {
		if version != protocol.WorkerProtocol {
			err := fatalf("the program speaks %q and groom %s speaks %q: build it with the cluster's version of Lockstep",
				version, a.g.info.Name, protocol.WorkerProtocol)
			a.fail(err)
			return protocol.Welcome{}, err
		}
		a.update(func(r *protocol.AttemptReport) { r.State, a.reported = protocol.Working, time.Now() })
		return a.welcome, nil
	})
	protocol.WorkerArrive.Handle(mux, func(ctx context.Context, arrival group.Arrival) (group.Pass, error) {
		arrival.Job, arrival.Epoch, arrival.Member = string(a.Attempt.Job), a.Attempt.Epoch, a.Member
		pass, err := protocol.Arrive.Call(ctx, a.g.master, arrival)
		if errors.Is(err, group.ErrFenced) {
			a.fenced.Store(true)
		}
		return pass, err
	})
	protocol.WorkerReport.Handle(mux, func(_ context.Context, sent protocol.AttemptReport) (protocol.Orders, error) {
		if err := a.checkReport(sent); err != nil {
			a.fail(err)
			return protocol.Orders{}, err
		}
		a.update(func(r *protocol.AttemptReport) {
			r.State, r.Failure, r.Tasks, a.reported = sent.State, sent.Failure, sent.Tasks, time.Now()
			r.PeakMemory, r.Spilled, r.Held = max(r.PeakMemory, sent.PeakMemory), max(sent.Spilled, 0), sent.Held
		})
		return protocol.Orders{Checkpoint: a.stopping.Load()}, nil
	})
	return mux
}

// checkReport keeps a faulty worker from speaking of other tasks than its own, and from making the
// groom's heartbeats too large to send.
func (a *attempt) checkReport(r protocol.AttemptReport) error {
	// These are above what package bsp lets a worker say: a summary, stages, a preview and a failure, and each task's
	// counters and timeline.
	const perWorker, perTask = 512 << 10, 48 << 10
	ranks := a.Ranks()
	encoded, err := pack.Marshal(r)
	sound := err == nil && len(encoded) <= perWorker+perTask*len(ranks) && len(r.Tasks) == len(ranks)
	if r.Failure == nil {
		sound = sound && (r.State == protocol.Working || r.State == protocol.Done)
	} else {
		sound = sound && r.State == protocol.Failed && r.Failure.Kind <= protocol.Diverged
	}
	for i := 0; sound && i < len(ranks); i++ {
		sound = r.Tasks[i].Rank == ranks[i] && (r.State != protocol.Done || isFileName(r.Tasks[i].Part))
	}
	if !sound {
		return fatalf("the worker on %s sent a malformed report", a.g.info.Name)
	}
	return nil
}

func (a *attempt) status() protocol.AttemptReport {
	a.mu.Lock()
	defer a.mu.Unlock()
	r := a.report
	if !a.reported.IsZero() {
		r.Age = time.Since(a.reported)
	}
	return r
}

// update changes the report, unless it is final or nobody is to hear of it.
func (a *attempt) update(change func(*protocol.AttemptReport)) {
	a.mu.Lock()
	open := a.report.State < protocol.Done && a.listed.Err() == nil && !a.fenced.Load()
	if open {
		change(&a.report)
		a.report.Failure = a.variables.conceal(a.report.Failure)
	}
	r := a.report
	a.mu.Unlock()
	if !open || r.State < protocol.Done {
		return
	}
	if r.State == protocol.Failed {
		a.log.Warn("the worker failed", "error", r.Failure.Message)
	} else {
		a.log.Info("the worker is done")
	}
	a.g.announce(r.State)
}

// fail ends the worker. Unless err is a [*protocol.Failure], it counts as a crash, to which the
// master adds the groom's name.
func (a *attempt) fail(err error) {
	failure, ok := errors.AsType[*protocol.Failure](err)
	if !ok {
		failure = &protocol.Failure{Kind: protocol.Crash, Message: fmt.Sprint(err)}
	}
	a.update(func(r *protocol.AttemptReport) { r.State, r.Failure = protocol.Failed, failure })
	a.stopWork()
}

func fatalf(format string, args ...any) error {
	return &protocol.Failure{Kind: protocol.Fatal, Message: fmt.Sprintf(format, args...)}
}
