package worker

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/lockstep-bsp/lockstep/bsp/internal/checkpoint"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// writeBuffer is the size of a write to the store.
const writeBuffer = 256 << 10

// file is a buffered file in the store, created when its buffer is first emptied.
type file struct {
	w            *worker
	folder, name string
	buffer       *bufio.Writer
	stored       storage.Writer
	digest       checkpoint.Digest
	// head is how it begins, for the job's preview.
	head []byte
}

func (f *file) Write(p []byte) (int, error) {
	if f.buffer == nil {
		f.buffer = bufio.NewWriterSize(writerFunc(f.store), writeBuffer)
	}
	_, _ = f.digest.Write(p)
	f.head = append(f.head, p[:min(len(p), wire.MaxPreviewText-len(f.head))]...)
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

// flush hands all that was written to the store.
func (f *file) flush() error {
	if f.buffer != nil {
		if err := f.buffer.Flush(); err != nil {
			return err
		}
	}
	return f.explain(f.create())
}

func (f *file) commit() error {
	if err := f.flush(); err != nil {
		return err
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

// readSaved copies a file of the job's checkpoint folder to out, up to the size that it should have.
func (w *worker) readSaved(out io.Writer, name string, size int64) error {
	_, err := w.openSaved(name, size).WriteTo(struct{ io.Writer }{out})
	return err
}

// savedRead is the size of a read from the store, each of which may be a round trip.
const savedRead = 2 << 20

// openSaved returns the first size bytes of a file of the job's checkpoint folder. It holds nothing open.
func (w *worker) openSaved(name string, size int64) *bufio.Reader {
	file := savedFile{w, storage.File{URL: storage.Join(w.Assignment.CheckpointFolder, name)}}
	return bufio.NewReaderSize(pieces{io.NewSectionReader(file, 0, size)}, int(min(size, savedRead)))
}

// pieces keeps a read into a large array from being copied whole on its way.
type pieces struct{ io.Reader }

func (r pieces) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(len(p), savedRead)]) }

type savedFile struct {
	w    *worker
	file storage.File
}

func (f savedFile) ReadAt(p []byte, offset int64) (n int, err error) {
	f.w.memory.Pace()
	r, err := f.w.Store.Open(f.w.ctx, f.file)
	if err == nil {
		defer r.Close()
		n, err = r.ReadAt(p, offset)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return n, fmt.Errorf("%w: %w", checkpoint.ErrUnusable, err)
	case errors.Is(err, io.EOF):
		return n, io.EOF
	}
	return n, fromHost(err)
}
