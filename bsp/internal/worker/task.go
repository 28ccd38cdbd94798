package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/internal/memory"
	"github.com/lockstep-bsp/lockstep/bsp/internal/mesh"
	"github.com/lockstep-bsp/lockstep/bsp/private/pack"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// verdictPatience is how long a task that met bad input waits for the lower ranks to say whether they
// did too, so that the first bad line is the one reported.
const verdictPatience = time.Second

// Task is one running task. Unless a method says otherwise, only the task's own goroutine calls it.
type Task struct {
	w     *worker
	rank  int
	split storage.Split
	// failure is the task's own, not yet told to the others.
	failure atomic.Pointer[error]
	// warned is set once a barrier has returned an error to the program.
	warned bool

	superstep int64
	halt      bool
	mailbox   mailbox
	output    output
	loops     loops
	copies    copies
	progress  Progress

	// sums has the checksum of each local range of the split, once the worker has identified its inputs.
	sums []uint32
	// unproven is true if a recovery is to check that the program repeats itself; see [Task.check].
	unproven    bool
	stateDigest func() uint64
}

func newTask(w *worker, rank int, split storage.Split) *Task {
	t := &Task{w: w, rank: rank, split: split, mailbox: mailbox{ports: map[uint64]any{}, queues: map[string]QueueUse{}}}
	t.unproven = !w.program.Random && !protocol.IsAlgorithm(w.Assignment.Spec.Program)
	t.output.init(t)
	t.progress.init(rank, &w.pulse)
	return t
}

// Rank returns the task's number.
func (t *Task) Rank() int { return t.rank }

// Superstep returns the number of barriers passed.
func (t *Task) Superstep() int64 { return t.superstep }

// Progress returns what the task reports. It is safe for concurrent use.
func (t *Task) Progress() *Progress { return &t.progress }

// Split returns the task's input.
func (t *Task) Split() storage.Split { return t.split }

// Config returns the worker's surroundings, which must not be changed.
func (t *Task) Config() *Config { return &t.w.Config }

// Memory returns the worker's budget.
func (t *Task) Memory() *memory.Budget { return t.w.memory }

// Context ends when the attempt does.
func (t *Task) Context() context.Context { return t.w.ctx }

// Inputs returns the file system that the split is in.
func (t *Task) Inputs() storage.FS { return inputs{t.w.Inputs, t.w} }

// Output returns the task's part of the job's output.
func (t *Task) Output() io.Writer { return &t.output }

// VoteToHalt holds until the next barrier.
func (t *Task) VoteToHalt() { t.halt = true }

// Log prints text with the task's rank before each line. Any goroutine may call it.
func (t *Task) Log(text string) {
	t.w.logMu.Lock()
	defer t.w.logMu.Unlock()
	for line := range strings.SplitSeq(strings.TrimSuffix(text, "\n"), "\n") {
		fmt.Fprintf(t.w.Log, "[task %d] %s\n", t.rank, line)
	}
}

// Fail makes err the task's result, unless it has one. Any goroutine may call it.
func (t *Task) Fail(err error) {
	if err != nil {
		t.failure.CompareAndSwap(nil, &err)
	}
}

// Err returns why the task cannot go on, or nil. Any goroutine may call it.
func (t *Task) Err() error {
	if err := t.failure.Load(); err != nil {
		return *err
	}
	if t.w.ctx.Err() != nil {
		return context.Cause(t.w.ctx)
	}
	return nil
}

// Unwind fails the task and ends its goroutine, running the program's deferred calls.
func (t *Task) Unwind(err error) {
	t.Fail(err)
	runtime.Goexit()
}

func (t *Task) run() {
	returned := false
	defer func() {
		defer t.output.abort()
		if cause := recover(); cause != nil && t.Err() == nil {
			t.Fail(t.w.memory.Explain(cause))
			t.Fail(panicFailure(t.rank, t.superstep, cause))
		} else if !returned && t.Err() == nil {
			t.Fail(errors.New("the program ended its goroutine without returning"))
		}
		if t.Err() == nil {
			t.Fail(t.finish())
		}
		if err := t.Err(); err != nil {
			t.announce(classify(cmp.Or(t.w.checkMapped(), err))) // A changed file explains any failure.
		}
	}()
	debug.SetPanicOnFault(true)
	t.progress.start()
	t.Fail(t.w.program.Run(t))
	returned = true
}

// finish makes the task's output durable, then waits until every other task has returned too.
func (t *Task) finish() error {
	if t.w.Assignment.Attempt.Epoch > 1 {
		if <-t.w.identified; t.Err() != nil {
			return t.Err()
		}
	}
	if t.loops.resume.pending() {
		return t.diverged("its way through its loops")
	}
	t.progress.Enter(Write)
	if err := t.output.commit(); err != nil {
		return err
	}
	if err := t.w.checkMapped(); err != nil {
		return err
	}
	t.noteCopies()
	t.progress.finish(&t.output)
	queues, err := pack.Marshal(t.mailbox.queues)
	if err != nil {
		return err
	}
	marks, _, err := t.round(mesh.Mark{MarkHeader: mesh.MarkHeader{Op: opFinish}, Payload: queues}, nil)
	if err != nil || t.rank != 0 {
		return err
	}
	return t.nameUnreadQueues(marks)
}

func (t *Task) announce(failure *protocol.Failure) {
	if failure.Kind == protocol.Fatal && t.w.ctx.Err() == nil {
		defer time.AfterFunc(verdictPatience, func() { t.w.fail(failure) }).Stop()
		// This round cannot succeed: it ends the worker with the lowest rank's verdict, or with a broken link.
		if packed, err := pack.Marshal(failure); err == nil {
			if marks, _, err := t.w.mesh.Round(t.rank, mesh.Mark{MarkHeader: mesh.MarkHeader{Op: opFail}, Payload: packed}, nil); err == nil {
				t.w.fail(disagreement(marks))
			}
		}
	}
	t.w.fail(failure)
}
