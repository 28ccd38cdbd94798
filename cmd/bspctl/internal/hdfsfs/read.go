package hdfsfs

import (
	"context"
	"io"
	"sync"

	"github.com/colinmarc/hdfs/v2"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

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

func (r *reader) openPatient() (cursor, error) {
	c, err := r.open()
	if err == nil {
		c.wait = maxDatanodeWait
	}
	return c, err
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
	if n = int(max(0, min(int64(len(p)), r.file.Size-offset))); n > 0 && r.fill(r.take, p[:n], offset) != nil {
		// The client has tried each replica. A new cursor learns where they are now, and if the file has changed.
		if err := r.fill(r.openPatient, p[:n], offset); err != nil {
			return 0, err
		}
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
	if err = r.ctx.Err(); err == nil {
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
