// Package checkpoint is the file in which one task saves itself between two supersteps.
//
// It is the magic text, the version and the length of the header (4 bytes each, little-endian),
// the header in msgpack, the bulk bytes whose sizes the header gives, and the program's state as package
// value writes it. The file's size and CRC-32C are in the manifest that the Raft log holds.
//
// Version 2 added fields to the header. A file of version 1 is of a program's first loop, and records no basis.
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
	"github.com/lockstep-bsp/lockstep/bsp/private/pack"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/sync/group"
)

const (
	magic   = "LSCK"
	version = 2
)

// ErrUnusable marks a checkpoint that is damaged or gone, or does not fit the program.
var ErrUnusable = errors.New("the checkpoint cannot be used")

// Task is what the engine saves of a task, beside the program's state.
type Task struct {
	Superstep int64
	// Loop numbers the loop that took it, in the order of entry from 1, and Turn is the turn to run next.
	// Loops counts those entered so far, which is more if its turns had loops of their own.
	Loop, Turn, Loops int
	// Basis is a digest of what the state depends on: the input, and what the program said, such as its graph's layout.
	Basis uint64
	// Earlier names the last checkpoints of the loops before and around this one.
	Earlier []Link
	// Digests let a recovery check that the program repeats itself.
	Digests map[string]uint64
	// Queues says which have been sent to and read.
	Queues   map[string]uint8
	Counters map[string]int64
	Summary  []wire.Fact
	Timeline wire.Timeline
	Compute  float64
	// Output lists the files that hold what has been written since the outermost loop began.
	Output []Segment
	// Inbox holds the undelivered messages, and Aggregates each task's part in the aggregators.
	Inbox      []mesh.Batch `codec:"-"`
	Aggregates [][]byte     `codec:"-"`
}

// Link names another checkpoint of the same task.
type Link struct {
	Loop int
	group.Name
	Digest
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
	From, To    int
	Tag         uint64 `codec:"Channel"` // the name in stored checkpoints
	Shape       uint64
	Count, Size int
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
		h.Inbox = append(h.Inbox, batch{b.From, b.To, b.Tag, b.Shape, b.Count, len(b.Data)})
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

// File is a checkpoint that has been read.
type File struct {
	Task
	shape uint64
	state []byte
}

// Open checks a file against its manifest, and parses it. Every error matches [ErrUnusable].
func Open(data []byte, want Digest) (*File, error) {
	var got Digest
	if _, _ = got.Write(data); got != want {
		return nil, fmt.Errorf("%w: its checksum fails", ErrUnusable)
	}
	f, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnusable, err)
	}
	return f, nil
}

// Restore sets the program's variables. Every error matches [ErrUnusable].
func (f *File) Restore(state *value.State) error {
	if f.shape != state.Shape {
		return fmt.Errorf("%w: it holds state of other types than the program declares", ErrUnusable)
	}
	if err := state.Decode(f.state); err != nil {
		return fmt.Errorf("%w: %w", ErrUnusable, err)
	}
	return nil
}

func parse(data []byte) (*File, error) {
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
		return nil, errors.New("it is not a checkpoint")
	}
	if v := binary.LittleEndian.Uint32(front[len(magic):]); v < 1 || v > version {
		return nil, fmt.Errorf("it has format version %d, and this release reads up to %d", v, version)
	}
	var h header
	if err := pack.Unmarshal(take(int(binary.LittleEndian.Uint32(front[len(magic)+4:]))), &h); err != nil {
		return nil, err
	}
	t := h.Task
	t.Loop, t.Loops = max(t.Loop, 1), max(t.Loops, 1)
	for _, b := range h.Inbox {
		t.Inbox = append(t.Inbox, mesh.Batch{From: b.From, To: b.To, Tag: b.Tag, Shape: b.Shape, Count: b.Count, Data: take(b.Size)})
	}
	for _, size := range h.Aggregates {
		t.Aggregates = append(t.Aggregates, take(size))
	}
	if short {
		return nil, io.ErrUnexpectedEOF
	}
	return &File{t, h.Shape, data}, nil
}
