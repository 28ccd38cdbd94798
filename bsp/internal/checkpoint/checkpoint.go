// Package checkpoint is the file in which one task saves itself between two supersteps.
//
// Version 1 is the magic text, the version and the length of the header (4 bytes each, little-endian),
// the header in msgpack, the bulk bytes whose sizes the header gives, and the program's state as package
// value writes it. The file's size and CRC-32C are in the manifest that the Raft log holds.
package checkpoint

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/lockstep-bsp/lockstep/bsp/internal/mesh"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
	"github.com/lockstep-bsp/lockstep/bsp/internal/value"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/bsp/wire/pack"
)

const (
	magic   = "LSCK"
	version = 1
)

// ErrCorrupt marks a checkpoint that cannot be used.
var ErrCorrupt = errors.New("the checkpoint is corrupt")

// Task is what the engine saves of a task, beside the program's state.
type Task struct {
	Superstep int64
	// Turn counts the turns of the resumable loop.
	Turn     int
	Counters map[string]int64
	Summary  []wire.Fact
	Timeline wire.Timeline
	Compute  float64
	// Output lists the files that hold what the loop has written so far.
	Output []Segment
	// Inbox holds the undelivered messages, and Aggregates each task's part in the aggregators.
	Inbox      []mesh.Batch `codec:"-"`
	Aggregates [][]byte     `codec:"-"`
}

// Segment is a file of output, beside the checkpoint.
type Segment struct {
	Name string
	Digest
}

type header struct {
	Task       Task
	Shape      uint64
	Inbox      []batch
	Aggregates []int
}

type batch struct {
	From, To       int
	Channel, Shape uint64
	Count, Size    int
}

// Digest is a writer that sums what it is given.
type Digest struct {
	Size     int64
	Checksum uint32
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (d *Digest) Write(p []byte) (int, error) {
	d.Size += int64(len(p))
	d.Checksum = crc32.Update(d.Checksum, castagnoli, p)
	return len(p), nil
}

// Write saves a task and its program's state. It makes many small writes, so w should be buffered.
func Write(w io.Writer, t Task, state *value.State) error {
	h := header{Task: t, Shape: state.Shape}
	var bulk [][]byte
	for _, b := range t.Inbox {
		h.Inbox = append(h.Inbox, batch{b.From, b.To, b.Channel, b.Shape, b.Count, len(b.Data)})
		bulk = append(bulk, b.Data)
	}
	for _, a := range t.Aggregates {
		h.Aggregates = append(h.Aggregates, len(a))
		bulk = append(bulk, a)
	}
	packed, err := pack.Marshal(h)
	if err != nil {
		return err
	}
	front := binary.LittleEndian.AppendUint32([]byte(magic), version)
	front = binary.LittleEndian.AppendUint32(front, uint32(len(packed)))

	for _, part := range append([][]byte{front, packed}, bulk...) {
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
	return state.Encode(w)
}

// Read checks a file against its manifest and against the shape of the state, then restores the state.
// Every error matches [ErrCorrupt].
func Read(data []byte, want Digest, state *value.State) (Task, error) {
	var got Digest
	if _, _ = got.Write(data); got != want {
		return Task{}, fmt.Errorf("%w: its checksum fails", ErrCorrupt)
	}
	t, err := parse(data, state)
	if err != nil {
		return Task{}, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	return t, nil
}

func parse(data []byte, state *value.State) (Task, error) {
	var short bool
	take := func(n int) []byte {
		if n < 0 || n > len(data) {
			short = true
			return nil
		}
		taken := raw.Aligned(n)
		data = data[copy(taken, data):]
		return taken
	}
	front := take(len(magic) + 8)
	if short || string(front[:len(magic)]) != magic {
		return Task{}, errors.New("it is not a checkpoint")
	}
	if v := binary.LittleEndian.Uint32(front[len(magic):]); v != version {
		return Task{}, fmt.Errorf("it has format version %d, and this release reads %d", v, version)
	}
	var h header
	if err := pack.Unmarshal(take(int(binary.LittleEndian.Uint32(front[len(magic)+4:]))), &h); err != nil {
		return Task{}, err
	}
	t := h.Task
	if h.Shape != state.Shape {
		return Task{}, errors.New("it holds state of other types than the program declares")
	}
	for _, b := range h.Inbox {
		t.Inbox = append(t.Inbox, mesh.Batch{From: b.From, To: b.To, Channel: b.Channel, Shape: b.Shape, Count: b.Count, Data: take(b.Size)})
	}
	for _, size := range h.Aggregates {
		t.Aggregates = append(t.Aggregates, take(size))
	}
	if short {
		return Task{}, io.ErrUnexpectedEOF
	}
	return t, state.Decode(data)
}
