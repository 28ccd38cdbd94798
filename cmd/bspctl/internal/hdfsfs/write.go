package hdfsfs

import (
	"bufio"
	"context"
	"errors"
	"io/fs"
	"path"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/draft"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

const (
	// abortTimeout bounds the removal of an unfinished file, which goes on after the writer's context has ended.
	abortTimeout = 10 * time.Second
	bufferSize   = 256 << 10
)

// Create implements [storage.FS]. The file is private until it is committed, and then has the permissions of
// the one that it replaces.
func (f files) Create(ctx context.Context, url string) (storage.Writer, error) {
	s, err := f.connect(ctx, url)
	if err != nil {
		return nil, err
	}
	w := &writer{files: f}
	folder, err := s.Stat(path.Dir(s.path))
	if err == nil {
		err = checkReplicated(folder)
	}
	if err == nil {
		w.stream, err = s.newStream(path.Join(path.Dir(s.path), draft.Name()))
	}
	if err != nil {
		defer s.close()
		return nil, s.failure("create", err)
	}
	w.buffer = bufio.NewWriterSize(w.stream, bufferSize)
	return w, nil
}

type writer struct {
	files  files
	stream *stream
	buffer *bufio.Writer // it keeps the first error, so a file with a gap is never committed
	ended  bool
}

func (w *writer) Write(p []byte) (int, error) {
	if w.ended {
		return 0, &fs.PathError{Op: "write", Path: w.stream.url, Err: fs.ErrClosed}
	}
	n, err := w.buffer.Write(p)
	return n, w.stream.failure("write", err)
}

func (w *writer) Commit() error {
	if w.ended {
		return &fs.PathError{Op: "commit", Path: w.stream.url, Err: fs.ErrClosed}
	}
	defer w.Abort()
	if err := w.publish(); err != nil {
		return w.stream.failure("commit", err)
	}
	w.end()
	return nil
}

func (w *writer) publish() error {
	s := w.stream
	if err := w.buffer.Flush(); err != nil {
		return err
	}
	if err := s.complete(); err != nil {
		return err
	}
	old, err := s.Stat(s.path)
	if err == nil && !old.IsDir() {
		err = s.copyAccess(old, s.name)
	} else if errors.Is(err, fs.ErrNotExist) {
		err = s.Chmod(s.name, 0o666&^s.umask)
	}
	if err != nil {
		return err
	}
	return s.Rename(s.name, s.path)
}

func (w *writer) end() {
	w.ended = true
	w.stream.block.close()
	w.stream.close()
}

func (w *writer) Abort() {
	if w.ended {
		return
	}
	s := w.stream
	s.end()
	_ = s.file.Abandon() // It stops the client's goroutines. The namenode, which it no longer reaches, need not know.
	w.end()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(s.ctx), abortTimeout)
	defer cancel()
	_ = w.files.Remove(ctx, storage.Join(storage.Dir(s.url), path.Base(s.name))) // what stays is hidden, and goes with its folder
}
