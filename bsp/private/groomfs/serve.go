package groomfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"

	"github.com/lockstep-bsp/lockstep/bsp/private/draft"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
)

// Serve offers the folder dir, which it makes if need be, to masters and grooms. No path leads out of the
// folder, through a symbolic link or otherwise. Close the result once mux is no longer served.
func Serve(mux *rpc.Mux, dir string) (io.Closer, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	d := disk{root}
	statCall.Handle(mux, d.stat)
	listCall.Handle(mux, d.list)
	readCall.Handle(mux, d.read)
	accessCall.Handle(mux, d.access)
	handleChange(mux, giveCall, d.give)
	handleChange(mux, chmodCall, d.chmod)
	handleChange(mux, mkdirCall, d.mkdir)
	handleChange(mux, beginCall, d.begin)
	handleChange(mux, writeCall, d.write)
	handleChange(mux, renameCall, d.rename)
	handleChange(mux, evictCall, d.evict)
	handleChange(mux, removeCall, d.remove)
	return root, nil
}

func handleChange[Request any](mux *rpc.Mux, m rpc.Method[Request, rpc.None], change func(context.Context, Request) error) {
	m.Handle(mux, func(ctx context.Context, request Request) (rpc.None, error) { return rpc.None{}, change(ctx, request) })
}

// disk is one groom's data folder. Its paths are relative to the folder.
type disk struct{ root *os.Root }

// open does not block on a pipe.
func (d disk) open(name string) (*os.File, error) {
	return d.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

func (d disk) stat(ctx context.Context, name string) (entry, error) {
	info, err := d.root.Stat(name)
	switch {
	case err != nil:
		return entry{}, err
	case info.IsDir():
		return entry{Folder: true}, nil
	case !info.Mode().IsRegular():
		return entry{}, fmt.Errorf("%s is a pipe or a device, not a file", name)
	}
	f, err := d.open(name)
	if err != nil {
		return entry{}, err
	}
	defer f.Close()
	return identify(ctx, f)
}

func (d disk) list(_ context.Context, name string) ([]entry, error) {
	folder, err := d.open(name)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(0)
	if err != nil {
		return nil, err
	}
	var entries []entry
	for _, child := range names {
		if draft.Is(child) {
			continue
		}
		if info, err := d.root.Stat(path.Join(name, child)); err == nil {
			entries = append(entries, entry{Name: child, Size: info.Size(), Folder: info.IsDir()})
		} else if _, err := d.root.Lstat(path.Join(name, child)); err == nil {
			entries = append(entries, entry{Name: child}) // a bad link, which stat will explain
		}
	}
	return entries, nil
}

func (d disk) read(_ context.Context, request readRequest) (reply chunk, err error) {
	if request.Length < 0 || request.Length > chunkSize {
		return reply, rpc.Errorf(rpc.Invalid, "cannot read %d bytes at once; the limit is %d", request.Length, chunkSize)
	}
	reply.Data = make([]byte, request.Length)
	return reply, d.readFull(request.Path, request.Stamp, reply.Data, request.Offset)
}

// readFull fills p from a file, provided that the file bears the stamp when the read is over.
func (d disk) readFull(name, want string, p []byte, offset int64) error {
	f, err := d.open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = f.ReadAt(p, offset)
	if changed := checkStamp(f, want); changed != nil {
		return changed
	}
	return err
}

func (d disk) mkdir(ctx context.Context, request mkdirRequest) error {
	if request.Like != nil {
		request.Perm = 0o700
	}
	if err := d.root.Mkdir(request.Path, request.Perm); err != nil {
		if info, statErr := d.root.Stat(request.Path); statErr == nil && info.IsDir() {
			return nil
		}
		return err
	}
	if request.Like != nil {
		if err := d.give(ctx, giveRequest{request.Path, *request.Like}); err != nil {
			return err
		}
	}
	return draft.SyncFolder(d.open, path.Dir(request.Path))
}

func (d disk) begin(_ context.Context, name string) error {
	f, err := d.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	return f.Close()
}

func (d disk) write(_ context.Context, request writeRequest) error {
	f, err := d.root.OpenFile(request.Path, os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	_, err = f.WriteAt(request.Data, request.Offset)
	return errors.Join(err, f.Close())
}

// rename makes a file durable under a new name.
func (d disk) rename(_ context.Context, request renameRequest) error {
	f, err := d.open(request.From)
	if err != nil {
		return err
	}
	if err := errors.Join(f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := d.root.Rename(request.From, request.To); err != nil {
		return err
	}
	return draft.SyncFolder(d.open, path.Dir(request.To))
}

func (d disk) evict(ctx context.Context, request evictRequest) error {
	found, err := d.stat(ctx, request.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil || found.Digest == request.Keep:
		return err
	case found.Folder:
		return fmt.Errorf("%s is a folder", request.Path)
	}
	return d.remove(ctx, request.Path)
}

func (d disk) remove(ctx context.Context, name string) error {
	for {
		// A late writer can slip a file in between the emptying of a folder and its removal.
		if err := d.root.RemoveAll(name); !errors.Is(err, syscall.ENOTEMPTY) || ctx.Err() != nil {
			return err
		}
	}
}
