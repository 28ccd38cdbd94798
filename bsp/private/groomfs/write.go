package groomfs

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"hash"
	"hash/crc32"
	"io/fs"
	"path"
	"slices"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/draft"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

const (
	// copies is how many grooms get a new file, if so many can be reached.
	copies = 2
	// abortTimeout bounds the removal of an unfinished file, which goes on after the writer's context has ended.
	abortTimeout = 5 * time.Second
)

func (c client) Create(ctx context.Context, url string) (storage.Writer, error) {
	name := relative(url)
	u := &upload{client: c, ctx: ctx, draft: path.Join(path.Dir(name), draft.Name()), sum: sha256.New()}
	w := &writer{bufio.NewWriterSize(u, 256<<10), u, url}
	err := c.retry(ctx, func(grooms []protocol.GroomAddress) error {
		var unreachable error
		for _, groom := range c.preferred(grooms, name) {
			err := callInFolder(ctx, c, groom, path.Dir(name), beginCall, u.draft)
			if errors.Is(err, errUnreachable) {
				unreachable = err
			} else if err != nil {
				return err
			} else if u.holders = append(u.holders, groom); len(u.holders) == copies {
				break
			}
		}
		return unlessEnough(unreachable, len(u.holders))
	})
	if err != nil {
		w.Abort()
		return nil, failure("create", url, err)
	}
	return w, nil
}

// preferred orders the grooms for a new file: this one, then the rest from a point that spreads files evenly.
func (c client) preferred(grooms []protocol.GroomAddress, name string) []protocol.GroomAddress {
	start := crc32.ChecksumIEEE([]byte(name)) % uint32(len(grooms))
	order := slices.Concat(grooms[start:], grooms[:start])
	if i := slices.IndexFunc(order, func(g protocol.GroomAddress) bool { return g.Name == c.Self }); i >= 0 {
		order[0], order[i] = order[i], order[0]
	}
	return order
}

// callInFolder makes a call that needs a folder on the groom. A groom that joined after the folder was made
// is given it first, with its rights; a folder that no groom has stays missing, which fences its late writers.
func callInFolder[Request any](ctx context.Context, c client, groom protocol.GroomAddress, folder string, m rpc.Method[Request, rpc.None], request Request) error {
	_, err := call(ctx, c, groom, m, request)
	if !errors.Is(err, fs.ErrNotExist) || folder == "." {
		return err
	}
	found, err := c.access(ctx, folder)
	if err != nil {
		return err
	}
	if err := callInFolder(ctx, c, groom, path.Dir(folder), mkdirCall, mkdirRequest{Path: folder, Like: &found.Rights}); err != nil {
		return err
	}
	_, err = call(ctx, c, groom, m, request)
	return err
}

// install renames a file on its holders. Copies with other content under the new name are evicted first, so
// that a crash at any point leaves no replicas that differ. The first holder's is replaced by the rename itself.
func (c client) install(ctx context.Context, holders []protocol.GroomAddress, rename renameRequest, digest string) error {
	grooms, err := c.Grooms(ctx)
	if err != nil {
		return err
	}
	others := slices.DeleteFunc(slices.Clone(grooms), func(g protocol.GroomAddress) bool { return g.Name == holders[0].Name })
	if _, err := askEach(ctx, c, others, evictCall, evictRequest{rename.To, digest}); unlessEnough(err, 1) != nil {
		return err
	}
	var missed error
	renamed := 0
	for _, groom := range holders {
		switch err := callInFolder(ctx, c, groom, path.Dir(rename.To), renameCall, rename); {
		case err == nil:
			renamed++
		case errors.Is(err, errUnreachable) || errors.Is(err, fs.ErrNotExist): // another mover may have come first
			missed = cmp.Or(missed, err)
		default:
			return err
		}
	}
	if renamed == 0 {
		return missed
	}
	return nil
}

// upload sends a file's bytes to a draft on each of its holders.
type upload struct {
	client
	ctx     context.Context
	draft   string
	holders []protocol.GroomAddress
	size    int64
	sum     hash.Hash
}

func (u *upload) Write(p []byte) (n int, err error) {
	for piece := range slices.Chunk(p, chunkSize) {
		written, err := askEach(u.ctx, u.client, u.holders, writeCall, writeRequest{rpc.Bulk{Data: piece}, u.draft, u.size})
		if err := unlessEnough(err, len(written)); err != nil {
			return n, err
		}
		if len(written) == 0 {
			return n, errNowhere
		}
		// A groom that missed a piece is left out from here on.
		u.holders = u.holders[:0]
		for _, holder := range written {
			u.holders = append(u.holders, holder.groom)
		}
		u.sum.Write(piece)
		u.size += int64(len(piece))
		n += len(piece)
	}
	return n, nil
}

type writer struct {
	buffer *bufio.Writer // it keeps the first error, so a file with a gap is never committed
	upload *upload
	url    string
}

func (w *writer) Write(p []byte) (int, error) {
	n, err := w.buffer.Write(p)
	return n, failure("write", w.url, err)
}

func (w *writer) Commit() error {
	u := w.upload
	if len(u.holders) == 0 {
		return failure("commit", w.url, fs.ErrClosed)
	}
	defer w.Abort()
	err := w.buffer.Flush()
	if err == nil {
		err = u.install(u.ctx, u.holders, renameRequest{u.draft, relative(w.url)}, digestOf(u.sum))
	}
	if err == nil {
		u.holders = nil
	}
	return failure("commit", w.url, err)
}

func (w *writer) Abort() {
	u := w.upload
	ctx, cancel := context.WithTimeout(context.WithoutCancel(u.ctx), abortTimeout)
	defer cancel()
	_, _ = askEach(ctx, u.client, u.holders, removeCall, u.draft) // what stays is hidden, and goes with its folder
	u.holders = nil
}
