package hdfsfs

import (
	"bufio"
	"context"
	"io/fs"
	"path"
	"slices"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/storage/internal/draft"
)

// abortTimeout bounds the removal of an unfinished file, which goes on after the writer's context has ended.
const abortTimeout = 10 * time.Second

func (f files) Create(ctx context.Context, url string) (storage.Writer, error) {
	s, err := f.connect(ctx, url)
	if err != nil {
		return nil, err
	}
	w := &writer{files: f, session: s, draft: draft.Name()}
	folder, err := s.Stat(path.Dir(s.path))
	if err == nil {
		err = checkReplicated(folder)
	}
	if err == nil {
		w.stream, err = s.Create(path.Join(path.Dir(s.path), w.draft))
	}
	if err != nil {
		defer s.close()
		return nil, s.failure("create", err)
	}
	w.buffer = bufio.NewWriterSize(timely{w.stream}, pieceSize)
	return w, nil
}

type writer struct {
	files   files
	session *session
	draft   string
	stream  *hdfs.FileWriter
	buffer  *bufio.Writer // it keeps the first error, so a file with a gap is never committed
	ended   bool
}

// timely gives the datanodes a deadline for each piece, and lifts it while the writer has nothing to send.
type timely struct{ stream *hdfs.FileWriter }

func (t timely) Write(p []byte) (n int, err error) {
	for piece := range slices.Chunk(p, pieceSize) {
		if err := t.stream.SetDeadline(time.Now().Add(silence)); err != nil {
			return n, err
		}
		written, err := t.stream.Write(piece)
		if n += written; err != nil {
			return n, err
		}
	}
	return n, t.stream.SetDeadline(time.Time{})
}

func (w *writer) Write(p []byte) (int, error) {
	n, err := w.buffer.Write(p)
	return n, w.session.failure("write", err)
}

func (w *writer) Commit() error {
	s := w.session
	if w.ended {
		return &fs.PathError{Op: "commit", Path: s.url, Err: fs.ErrClosed}
	}
	defer w.Abort()
	if err := w.complete(); err != nil {
		return s.failure("commit", err)
	}
	if err := s.Rename(path.Join(path.Dir(s.path), w.draft), s.path); err != nil {
		return s.failure("commit", err)
	}
	w.ended = true
	s.close()
	return nil
}

// complete gets every byte onto the datanodes' disks, and waits until the namenode has heard of it.
func (w *writer) complete() error {
	deadline := time.Now().Add(silence)
	if err := w.buffer.Flush(); err != nil {
		return err
	}
	if err := w.stream.SetDeadline(time.Now().Add(silence)); err != nil {
		return err
	}
	if err := w.stream.Sync(); err != nil {
		return err
	}
	for pause := time.Millisecond; ; pause = min(2*pause, time.Second) {
		if err := w.stream.Close(); !hdfs.IsErrReplicating(err) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(pause)
	}
}

func (w *writer) Abort() {
	if w.ended {
		return
	}
	w.ended = true
	_ = w.stream.Abandon() // it fails if no block is open, and then there is nothing to stop
	w.session.close()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(w.session.ctx), abortTimeout)
	defer cancel()
	_ = w.files.Remove(ctx, storage.Join(storage.Dir(w.session.url), w.draft)) // what stays is hidden, and goes with its folder
}
