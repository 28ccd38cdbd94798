package worker

import (
	"bytes"
	"fmt"
	"io"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/internal/memory"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
	"github.com/lockstep-bsp/lockstep/bsp/internal/value"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// A checkpoint holds no topology, so a recovery builds the graph again. Where that is slow, a task leaves a copy of its
// share among the job's checkpoints. The job never needs one: a fault in writing or reading it costs only time.

const (
	// leastLoad is the time below which a load is a small part of any recovery.
	leastLoad = 200 * time.Millisecond
	// localBandwidth is what reading a copy from a folder is guessed to reach. An object store is a modest disk.
	localBandwidth = 600 << 20
	// copySpacing is how many times the cost of a copy a job runs before it writes one, unless it was told when to save.
	copySpacing = 10
)

// ReopenedNote names the line of the summary which says that a recovery used a copy.
const ReopenedNote = "recovery"

// copies are those of one task, by their keys.
type copies struct {
	pending  map[string]offer
	stored   []string
	reopened bool
}

type offer struct {
	due   time.Time
	write func(w io.Writer, identity string) error
}

// KeepsCopies reports whether [Task.OfferCopy] can have any effect. All tasks give the same answer.
func (t *Task) KeepsCopies() bool { return t.w.checkpoints() }

// MayHaveCopies reports whether [Task.ReadCopy] can find anything. All tasks give the same answer.
func (t *Task) MayHaveCopies() bool { return t.w.checkpoints() && t.w.Assignment.Attempt.Epoch > 1 }

// OfferCopy says that the task took some time to build what write would store in about size bytes. If reading that is
// quicker, a later checkpoint calls write, with an identity that the attempt's other tasks get too.
func (t *Task) OfferCopy(key []byte, size int64, took time.Duration, write func(w io.Writer, identity string) error) {
	a := &t.w.Assignment
	at := func(bandwidth float64) time.Duration {
		return time.Duration(float64(size) * float64(len(t.w.tasks)) / bandwidth * float64(time.Second))
	}
	reading := at(guessedBandwidth)
	if storage.Scheme(a.CheckpointFolder) == "file" {
		reading = at(localBandwidth)
	}
	if took < max(leastLoad, reading) {
		return
	}
	o := offer{write: write}
	if a.Spec.CheckpointEvery == 0 {
		o.due = time.Now().Add(copySpacing*at(guessedBandwidth) - took)
	}
	if t.copies.pending == nil {
		t.copies.pending = map[string]offer{}
	}
	t.copies.pending[string(key)] = o
}

// copyName depends on the content of the local inputs. Those of other schemes have versions.
func (t *Task) copyName(key []byte) string {
	return fmt.Sprintf("graph-%016x-t%d", value.Mix(value.Checksum(key), value.Checksum(raw.Bytes(t.inputSums()))), t.rank)
}

// writeCopies stores those that are due. Each is followed by its size, which a worker cannot ask the store for.
func (t *Task) writeCopies() {
	for key, o := range t.copies.pending {
		if time.Now().Before(o.due) {
			continue
		}
		delete(t.copies.pending, key)
		t.progress.beginWait(false) // It is no part of a superstep, so the timeout of those does not hold.
		name := t.copyName([]byte(key))
		size, err := t.store(name, func(w io.Writer) error { return o.write(w, fmt.Sprint("epoch ", t.w.Assignment.Attempt.Epoch)) })
		if err == nil {
			t.copies.stored = append(t.copies.stored, name)
			_, _ = t.store(name+"-size", func(w io.Writer) error {
				_, err := w.Write(raw.Bytes([]int64{size, ^size}))
				return err
			})
		}
		t.progress.endWait(false)
	}
}

func (t *Task) store(name string, write func(io.Writer) error) (size int64, err error) {
	f := &file{w: t.w, folder: t.w.Assignment.CheckpointFolder, name: name}
	defer f.abort()
	if err := write(f); err != nil {
		return 0, err
	}
	return f.digest.Size, f.commit()
}

// dropCopies empties them, since they may be what leaves the store no room for checkpoints.
func (t *Task) dropCopies() {
	for _, name := range t.copies.stored {
		_, _ = t.store(name, func(io.Writer) error { return nil })
	}
	t.copies.stored = nil
}

// ReadCopy returns what an earlier attempt stored under a key, or nil. It is not checked, but the inputs are unchanged.
func (t *Task) ReadCopy(key []byte) (content []byte, release func()) {
	name, sizes := t.copyName(key), bytes.NewBuffer(raw.Aligned(16)[:0])
	release = func() {}
	if err := t.w.readSaved(sizes, name+"-size", 16); err != nil || sizes.Len() != 16 {
		return nil, release
	}
	size := raw.Slice[int64](sizes.Bytes())
	if size[0] != ^size[1] || size[0] <= 0 {
		return nil, release
	}
	for _, r := range t.split.Ranges {
		input, err := t.Inputs().Open(t.w.ctx, r.File)
		if err != nil {
			return nil, release // Reading it will say what is wrong.
		}
		input.Close()
	}
	words := memory.Array[uint64](t.w.memory, int(size[0]+7)/8)
	content, release = raw.Bytes(words)[:0], func() { memory.Release(t.w.memory, words) }
	err := t.w.readSaved(writerFunc(func(p []byte) (int, error) {
		t.w.memory.Pace()
		content = append(content, p...)
		return len(p), nil
	}), name, size[0])
	if err != nil || len(content) < int(size[0]) {
		return nil, release
	}
	t.copies.stored = append(t.copies.stored, name)
	return content, release
}

// NoteReopened has the summary say that a copy was used. That waits until the end, since a checkpoint replaces the summary.
func (t *Task) NoteReopened() { t.copies.reopened = true }

func (t *Task) noteCopies() {
	if t.copies.reopened && t.rank == 0 {
		t.progress.addNote(ReopenedNote, "reopened the graph that the job had built")
	}
}
