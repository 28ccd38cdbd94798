package bsp

import (
	"fmt"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/internal/mesh"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
)

// AllGather returns every task's value, by rank.
//
// It is a collective, as are [AllReduce], [Broadcast], [AllToAll] and [HandOver]. All tasks must call the
// same collectives in the same order, or the job fails and names the one that did not. A collective is
// one exchange between the tasks: it ends no superstep, waits for no commit and leaves the queues alone.
// It has no error to check. If the job fails it does not return, and the task's deferred calls run.
func AllGather[T any](p *Peer, v T) []T { return gather(p, worker.AllGather, v) }

// AllReduce combines every task's value, in order of rank, and returns the result to all.
// Combine may change and return its first argument.
func AllReduce[T any](p *Peer, v T, combine func(T, T) T) T {
	values := gather(p, worker.AllReduce, v)
	total := values[0]
	for _, next := range values[1:] {
		total = combine(total, next)
	}
	return total
}

func gather[T any](p *Peer, op worker.Op, v T) []T {
	c := newCoder[T](p)
	marks, _ := p.task().Collect(op, c.shape, c.encode(nil, v))
	values := make([]T, len(marks))
	for rank := range marks {
		if c.flat { // All tasks read all values, and reflection would take most of the time.
			copy(raw.Bytes(values[rank:rank+1]), marks[rank].Payload)
		} else {
			values[rank] = c.decode(marks[rank].Payload)
		}
	}
	return values
}

// Broadcast returns the value of the task of rank root. The other tasks' values are ignored.
func Broadcast[T any](p *Peer, root int, v T) T {
	if root < 0 || root >= p.Size() {
		panic(fmt.Sprintf("Broadcast: no task has rank %d in a job of %d", root, p.Size()))
	}
	c := newCoder[T](p)
	var payload []byte
	if p.Rank() == root {
		payload = c.encode(nil, v)
	}
	marks, _ := p.task().Collect(worker.Broadcast, c.shape+uint64(root), payload)
	return c.decode(marks[root].Payload)
}

// AllToAll sends out[rank] to each task, and returns what each sent to this one, by rank.
//
// It is for moving bulk data in every superstep, so values without pointers are not copied between
// tasks of one worker, and network buffers are reused. The caller must leave out's slices unchanged
// until its next collective or barrier has returned, and may read the result only until it enters that one.
// One such slice that goes to all the tasks of a worker crosses the network once.
func AllToAll[T any](p *Peer, out [][]T) [][]T { return exchange(p, worker.AllToAll, out) }

// HandOver is [AllToAll] for data that moves for good: the caller gives up out's slices, and owns the result.
func HandOver[T any](p *Peer, out [][]T) [][]T {
	in := exchange(p, worker.HandOver, out)
	p.task().Disown()
	return in
}

func exchange[T any](p *Peer, op worker.Op, out [][]T) [][]T {
	if len(out) != p.Size() {
		panic(fmt.Sprintf("got %d slices to send, want one for each of the %d tasks", len(out), p.Size()))
	}
	c := newCoder[T](p)
	for i := range out {
		// Each task starts at its neighbour, so that they do not all write to one worker at once.
		to := (p.Rank() + 1 + i) % len(out)
		if len(out[to]) == 0 || to == p.Rank() && c.flat {
			continue
		}
		b := mesh.Batch{To: to, Count: len(out[to]), Kept: op == worker.HandOver}
		if c.flat {
			b.Data = raw.Bytes(out[to])
		} else {
			b.Data = c.encode(nil, out[to]...)
		}
		p.task().Send(b)
	}
	_, batches := p.task().Collect(op, c.shape, nil)
	in := make([][]T, len(out))
	in[p.Rank()] = slices.Clip(out[p.Rank()]) // What follows it in memory may be another task's by now.
	for _, b := range batches {
		in[b.From] = c.view(b.Data, b.Count)
	}
	return in
}
