// Package checkpoint is the file in which one task saves itself between two supersteps.
//
// It is the magic text, the version and the length of the header (4 bytes each, little-endian),
// the header in msgpack, the bulk bytes whose sizes the header gives, and the program's state as package
// value writes it. The file's size and CRC-32C are in the manifest that the Raft log holds.
//
// Version 2 added fields to the header. A file of version 1 is of a program's first loop, and records no basis.
package checkpoint

import (
	"bytes"
	"cmp"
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
	Stages   []wire.Stage `codec:",omitempty"`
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

// File is a checkpoint that has been read up to the program's state.
type File struct {
	Task
	shape uint64
	state *source
}

// source reads a file in order, and sums up what it has read.
type source struct {
	r         io.Reader
	got, want Digest
	// failed is an error of the store's, which says nothing of the file.
	failed error
}

func (s *source) Read(p []byte) (int, error) {
	n, err := s.r.Read(p)
	if _, _ = s.got.Write(p[:n]); err != nil && !errors.Is(err, io.EOF) {
		s.failed = err
	}
	return n, err
}

func (s *source) left() int { return int(s.want.Size - s.got.Size) }

// verify is for when all has been read.
func (s *source) verify() error {
	if s.got != s.want {
		return errors.New("its checksum fails")
	}
	return nil
}

func (s *source) explain(err error) error {
	if s.failed != nil || err == nil {
		return s.failed
	}
	return fmt.Errorf("%w: %w", ErrUnusable, err)
}

// Open is [Stream] for a file in memory.
func Open(data []byte, want Digest) (*File, error) {
	return Stream(func() io.Reader { return bytes.NewReader(data) }, want)
}

// Stream checks a file against its manifest, and parses it. It reads the file twice, since it keeps no copy and
// nothing may be decoded unchecked. Every error but the reader's own matches [ErrUnusable].
func Stream(open func() io.Reader, want Digest) (*File, error) {
	s := &source{r: open(), want: want}
	_, _ = io.Copy(io.Discard, s) // The source keeps the error.
	if err := s.explain(s.verify()); err != nil {
		return nil, err
	}
	s = &source{r: open(), want: want}
	f, err := parse(s)
	return f, s.explain(err)
}

// Restore sets the program's variables, once; see [value.State.Decode]. Its errors are like those of [Stream].
func (f *File) Restore(state *value.State, large func(bytes int) []byte) error {
	if f.shape != state.Shape {
		return fmt.Errorf("%w: it holds state of other types than the program declares", ErrUnusable)
	}
	err := state.Decode(f.state, f.state.left(), large)
	return f.state.explain(cmp.Or(err, f.state.verify()))
}

func parse(s *source) (*File, error) {
	var short bool
	take := func(n int) []byte {
		if short = short || n < 0 || n > s.left(); short {
			return nil
		}
		taken := raw.Aligned(n)
		_, err := io.ReadFull(s, taken)
		short = err != nil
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
	return &File{t, h.Shape, s}, nil
}
