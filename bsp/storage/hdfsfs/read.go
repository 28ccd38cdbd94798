package hdfsfs

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// pieceSize is how many bytes a datanode must move before it counts as silent.
const pieceSize = 4 << 20

func (f files) Open(ctx context.Context, file storage.File) (storage.Reader, error) {
	r := &reader{files: f, ctx: ctx, file: file}
	c, err := r.open()
	if err != nil {
		return nil, err
	}
	r.file.Size, r.file.Version = c.stream.Stat().Size(), version(c.stream.Stat())
	r.idle = []cursor{c}
	return r, nil
}

// reader keeps a cursor for each concurrent read, since the client's ReadAt moves a shared position.
type reader struct {
	files
	ctx  context.Context
	file storage.File

	mu   sync.Mutex
	idle []cursor
}

type cursor struct {
	*session
	stream *hdfs.FileReader
}

func (r *reader) open() (c cursor, err error) {
	if c.session, err = r.connect(r.ctx, r.file.URL); err != nil {
		return c, err
	}
	if c.stream, err = c.Open(c.path); err == nil {
		err = fetchBlocks(c.stream)
	}
	if err == nil {
		// Blocks are fetched by name, so the file is checked afterwards. From then on they cannot change.
		err = c.check(r.file.Version)
	}
	if err != nil {
		defer c.close()
	}
	return c, c.failure("open", err)
}

func (c cursor) check(want string) error {
	info, err := c.Stat(c.path)
	if err == nil && (version(info) != version(c.stream.Stat()) || want != "" && want != version(info)) {
		return storage.ErrChanged
	}
	return err
}

func (r *reader) take() (cursor, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.idle) == 0 {
		return r.open()
	}
	c := r.idle[len(r.idle)-1]
	r.idle = r.idle[:len(r.idle)-1]
	return c, nil
}

func (r *reader) ReadAt(p []byte, offset int64) (n int, err error) {
	for piece := range slices.Chunk(p[:max(0, min(int64(len(p)), r.file.Size-offset))], pieceSize) {
		// A second try, on a new cursor, gets past a stream that idled out and tells if the file has changed.
		if r.fill(r.take, piece, offset+int64(n)) != nil {
			if err := r.fill(r.open, piece, offset+int64(n)); err != nil {
				return n, err
			}
		}
		n += len(piece)
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

func (r *reader) fill(get func() (cursor, error), p []byte, offset int64) error {
	c, err := get()
	if err != nil {
		return err
	}
	if err = errors.Join(r.ctx.Err(), c.stream.SetDeadline(time.Now().Add(silence))); err == nil {
		_, err = c.stream.ReadAt(p, offset)
	}
	if err != nil {
		defer c.close()
		return c.failure("read", err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.idle = append(r.idle, c)
	return nil
}

func (r *reader) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range r.idle {
		c.close()
	}
	r.idle = nil
	return nil
}
