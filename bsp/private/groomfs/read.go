package groomfs

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// Open reads this groom's own copy if it has one, without a word to anyone.
func (c client) Open(ctx context.Context, file storage.File) (storage.Reader, error) {
	r := &reader{client: c, ctx: ctx, url: file.URL, name: relative(file.URL)}
	if c.Dir != "" {
		root, err := os.OpenRoot(c.Dir)
		if err != nil {
			return nil, err
		}
		r.own = disk{root}
	}
	sources, err := r.locate(file.Version)
	if err != nil {
		r.Close()
		return nil, failure("open", file.URL, err)
	}
	r.sources, r.size, r.digest = sources, sources[0].reply.Size, sources[0].reply.Digest
	return r, nil
}

type reader struct {
	client
	ctx               context.Context
	url, name, digest string
	size              int64
	own               disk

	mu sync.Mutex
	// sources are the copies not yet seen to fail. One without a groom's address is this groom's own.
	sources []answer[entry]
}

// locate finds the copies to read, which must have the given digest, if any.
func (r *reader) locate(digest string) (sources []answer[entry], err error) {
	if r.own.root != nil {
		if found, err := r.own.stat(r.ctx, r.name); err == nil {
			sources = []answer[entry]{{reply: found}}
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	if sources == nil {
		if sources, err = r.replicas(r.ctx, r.name); err != nil {
			return nil, err
		}
	}
	switch found := sources[0].reply; {
	case found.Folder:
		return nil, errors.New("it is a folder")
	case digest != "" && digest != found.Digest:
		return nil, storage.ErrChanged
	}
	return sources, nil
}

func (r *reader) ReadAt(p []byte, offset int64) (n int, err error) {
	for piece := range slices.Chunk(p[:max(0, min(int64(len(p)), r.size-offset))], chunkSize) {
		if err := r.fill(piece, offset+int64(n)); err != nil {
			return n, failure("read", r.url, err)
		}
		n += len(piece)
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// fill reads from the first copy that works. If none does, it looks for copies once more: a file that was
// only touched has a new stamp, but the same digest.
func (r *reader) fill(p []byte, offset int64) (err error) {
	r.mu.Lock()
	sources := r.sources
	r.mu.Unlock()
	if r.fillFrom(sources, p, offset) == nil {
		return nil
	}
	if r.ctx.Err() != nil {
		return r.ctx.Err()
	}
	if sources, err = r.locate(r.digest); err != nil {
		return err
	}
	return r.fillFrom(sources, p, offset)
}

func (r *reader) fillFrom(sources []answer[entry], p []byte, offset int64) (err error) {
	for i, source := range sources {
		if err = r.readCopy(source, p, offset); err == nil {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.sources = sources[i:]
			return nil
		}
	}
	return err
}

func (r *reader) readCopy(source answer[entry], p []byte, offset int64) error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	if source.groom.Address == "" {
		return r.own.readFull(r.name, source.reply.Stamp, p, offset)
	}
	reply, err := call(r.ctx, r.client, source.groom, readCall, readRequest{r.name, source.reply.Stamp, offset, int64(len(p))})
	if err == nil && copy(p, reply.Data) < len(p) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (r *reader) Close() error {
	if r.own.root == nil {
		return nil
	}
	return r.own.root.Close()
}
