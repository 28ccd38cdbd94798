package bsp

import (
	"fmt"
	"iter"

	"github.com/lockstep-bsp/lockstep/bsp/internal/mesh"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
	"github.com/lockstep-bsp/lockstep/bsp/internal/value"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
)

// A batch to one task starts small, since most may stay empty, and is sent on its way when it is full.
const (
	firstBatch = 512
	fullBatch  = 256 << 10
)

// Queue carries messages of one type between tasks. A message sent in one superstep can be read
// throughout the next, and is then gone. Messages come in order of their senders' ranks, and those of
// one sender in the order sent.
//
// A type without pointers, slices, strings or maps travels as raw memory, which is fastest. Other types
// are copied field by field, or by their MarshalBinary and UnmarshalBinary methods. A type that would
// lose something on the way, such as an unexported field, a function or an interface, fails the job.
type Queue[T any] struct {
	coder[T]
	name, what string
	tag        uint64
	uses       worker.QueueUse
	// out holds the open batch to each task. If T is flat, it is filled through its view in flatOut.
	flatOut [][]T
	out     []openBatch
}

type openBatch struct {
	data  []byte
	count int
}

// NewQueue returns the queue of a name. Tasks that use the same name, with the same type, talk to each other.
func NewQueue[T any](p *Peer, name string) *Queue[T] {
	what := fmt.Sprintf("queue %q", name)
	return port(p, what, func(tag uint64) (*Queue[T], worker.Port) {
		q := &Queue[T]{coder: newCoder[T](p), name: name, what: what, tag: tag, flatOut: make([][]T, p.Size()), out: make([]openBatch, p.Size())}
		return q, worker.Port{What: what, Flush: q.flush, Digest: q.digest}
	})
}

// Send sends a message to the task of a rank, which may be this one.
func (q *Queue[T]) Send(to int, message T) {
	if uint(to) < uint(len(q.flatOut)) {
		if batch := &q.flatOut[to]; len(*batch) < cap(*batch) {
			*batch = append(*batch, message)
			return
		}
	}
	q.sendSlowly(to, message)
}

// sendSlowly is apart from Send so that the message escapes to the heap only here.
//
//go:noinline
func (q *Queue[T]) sendSlowly(to int, message T) { q.SendBatch(to, []T{message}) }

// SendAll sends a message to every task, this one included.
func (q *Queue[T]) SendAll(message T) {
	for to := range q.flatOut {
		q.Send(to, message)
	}
}

// SendBatch sends a copy of each message to the task of a rank.
func (q *Queue[T]) SendBatch(to int, messages []T) {
	if to < 0 || to >= len(q.flatOut) {
		panic(fmt.Sprintf("%s: no task has rank %d in a job of %d", q.what, to, len(q.flatOut)))
	}
	if !q.flat {
		for i := range messages {
			batch := &q.out[to]
			batch.data, batch.count = q.encode(batch.data, messages[i:i+1]...), batch.count+1
			if len(batch.data) >= fullBatch {
				q.flushTo(to)
			}
		}
		return
	}
	for len(messages) > 0 {
		if len(q.flatOut[to]) == cap(q.flatOut[to]) {
			q.makeRoom(to)
		}
		batch := q.flatOut[to]
		n := copy(batch[len(batch):cap(batch)], messages)
		q.flatOut[to], messages = batch[:len(batch)+n], messages[n:]
	}
}

// makeRoom follows a full batch with one that is larger, up to the full size.
func (q *Queue[T]) makeRoom(to int) {
	size := raw.Size[T]()
	bytes := min(max(8*size*cap(q.flatOut[to]), firstBatch), fullBatch)
	q.flushTo(to)
	q.out[to].data = mesh.Buffer(max(bytes, size))
	q.flatOut[to] = raw.Slice[T](q.out[to].data)[:0]
}

// flushTo sends the open batch to a task, if it holds anything.
func (q *Queue[T]) flushTo(to int) {
	b := mesh.Batch{To: to, Tag: q.tag, Shape: q.shape, Count: q.out[to].count, Data: q.out[to].data}
	if q.flat {
		b.Count, b.Pooled = len(q.flatOut[to]), true
		b.Data = b.Data[:b.Count*raw.Size[T]()]
	}
	q.flatOut[to], q.out[to] = nil, openBatch{}
	if b.Count > 0 {
		q.note(worker.QueueSent)
		q.p.task().Send(b)
	}
}

func (q *Queue[T]) flush() {
	for to := range q.flatOut {
		q.flushTo(to)
	}
}

// All yields each message that the last barrier delivered, after the rank of its sender.
func (q *Queue[T]) All() iter.Seq2[int, T] {
	return func(yield func(int, T) bool) {
		inbox := q.inbox()
		for i := range inbox {
			for _, message := range q.read(&inbox[i]) {
				if !yield(inbox[i].From, message) {
					return
				}
			}
		}
	}
}

// Batches yields the same messages as [Queue.All], in runs from one sender. How they are cut into runs
// is not specified, and the slices are good until the next barrier.
func (q *Queue[T]) Batches() iter.Seq2[int, []T] {
	return func(yield func(int, []T) bool) {
		inbox := q.inbox()
		for i := range inbox {
			if messages := q.read(&inbox[i]); len(messages) > 0 && !yield(inbox[i].From, messages) {
				return
			}
		}
	}
}

func (q *Queue[T]) inbox() []mesh.Batch {
	q.note(worker.QueueRead)
	return q.p.task().Inbox()
}

func (q *Queue[T]) note(use worker.QueueUse) {
	if q.uses&use == 0 {
		q.uses |= use
		q.p.task().NoteQueue(q.name, use)
	}
}

// digest does not depend on how the messages are cut into batches.
func (q *Queue[T]) digest() (sum uint64) {
	inbox := q.p.task().Inbox()
	for len(inbox) > 0 {
		var messages []T
		from := inbox[0].From
		for ; len(inbox) > 0 && inbox[0].From == from; inbox = inbox[1:] {
			if b := &inbox[0]; b.Tag == q.tag && b.Shape == q.shape {
				messages = append(messages, q.view(b.Data, b.Count)...)
			}
		}
		if len(messages) > 0 {
			sum = value.Mix(value.Mix(sum, uint64(from)), value.Digest(&messages))
		}
	}
	return sum
}

func (q *Queue[T]) read(b *mesh.Batch) []T {
	if b.Tag != q.tag {
		return nil
	}
	q.expect(b.Shape, q.what)
	return q.view(b.Data, b.Count)
}

// Len returns the number of messages that the last barrier delivered.
func (q *Queue[T]) Len() (n int) {
	for _, b := range q.inbox() {
		if b.Tag == q.tag {
			n += b.Count
		}
	}
	return n
}
