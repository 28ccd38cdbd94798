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

// mailbox keeps a task's messages and aggregates from one barrier to the next.
type mailbox struct {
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

// Port returns the task's queue or aggregator with a tag. If there is none, open makes it.
func (t *Task) Port(tag uint64, open func() (any, Port)) any {
	box := &t.mailbox
	if box.ports[tag] == nil {
		made, port := open()
		box.ports[tag], box.inOrder = made, append(box.inOrder, port)
	}
	return box.ports[tag]
}

// QueueUse says what a program has done with a queue.
type QueueUse = uint8

// The uses of a queue, which combine as bits.
const (
	QueueSent QueueUse = 1 << iota
	QueueRead
)

// NoteQueue records a use of the queue of a name.
func (t *Task) NoteQueue(name string, use QueueUse) { t.mailbox.queues[name] |= use }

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
	for _, name := range slices.Sorted(maps.Keys(t.mailbox.queues)) {
		if t.mailbox.queues[name] == QueueSent {
			unread = append(unread, strconv.Quote(name))
		}
	}
	if len(unread) > 0 {
		t.progress.addNote("queues never read", strings.Join(unread, ", ")+": the messages sent there were dropped")
	}
	return nil
}

// Inbox returns the batches that the last barrier delivered, by sender and then in the order sent.
func (t *Task) Inbox() []mesh.Batch { return t.mailbox.inbox }

// Contribute adds the task's value for an aggregator to its next mark, as tag, shape, length and bytes.
func (t *Task) Contribute(tag, shape uint64, data []byte) {
	for _, n := range [...]uint64{tag, shape, uint64(len(data))} {
		t.mailbox.contribution = binary.LittleEndian.AppendUint64(t.mailbox.contribution, n)
	}
	t.mailbox.contribution = append(t.mailbox.contribution, data...)
}

// Contributions yields the shape and bytes of what the tasks gave an aggregator in the last superstep, by rank.
func (t *Task) Contributions(tag uint64) iter.Seq2[uint64, []byte] {
	const front = 24
	return func(yield func(uint64, []byte) bool) {
		for _, rest := range t.mailbox.aggregates {
			for len(rest) > 0 {
				end := front + binary.LittleEndian.Uint64(rest[16:])
				if binary.LittleEndian.Uint64(rest) == tag && !yield(binary.LittleEndian.Uint64(rest[8:]), rest[front:end]) {
					return
				}
				rest = rest[end:]
			}
		}
	}
}

// seal flushes the ports and returns the mark that ends the superstep.
func (box *mailbox) seal() mesh.Mark {
	for _, port := range box.inOrder {
		port.Flush()
	}
	mark := mesh.Mark{MarkHeader: mesh.MarkHeader{Messages: box.messages}, Payload: box.contribution}
	box.messages, box.contribution = 0, nil
	return mark
}

// Disown ends the task's hold on what the last collective returned, so that only the program's
// references keep it alive.
func (t *Task) Disown() { t.mailbox.separate(t.w.mesh, nil) }

// separate holds a round's queue batches back for the next barrier, and returns those of its collective.
func (box *mailbox) separate(m *mesh.Mesh, batches []mesh.Batch) []mesh.Batch {
	m.Release(box.lent)
	clear(box.lent)
	box.lent = box.lent[:0]
	for _, b := range batches {
		if b.Tag == 0 {
			box.lent = append(box.lent, b)
		} else {
			box.early = append(box.early, b)
		}
	}
	clear(batches)
	return box.lent
}

// open delivers the superstep's messages and aggregates, and drops the previous ones.
func (box *mailbox) open(m *mesh.Mesh, marks []mesh.Mark) {
	m.Release(box.inbox)
	clear(box.inbox)
	box.inbox, box.early = box.early, box.inbox[:0]
	slices.SortStableFunc(box.inbox, func(a, b mesh.Batch) int { return cmp.Compare(a.From, b.From) })
	box.aggregates = box.aggregates[:0]
	for _, mark := range marks {
		if len(mark.Payload) > 0 {
			box.aggregates = append(box.aggregates, mark.Payload)
		}
	}
}
