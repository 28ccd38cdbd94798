// Package mesh carries batches of bytes between the tasks of one attempt, in rounds.
//
// A task sends batches, then ends its round with a mark. When all tasks of a worker have done so, the
// worker sends their marks to every other worker in one marker. Links keep order, so whoever holds every
// marker holds every batch of the round. Tasks in one worker hand batches over without a copy.
// What a task sends to several tasks of one worker in a collective crosses the link once, and is held there once.
package mesh

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
)

// Batch is a run of messages from one task to another.
type Batch struct {
	From, To int
	// Tag names the queue, or is 0 for a collective, whose Data stays unchanged for the round. Shape names the type.
	Tag, Shape uint64
	Count      int
	Data       []byte
	// Kept says that the receiver keeps Data for good, so it must not come from the pool.
	Kept bool
	// Pooled says that Data is from [Buffer], and passes to the mesh with the batch.
	Pooled bool
	// repeat says that an earlier batch has the same Data, and accounts for it.
	repeat bool
}

// held returns the memory that b takes up.
func (b *Batch) held() int64 {
	if b.repeat {
		return 0
	}
	return int64(len(b.Data))
}

// Traffic counts the bytes that a task has sent to other tasks, and those that this put on links.
type Traffic struct{ Tasks, Links int64 }

// Mark is what a task says as it ends a round. The mesh looks at none of it.
type Mark struct {
	MarkHeader
	Payload []byte
}

// MarkHeader is the part of a [Mark] that has a fixed size.
type MarkHeader struct {
	Op, Flags uint32
	Shape     uint64
	Superstep int64
	Messages  int64
}

// Config places a worker in the mesh.
type Config struct {
	// Workers names each member's groom, and Placement gives the member of each task.
	Workers   []string
	Placement []int
	Member    int
	// Memory bounds the bytes of batches that the worker holds at once, or is 0.
	Memory int64
	// Fail is called when that bound is passed.
	Fail func(error)
}

// LimitError reports more undelivered messages than a worker may hold.
type LimitError struct{ Limit int64 }

func (e *LimitError) Error() string {
	return fmt.Sprintf("the messages of one superstep passed the worker's memory limit of %d MiB: "+
		"send fewer per superstep, use more grooms, or raise --memory", e.Limit>>20)
}

// Mesh is one worker's end of the mesh. Each task calls it from one goroutine.
type Mesh struct {
	Config
	ctx context.Context
	// intact outlives ctx, until the links are cut.
	intact context.Context
	cut    context.CancelFunc
	// ranks lists the tasks of each member.
	ranks [][]int
	// links and buffers are indexed by member and by rank, and hold nil for what is not theirs.
	links   []*link
	buffers []*taskBuffers
	held    atomic.Int64
	running sync.WaitGroup

	mu      sync.Mutex
	round   *round
	arrived int
}

// taskBuffers holds a local task's batches. That task uses them between rounds, the last to arrive during one.
type taskBuffers struct {
	sent, received []Batch
	// last has the data of this round's last collective batch to each member.
	last    [][]byte
	traffic Traffic
}

type round struct {
	marks []Mark
	err   error
	done  chan struct{}
}

// New returns a mesh whose waits end with ctx. If there are other workers, [Mesh.Connect] comes next.
func New(ctx context.Context, c Config) *Mesh {
	m := &Mesh{
		Config: c, ctx: ctx, ranks: make([][]int, len(c.Workers)),
		links: make([]*link, len(c.Workers)), buffers: make([]*taskBuffers, len(c.Placement)),
	}
	m.intact, m.cut = context.WithCancel(context.Background())
	for rank, member := range c.Placement {
		m.ranks[member] = append(m.ranks[member], rank)
		if member == c.Member {
			m.buffers[rank] = &taskBuffers{last: make([][]byte, len(c.Workers))}
		}
	}
	return m
}

// Send sends a batch from a local task. Readers always drain their links, so it waits only for the network.
func (m *Mesh) Send(b Batch) error {
	s, member := m.buffers[b.From], m.Placement[b.To]
	if last := s.last[member]; b.Tag == 0 && len(b.Data) > 0 {
		b.repeat = !b.Kept && len(last) == len(b.Data) && &last[0] == &b.Data[0]
		s.last[member] = b.Data
	}
	if b.To != b.From {
		s.traffic.Tasks += b.held()
	}
	if l := m.links[member]; l != nil {
		written, err := l.sendBatch(b)
		s.traffic.Links += int64(written)
		recycle(b)
		return err
	}
	if err := m.hold(b.held()); err != nil {
		return err
	}
	s.sent = append(s.sent, b)
	return nil
}

// Local reports whether a task is in this worker.
func (m *Mesh) Local(rank int) bool { return m.buffers[rank] != nil }

// Sent returns what a local task has sent since it last asked.
func (m *Mesh) Sent(rank int) (t Traffic) {
	t, m.buffers[rank].traffic = m.buffers[rank].traffic, t
	return t
}

// Round ends a task's round, and returns every task's mark by rank and the batches sent to this one.
// Those of each sender are in order. The marks are shared and must not be changed. The list of batches is used
// again in the next round.
//
// The last local task to arrive calls its own meanwhile, with the local marks, once the markers are on
// their way. That overlaps a barrier's commit with the wait for the other workers.
func (m *Mesh) Round(rank int, mark Mark, meanwhile func(local []Mark) error) ([]Mark, []Batch, error) {
	s := m.buffers[rank]
	clear(s.last)
	s.traffic.Tasks += int64(len(mark.Payload) * (len(m.Placement) - 1))
	s.traffic.Links += int64((headerBytes + len(mark.Payload)) * (len(m.Workers) - 1))

	m.mu.Lock()
	if m.round == nil {
		m.round = &round{marks: make([]Mark, len(m.Placement)), done: make(chan struct{})}
	}
	r := m.round
	r.marks[rank] = mark
	m.arrived++
	last := m.arrived == len(m.ranks[m.Member])
	if last {
		m.round, m.arrived = nil, 0
	}
	m.mu.Unlock()

	if last {
		r.err = m.complete(r, meanwhile)
		close(r.done)
	} else {
		select {
		case <-r.done:
		case <-m.ctx.Done():
			return nil, nil, context.Cause(m.ctx)
		}
	}
	if r.err != nil {
		return nil, nil, r.err
	}
	received := s.received
	s.received = received[:0]
	return r.marks, received, nil
}

func (m *Mesh) complete(r *round, meanwhile func([]Mark) error) error {
	own := m.ranks[m.Member]
	local := make([]Mark, len(own))
	for i, rank := range own {
		local[i] = r.marks[rank]
	}
	for _, l := range m.links {
		if l != nil {
			if err := l.sendMarker(local); err != nil {
				return err
			}
		}
	}
	if meanwhile != nil {
		if err := meanwhile(local); err != nil {
			return err
		}
	}
	for _, rank := range own {
		s := m.buffers[rank]
		m.deliver(s.sent)
		clear(s.sent)
		s.sent = s.sent[:0]
	}
	for member, l := range m.links {
		if l == nil {
			continue
		}
		d, err := l.receive(m.ctx)
		if err != nil {
			return err
		}
		m.deliver(d.batches)
		for i, rank := range m.ranks[member] {
			r.marks[rank] = d.marks[i]
		}
	}
	return nil
}

func (m *Mesh) deliver(batches []Batch) {
	for _, b := range batches {
		s := m.buffers[b.To]
		s.received = append(s.received, b)
	}
}

// Release tells the mesh that a task is done with batches it received.
func (m *Mesh) Release(batches []Batch) {
	for _, b := range batches {
		m.held.Add(-b.held())
		recycle(b)
	}
}

// Adopt makes batches from a checkpoint count as received.
func (m *Mesh) Adopt(batches []Batch) {
	for _, b := range batches {
		m.held.Add(int64(len(b.Data)))
	}
}

func (m *Mesh) hold(bytes int64) error {
	if held := m.held.Add(bytes); m.Memory > 0 && held > m.Memory {
		return &LimitError{m.Memory}
	}
	return nil
}

// Cut breaks the links, which frees any task that is stuck sending. Unlike Close it may be called at any time.
func (m *Mesh) Cut() { m.cut() }

// Close cuts the links and waits for their goroutines.
func (m *Mesh) Close() {
	m.cut()
	m.running.Wait()
}
