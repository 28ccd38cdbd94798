package mesh

import (
	"fmt"
	"io"

	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// protocol names the framing below in the TLS handshake.
const protocol = "lockstep-mesh/3"

// maxFrame bounds a frame where the worker has no memory limit.
const maxFrame = 1 << 38

type frameKind uint32

const (
	frameBatch frameKind = iota + 1
	frameKeptBatch
	// frameMark carries one task's mark. A marker is one for each task of the sender, in order.
	frameMark
	framePing
	// frameRepeat is a batch with no bytes of its own: it has those of its sender's last collective batch.
	frameRepeat
)

// header begins a frame, as raw memory. Size bytes follow it, which for a collective are packed.
type header struct {
	Kind     frameKind
	From, To uint16
	Tag      uint64
	Size     int64
	// A batch uses Shape, and Messages for its count.
	MarkHeader
}

var headerBytes = raw.Size[header]()

// delivery is what one link brought in one round.
type delivery struct {
	batches []Batch
	marks   []Mark
}

// readRound reads up to and including the next marker from a member.
func (m *Mesh) readRound(in io.Reader, member int) (delivery, error) {
	var d delivery
	var frame [1]header
	last := map[uint16]Batch{} // by sender
	for h := &frame[0]; len(d.marks) < len(m.ranks[member]); {
		if _, err := io.ReadFull(in, raw.Bytes(frame[:])); err != nil {
			return d, err
		}
		if h.Kind == framePing {
			continue
		}
		if !m.admits(h, member) {
			return d, fmt.Errorf("malformed frame %+v", *h)
		}
		if b, known := last[h.From]; h.Kind == frameRepeat && known {
			b.To, b.Pooled, b.repeat = int(h.To), false, true
			d.batches = append(d.batches, b)
			continue
		} else if h.Kind == frameRepeat {
			return d, fmt.Errorf("task %d repeats a batch that it has not sent", h.From)
		}
		if err := m.hold(h.Size); err != nil {
			return d, err
		}
		allocate := raw.Aligned
		if h.Kind == frameBatch {
			allocate = Buffer
		}
		data := allocate(int(h.Size))
		if err := h.read(in, data); err != nil {
			return d, err
		}
		if h.Kind == frameMark {
			m.held.Add(-h.Size)
			d.marks = append(d.marks, Mark{h.MarkHeader, data})
			continue
		}
		d.batches = append(d.batches, Batch{
			From: int(h.From), To: int(h.To), Tag: h.Tag, Shape: h.Shape, Count: int(h.Messages),
			Data: data, Kept: h.Kind == frameKeptBatch, Pooled: h.Kind == frameBatch,
		})
		if h.packed() {
			last[h.From] = d.batches[len(d.batches)-1]
		}
	}
	return d, nil
}

// packed is true of a collective's batch. A queue's messages are seldom in any order, so little would be gained.
func (h *header) packed() bool { return h.Kind != frameMark && h.Tag == 0 }

func (h *header) read(in io.Reader, data []byte) error {
	if h.packed() {
		return unpack(in, data, int(h.Messages))
	}
	_, err := io.ReadFull(in, data)
	return err
}

func (m *Mesh) admits(h *header, member int) bool {
	if h.Size < 0 || h.Size > maxFrame || h.Messages < 0 {
		return false
	}
	runs := func(member int, rank uint16) bool { return int(rank) < len(m.Placement) && m.Placement[rank] == member }
	batch := h.Kind == frameBatch || h.Kind == frameKeptBatch || h.Kind == frameRepeat
	return h.Kind == frameMark || batch && runs(member, h.From) && runs(m.Member, h.To)
}
