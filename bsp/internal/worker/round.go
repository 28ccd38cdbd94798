package worker

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/internal/mesh"
	"github.com/lockstep-bsp/lockstep/bsp/private/pack"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
)

// Op is what a task ends a round with. All tasks must end it with the same.
type Op = uint32

// The collectives are the exported ones, and come last.
const (
	opSync Op = iota + 1
	opSave
	opRestore
	opFinish
	opFail
	AllGather
	AllReduce
	Broadcast
	AllToAll
	HandOver
)

var opNames = map[Op]string{
	opSync: "is at the barrier", opSave: "is at a checkpoint", opRestore: "is entering Supersteps", opFinish: "has returned",
	AllGather: "called AllGather", AllReduce: "called AllReduce", Broadcast: "called Broadcast",
	AllToAll: "called AllToAll", HandOver: "called HandOver",
}

// The flags of a barrier's mark.
const (
	flagHalt = 1 << iota
	// flagSave is how rank 0 calls for a checkpoint, so that only one clock decides.
	flagSave
	// The bits from loopShift up number the loop that the task could save now, or are 0.
	loopShift = iota
)

// Sync passes the barrier at the end of a superstep.
func (t *Task) Sync() error {
	if t.warned {
		t.Unwind(nil) // The program ignored the error, and might loop for ever.
	}
	_, err := t.sync(0)
	t.warned = err != nil
	return err
}

// outcome is what all tasks learn at a barrier.
type outcome struct{ halt, save bool }

func (t *Task) sync(flags uint32) (outcome, error) {
	if t.halt {
		flags |= flagHalt
	}
	mark := t.mailbox.seal()
	mark.Op, mark.Flags = opSync, flags
	marks, _, err := t.round(mark, func([]mesh.Mark) error { return t.w.member.Step(t.superstep + 1) })
	if err != nil {
		return outcome{}, err
	}
	t.mailbox.open(t.w.mesh, marks)
	t.superstep++
	t.halt = false
	t.progress.endSuperstep(mark.Messages)
	busy := slices.ContainsFunc(marks, func(m mesh.Mark) bool { return m.Flags&flagHalt == 0 || m.Messages > 0 })
	save := marks[0].Flags&flagSave != 0 && busy
	for rank := 0; rank < len(marks) && save; rank++ {
		first, own := marks[0].Flags>>loopShift, marks[rank].Flags>>loopShift
		if save = own != 0; save && own != first {
			t.w.fail(fmt.Errorf("in superstep %d, task %d is in its loop %d while task 0 is in its loop %d: "+
				"every task must leave a loop in the same turn", t.superstep, rank, own, first))
			return outcome{}, t.Err()
		}
	}
	return outcome{halt: !busy, save: save}, nil
}

// Collect takes part in a collective, whose values have the given shape. It returns each task's payload
// and the batches that were sent to this task with tag 0, which are good until its next round.
// It does not return if the attempt ends.
func (t *Task) Collect(op Op, shape uint64, payload []byte) ([]mesh.Mark, []mesh.Batch) {
	marks, batches, err := t.round(mesh.Mark{MarkHeader: mesh.MarkHeader{Op: op, Shape: shape}, Payload: payload}, nil)
	if err != nil {
		t.Unwind(err)
	}
	return marks, batches
}

// round meets all other tasks. One task of each worker calls arrive, if the local tasks agree.
func (t *Task) round(mark mesh.Mark, arrive func(local []mesh.Mark) error) ([]mesh.Mark, []mesh.Batch, error) {
	if err := t.Err(); err != nil {
		return nil, nil, err
	}
	mark.Superstep = t.superstep
	collective := mark.Op >= AllGather
	t.progress.beginWait(collective)
	marks, batches, err := t.w.mesh.Round(t.rank, mark, func(local []mesh.Mark) error {
		if arrive == nil || disagreement(local) != nil {
			return nil
		}
		return fromHost(arrive(local))
	})
	t.progress.endWait(collective)
	t.progress.sent(t.w.mesh.Sent(t.rank))
	if err == nil {
		err = disagreement(marks)
	}
	if err != nil {
		t.w.fail(err)
		return nil, nil, t.Err()
	}
	return marks, t.mailbox.separate(t.w.mesh, batches), nil
}

// disagreement returns the lowest failed task's error, or else says who ended the round in another way.
func disagreement(marks []mesh.Mark) error {
	odd := -1
	for rank := range marks {
		m := &marks[rank]
		if m.Op == opFail {
			failure := new(protocol.Failure)
			return cmp.Or[error](pack.Unmarshal(m.Payload, failure), failure)
		}
		if odd < 0 && (m.Op != marks[0].Op || m.Shape != marks[0].Shape) {
			odd = rank
		}
	}
	if odd < 0 {
		return nil
	}
	first, other := marks[0], marks[odd]
	if first.Op == other.Op {
		return fmt.Errorf("in superstep %d, task 0 and task %d %s with different types or roots", first.Superstep, odd, opNames[first.Op])
	}
	return fmt.Errorf("in superstep %d, task %d %s while task 0 %s: every task must make the same barriers and collectives in the same order",
		first.Superstep, odd, opNames[other.Op], opNames[first.Op])
}

// Send sends a batch from this task. It does not return if the batch cannot be sent.
func (t *Task) Send(b mesh.Batch) {
	b.From = t.rank
	if b.Tag != 0 {
		t.mailbox.messages += int64(b.Count)
	}
	if !t.w.mesh.Local(b.To) { // Within a worker, reading the clock would cost more than sending.
		defer t.progress.communicated(time.Now())
	}
	if err := t.w.mesh.Send(b); err != nil {
		t.w.fail(err)
		t.Unwind(nil)
	}
}
