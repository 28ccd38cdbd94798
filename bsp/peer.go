package bsp

import (
	"context"
	"fmt"
	"iter"

	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
)

// Peer is one task's view of its job.
//
// Barriers, collectives, queues, aggregators and output belong to the goroutine that was given the Peer.
// The methods that describe, log, count or fail may be called from any.
type Peer worker.Task

func (p *Peer) task() *worker.Task { return (*worker.Task)(p) }

// Rank returns this task's number, from 0 to Size()-1.
func (p *Peer) Rank() int { return p.task().Rank() }

// Size returns the number of tasks.
func (p *Peer) Size() int { return len(p.task().Config().Assignment.Placement) }

// Name returns a task's name, such as "groom-2/5". It is for logs: a recovery can move the task.
func (p *Peer) Name(rank int) string {
	a := &p.task().Config().Assignment
	return fmt.Sprintf("%s/%d", a.Workers[a.Placement[rank]], rank)
}

// Cores returns this task's share of its machine's cores, which is at least 1. It can differ between
// attempts, so results must not depend on it.
func (p *Peer) Cores() int { return p.task().Config().Cores }

// Superstep returns the number of barriers passed.
func (p *Peer) Superstep() int { return int(p.task().Superstep()) }

// Context ends when the job is killed or this attempt of it fails.
func (p *Peer) Context() context.Context { return p.task().Context() }

// Sync ends the superstep. It returns once every task has called it, with the messages that were sent
// to this one in its queues. After an error the program should return.
func (p *Peer) Sync() error { return p.task().Sync() }

// Supersteps is the resumable loop. It yields 0, 1, 2 and so on, with a barrier after each turn, until
// every task votes to halt in a turn in which no message was sent. It also ends if the job fails, so
// check [Peer.Err] after it. Tasks may break out of it if all do so in the same turn.
//
// The arguments point to every variable that one turn leaves for the next. Checkpoints hold those,
// with the undelivered messages, aggregators, counters and output. A resumed task runs its code up to
// the loop again, then has all these restored and goes on from the saved turn.
//
// State can be of any type that a [Queue] can carry. Pointers, slices and maps in it that share memory
// still do so once restored.
//
// Loops may follow each other and may be nested, and each takes checkpoints. The state of an inner loop includes
// that of the loops around it. A resumed task goes through the last checkpoint of each loop that it had finished.
func (p *Peer) Supersteps(state ...any) iter.Seq[int] {
	return func(yield func(int) bool) { p.task().Supersteps(state, yield) }
}

// Keep adds variables to the state of every later [Peer.Supersteps]. It lets a library declare its own.
// Within a turn of a loop, it holds until the turn ends.
func (p *Peer) Keep(state ...any) { p.task().Keep(state...) }

// DependOn says that the state of every later [Peer.Supersteps] makes sense only with this data, such as the
// order of the rows that it is indexed by. If a resumed task gives other data, the job starts from its input.
// Within a turn of a loop, it holds until the turn ends.
func (p *Peer) DependOn(data ...[]byte) { p.task().DependOn(data...) }

// VoteToHalt says that this task has nothing more to do unless a message comes. It holds for this superstep.
func (p *Peer) VoteToHalt() { p.task().VoteToHalt() }

// Err returns why the task cannot go on, or nil.
func (p *Peer) Err() error { return p.task().Err() }

// Fail fails the job as if the program had returned err, from the next barrier or collective on.
// It does nothing if err is nil or the task has already failed.
func (p *Peer) Fail(err error) { p.task().Fail(err) }
