package worker

import (
	"fmt"
	"slices"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/internal/value"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// Go cannot save a stack, so a recovery runs the program again, and a checkpoint is a short cut: from the entry
// of one loop to one of its turns. Each checkpoint also names the last that was taken in each loop before it or
// around it. A resumed task takes all those short cuts in order, and runs whatever lies between them.

// loops is what a task knows of the loops of its program.
type loops struct {
	scope
	// entered counts the loops so far, and so numbers them from 1.
	entered int
	pace    pace
	saved   shortCuts
	resume  resumption
}

// scope is what has been declared for the loops to come. A turn's declarations end with the turn.
type scope struct {
	// variables are those that were kept, and the state of the loops around, which an inner one may change too.
	variables []any
	// basis is a digest of what the state depends on.
	basis uint64
}

// loop is one run of a loop.
type loop struct {
	scope
	number int
	// state is nil if the loop takes no checkpoints.
	state *value.State
}

// Keep adds to the state of the loops to come.
func (t *Task) Keep(pointers ...any) {
	t.loops.variables = slices.Concat(t.loops.variables, pointers)
}

// DependOn adds to what the checkpoints of the loops to come are good for.
func (t *Task) DependOn(data ...[]byte) {
	for i := 0; i < len(data) && t.w.checkpoints(); i++ {
		t.loops.basis = value.Mix(t.loops.basis, value.Checksum(data[i]))
	}
}

func (w *worker) checkpoints() bool { return w.Assignment.Spec.CheckpointEvery != wire.NoCheckpoints }

// Supersteps calls turn with 0, 1, 2 and so on, with a barrier after each, until it returns false, the
// job halts or the task fails. It resumes from a checkpoint, and takes them.
func (t *Task) Supersteps(state []any, turn func(int) bool) {
	defer func(outer scope) { t.loops.scope = outer }(t.loops.scope)
	l, err := t.enterLoop(state)
	if t.Fail(err); err != nil {
		return
	}
	if t.w.checkpoints() {
		defer t.output.record()()
	}
	next, err := t.skipAhead(l)
	if len(t.loops.resume.ahead) == 0 {
		t.progress.endSetup()
	}
	for t.Fail(err); t.Err() == nil; {
		if t.loops.scope = l.scope; !turn(next) {
			return
		}
		next++
		outcome, err := t.sync(t.saveFlags(l))
		switch {
		case err != nil || outcome.halt:
			return
		case t.loops.resume.checksAt(t.superstep):
			t.Fail(t.check(l, next))
		case outcome.save:
			t.Fail(t.save(l, next))
		}
	}
}

func (t *Task) enterLoop(state []any) (l *loop, err error) {
	t.Keep(state...)
	t.loops.entered++
	l = &loop{scope: t.loops.scope, number: t.loops.entered}
	if l.number == 1 {
		a := &t.w.Assignment
		t.loops.pace = pace{every: int64(a.Spec.CheckpointEvery), since: time.Now(), superstep: t.superstep}
		if a.Attempt.Epoch > 1 {
			t.loops.pace.recover(t.superstep)
		}
	} else if !t.w.checkpoints() {
		return l, nil
	}
	if l.state, err = value.NewState(l.variables...); err == nil {
		return l, nil
	}
	// A program is sure to take checkpoints, or to be told why not. But it may have other loops that take none.
	if err = fmt.Errorf("the state of Supersteps cannot be checkpointed: %w", err); l.number == 1 {
		return nil, err
	}
	t.skipCheckpoint(err.Error())
	return l, nil
}

// saveFlags tells the other tasks which loop this one could save at the barrier, and whether it is time to.
func (t *Task) saveFlags(l *loop) (flags uint32) {
	if !t.w.checkpoints() || l.state == nil || t.loops.resume.pending() {
		return 0
	}
	// A checkpoint here makes those of the turn's own loops needless, so that they do not pile up.
	size := func() int64 { return t.checkpointSize(l) }
	if t.rank == 0 && (t.loops.saved.inside(l) || t.w.stopping.Load() && t.loops.pace.allows(time.Now()) ||
		t.loops.pace.due(time.Now(), t.superstep+1, size)) {
		flags = flagSave
	}
	return flags | uint32(l.number)<<loopShift
}
