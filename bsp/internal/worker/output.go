package worker

import (
	"bufio"
	"cmp"
	"fmt"
	"io"

	"github.com/lockstep-bsp/lockstep/bsp/internal/checkpoint"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	parts "github.com/lockstep-bsp/lockstep/bsp/storage/output"
)

// outputBuffer is the size of a write to the groom.
const outputBuffer = 256 << 10

// output is a task's part file, which each attempt writes anew.
//
// A resumed program writes again what came before its loop, but not what the loop wrote. So in the
// loop a copy goes to a journal, which each checkpoint closes as one more segment in the store.
type output struct {
	task     *Task
	part     *file
	journal  *file
	segments []checkpoint.Segment
}

func (o *output) init(t *Task) {
	a := &t.w.Assignment
	o.task = t
	o.part = &file{w: t.w, folder: a.OutputFolder, name: parts.PartName(t.rank, cmp.Or(a.Spec.OutputFormat, "tsv"))}
}

// Write fails the task if it fails, so that a program need not check.
func (o *output) Write(p []byte) (int, error) {
	n, err := o.part.Write(p)
	if err == nil && o.journal != nil {
		_, err = o.journal.Write(p)
	}
	o.task.Fail(err)
	return n, err
}

func (o *output) commit() error { return o.part.commit() }

func (o *output) abort() {
	o.part.abort()
	o.endJournal()
}

func (o *output) beginJournal() {
	t := o.task
	name := fmt.Sprintf("output-e%d-s%d-t%d", t.w.Assignment.Attempt.Epoch, t.superstep, t.rank)
	o.journal = &file{w: t.w, folder: t.w.Assignment.CheckpointFolder, name: name}
}

func (o *output) endJournal() {
	if o.journal != nil {
		o.journal.abort()
		o.journal = nil
	}
}

// save makes what the loop has written durable, and returns the segments that hold it.
func (o *output) save() ([]checkpoint.Segment, error) {
	if j := o.journal; j.buffer != nil {
		if err := j.commit(); err != nil {
			return nil, err
		}
		o.segments = append(o.segments, checkpoint.Segment{Name: j.name, Digest: j.digest})
		o.beginJournal()
	}
	return o.segments, nil
}

// restore appends saved segments to the part.
func (o *output) restore(segments []checkpoint.Segment) error {
	o.segments = segments
	for _, s := range segments {
		var got checkpoint.Digest
		if err := o.task.w.readSaved(io.MultiWriter(o.part, &got), s.Name, s.Size); err != nil {
			return err
		}
		if got != s.Digest {
			return fmt.Errorf("%w: the checksum of %s fails", checkpoint.ErrCorrupt, s.Name)
		}
	}
	return nil
}

// file is a buffered file in the store, created when its buffer is first emptied.
type file struct {
	w            *worker
	folder, name string
	buffer       *bufio.Writer
	stored       storage.Writer
	digest       checkpoint.Digest
}

func (f *file) Write(p []byte) (int, error) {
	if f.buffer == nil {
		f.buffer = bufio.NewWriterSize(io.MultiWriter(writerFunc(f.store), &f.digest), outputBuffer)
	}
	return f.buffer.Write(p)
}

func (f *file) store(p []byte) (n int, err error) {
	if err = f.create(); err == nil {
		n, err = f.stored.Write(p)
	}
	return n, f.explain(err)
}

func (f *file) create() error {
	if f.stored != nil {
		return nil
	}
	stored, err := f.w.Store.Create(f.w.ctx, storage.Join(f.folder, f.name))
	if err == nil {
		f.stored = stored
	}
	return err
}

func (f *file) commit() error {
	if f.buffer != nil {
		if err := f.buffer.Flush(); err != nil {
			return err
		}
	}
	if err := f.create(); err != nil {
		return f.explain(err)
	}
	return f.explain(f.stored.Commit())
}

func (f *file) abort() {
	if f.stored != nil {
		f.stored.Abort()
	}
}

func (f *file) explain(err error) error {
	if err == nil {
		return nil
	}
	return hostError{fmt.Errorf("writing %s: %w", f.name, err)}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }
