package worker

import (
	"cmp"
	"encoding/binary"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/internal/mesh"
	"github.com/lockstep-bsp/lockstep/bsp/private/pack"
)

// post keeps a task's messages and aggregates from one barrier to the next.
type post struct {
	ports   map[uint64]any
	inOrder []Port
	queues  map[string]QueueUse
	// messages and contribution are this superstep's.
	messages     int64
	contribution []byte
	// early holds queue batches that arrived in collectives, lent those that the last collective returned.
	early, lent []mesh.Batch
	// inbox and aggregates are what the last barrier delivered.
	inbox      []mesh.Batch
	aggregates [][]byte
}

// Port is a queue or an aggregator, as its task sees it.
type Port struct {
	// What is its kind and name, for messages.
	What string
	// Flush passes what it holds to [Task.Send] or [Task.Contribute], before each barrier.
	Flush func()
	// Digest sums up what the last barrier delivered to it.
	Digest func() uint64
}

// Port returns the task's queue or aggregator on a channel. If there is none, open makes it.
func (t *Task) Port(channel uint64, open func() (any, Port)) any {
	p := &t.post
	if p.ports[channel] == nil {
		made, port := open()
		p.ports[channel], p.inOrder = made, append(p.inOrder, port)
	}
	return p.ports[channel]
}

// QueueUse says what a program has done with a queue.
type QueueUse = uint8

// The uses of a queue, which combine as bits.
const (
	QueueSent QueueUse = 1 << iota
	QueueRead
)

// NoteQueue records a use of the queue of a name.
func (t *Task) NoteQueue(name string, use QueueUse) { t.post.queues[name] |= use }

// nameUnreadQueues adds to the summary the queues that some task sent to and none read, given each task's uses.
// Such a name is most likely misspelt.
func (t *Task) nameUnreadQueues(marks []mesh.Mark) error {
	for _, mark := range marks {
		var uses map[string]QueueUse
		if err := pack.Unmarshal(mark.Payload, &uses); err != nil {
			return err
		}
		for name, use := range uses {
			t.NoteQueue(name, use)
		}
	}
	var unread []string
	for _, name := range slices.Sorted(maps.Keys(t.post.queues)) {
		if t.post.queues[name] == QueueSent {
			unread = append(unread, strconv.Quote(name))
		}
	}
	if len(unread) > 0 {
		t.progress.remark("queues never read", strings.Join(unread, ", ")+": the messages sent there were dropped")
	}
	return nil
}

// Inbox returns the batches that the last barrier delivered, by sender and then in the order sent.
func (t *Task) Inbox() []mesh.Batch { return t.post.inbox }

// Contribute adds the task's value for an aggregator to its next mark, as channel, shape, length and bytes.
func (t *Task) Contribute(channel, shape uint64, data []byte) {
	for _, n := range [...]uint64{channel, shape, uint64(len(data))} {
		t.post.contribution = binary.LittleEndian.AppendUint64(t.post.contribution, n)
	}
	t.post.contribution = append(t.post.contribution, data...)
}

// Contributions yields the shape and bytes of what the tasks gave an aggregator in the last superstep, by rank.
func (t *Task) Contributions(channel uint64) iter.Seq2[uint64, []byte] {
	const front = 24
	return func(yield func(uint64, []byte) bool) {
		for _, rest := range t.post.aggregates {
			for len(rest) > 0 {
				end := front + binary.LittleEndian.Uint64(rest[16:])
				if binary.LittleEndian.Uint64(rest) == channel && !yield(binary.LittleEndian.Uint64(rest[8:]), rest[front:end]) {
					return
				}
				rest = rest[end:]
			}
		}
	}
}

// seal flushes the ports and returns the mark that ends the superstep.
func (p *post) seal() mesh.Mark {
	for _, port := range p.inOrder {
		port.Flush()
	}
	mark := mesh.Mark{MarkHeader: mesh.MarkHeader{Messages: p.messages}, Payload: p.contribution}
	p.messages, p.contribution = 0, nil
	return mark
}

// Disown ends the task's hold on what the last collective returned, so that only the program's
// references keep it alive.
func (t *Task) Disown() { t.post.sort(t.w.mesh, nil) }

// sort holds a round's queue batches back for the next barrier, and returns those of its collective.
func (p *post) sort(m *mesh.Mesh, batches []mesh.Batch) []mesh.Batch {
	m.Release(p.lent)
	clear(p.lent)
	p.lent = p.lent[:0]
	for _, b := range batches {
		if b.Channel == 0 {
			p.lent = append(p.lent, b)
		} else {
			p.early = append(p.early, b)
		}
	}
	return p.lent
}

// open delivers the superstep's messages and aggregates, and drops the previous ones.
func (p *post) open(m *mesh.Mesh, marks []mesh.Mark) {
	m.Release(p.inbox)
	clear(p.inbox)
	p.inbox, p.early = p.early, p.inbox[:0]
	slices.SortStableFunc(p.inbox, func(a, b mesh.Batch) int { return cmp.Compare(a.From, b.From) })
	p.aggregates = p.aggregates[:0]
	for _, mark := range marks {
		if len(mark.Payload) > 0 {
			p.aggregates = append(p.aggregates, mark.Payload)
		}
	}
}
