package groom

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/groom/internal/cache"
	"github.com/lockstep-bsp/lockstep/sync/group"
)

const (
	// maxReaders bounds the files that one attempt keeps open between reads.
	maxReaders = 64
	// writersPerTask are its two parts, a file of a checkpoint, and the checksums of its input.
	writersPerTask = 4
)

// attemptFiles lends a worker the groom's storage clients, for the attempt's own files only: it reads
// its remote splits and its job's checkpoints, and writes its checkpoints and output.
type attemptFiles struct {
	ctx context.Context
	// outputs has what reaches each output's folder, and fs reaches all else.
	outputs    map[string]storage.FS
	fs         storage.FS
	assignment *protocol.Assignment
	inputs     map[string]storage.File
	// using is held for reading by each call, and for writing to close what calls may be using.
	using sync.RWMutex

	mu      sync.Mutex
	readers map[string]storage.Reader
	writers map[string]*openFile
}

type openFile struct {
	sync.Mutex
	storage.Writer
}

func newAttemptFiles(ctx context.Context, files storage.FS, a *protocol.Assignment) *attemptFiles {
	f := &attemptFiles{
		ctx: ctx, fs: files, outputs: map[string]storage.FS{}, assignment: a,
		inputs: map[string]storage.File{}, readers: map[string]storage.Reader{}, writers: map[string]*openFile{},
	}
	for _, folder := range []string{a.OutputFolder, a.EdgesFolder} {
		switch {
		case folder == "":
		case storage.Scheme(folder) == "file":
			// The groom may be root, and a job may be able to swap its staging folder, which is two levels
			// below the folder that its user chose, for a link to anywhere.
			f.outputs[folder] = storage.Local{Within: storage.Path(storage.Dir(storage.Dir(folder)))}
		default:
			f.outputs[folder] = files
		}
	}
	for _, split := range a.Splits {
		for _, r := range split.Ranges {
			// The worker opens local files itself, so a job cannot read one with the groom's rights.
			if storage.Scheme(r.File.URL) != "file" {
				f.inputs[r.File.URL] = r.File
			}
		}
	}
	return f
}

func (f *attemptFiles) handle(mux *rpc.Mux) {
	protocol.WorkerRead.Handle(mux, f.read)
	protocol.WorkerWrite.Handle(mux, f.write)
}

func (f *attemptFiles) read(_ context.Context, request protocol.ReadRequest) (reply protocol.ReadReply, err error) {
	file, isInput := f.inputs[request.File.URL]
	if !isInput {
		file = storage.File{URL: request.File.URL}
	}
	if !isInput && !isIn(f.assignment.CheckpointFolder, file.URL) || request.Length < 0 || request.Length > rpc.MaxBulk {
		return reply, rpc.Errorf(rpc.Denied, "a task may not read %s, which is not in its split", file.URL)
	}
	f.closeReaders(maxReaders)
	f.using.RLock()
	defer f.using.RUnlock()
	r, err := cached(f, f.readers, file.URL, func() (storage.Reader, error) { return f.fs.Open(f.ctx, file) })
	if err == nil && request.Length > 0 {
		reply.Data = make([]byte, request.Length)
		var n int
		n, err = r.ReadAt(reply.Data, request.Offset)
		reply.Data = reply.Data[:n]
	}
	switch {
	case err == nil || errors.Is(err, io.EOF):
		return reply, nil
	case errors.Is(err, fs.ErrNotExist) && !isInput:
		// A checkpoint is gone only if its folder is not. The leader makes that again once the store is back.
		if _, missing := f.fs.Stat(f.ctx, f.assignment.CheckpointFolder); missing == nil {
			return protocol.ReadReply{}, err
		}
	}
	return protocol.ReadReply{}, f.explain(err)
}

// fetch puts a remote input in folder, by way of the cache.
func (f *attemptFiles) fetch(url string, c *cache.Cache, folder string) (string, error) {
	file, isInput := f.inputs[url]
	if !isInput {
		return "", rpc.Errorf(rpc.Denied, "a task may not read %s, which is not in its split", url)
	}
	path, err := c.Link(f.ctx, file, folder, func(w io.Writer) error { return storage.Copy(f.ctx, w, f.fs, file) })
	if err != nil {
		return "", f.explain(fmt.Errorf("copying %s to the groom's cache: %w", url, err))
	}
	return path, nil
}

// explain marks the errors that are worth waiting out.
func (f *attemptFiles) explain(err error) error {
	if !storage.MayPass(err) || f.ctx.Err() != nil || rpc.CodeOf(err) == rpc.Denied {
		return err
	}
	return rpc.Errorf(rpc.Away, "%v", err)
}

// checkOutput is for the launch. The leader has just made the output's folder, so a groom that lacks it has other
// files under that path, and waiting will not help.
func (f *attemptFiles) checkOutput() error {
	for folder, files := range f.outputs {
		if storage.Scheme(folder) != "file" {
			continue
		}
		if _, err := files.Stat(f.ctx, folder); errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("cannot see the folder %s: the output and the cluster's store must be "+
				"at the same URL for every master and groom", folder)
		}
	}
	return nil
}

func (f *attemptFiles) write(_ context.Context, request protocol.WriteRequest) (none rpc.None, err error) {
	url, files, allowed := request.URL, f.fs, isIn(f.assignment.CheckpointFolder, request.URL)
	for folder, output := range f.outputs {
		if isIn(folder, url) {
			files, allowed = output, true
		}
	}
	if !allowed {
		return none, rpc.Errorf(rpc.Denied, "a task may not write %s, which is not its job's", url)
	}
	f.using.RLock()
	defer f.using.RUnlock()
	w, err := cached(f, f.writers, url, func() (*openFile, error) {
		if len(f.writers) >= writersPerTask*len(f.assignment.Splits) {
			return nil, rpc.Errorf(rpc.Denied, "a task may write only %d files at once", writersPerTask)
		}
		w, err := files.Create(f.ctx, url)
		return &openFile{Writer: w}, err
	})
	if err != nil {
		return none, f.explain(err)
	}
	w.Lock()
	defer w.Unlock()
	if _, err = w.Write(request.Data); err == nil && request.Commit {
		err = w.Commit()
	}
	if request.Commit || request.Abort {
		w.Abort()
		f.mu.Lock()
		delete(f.writers, url)
		f.mu.Unlock()
	}
	return none, f.explain(err)
}

// cached returns an open file, which it opens if need be. Once the attempt is stopped it refuses.
func cached[T any](f *attemptFiles, files map[string]T, url string, open func() (T, error)) (file T, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.ctx.Err() != nil {
		return file, group.ErrFenced
	}
	file, ok := files[url]
	if !ok {
		if file, err = open(); err == nil {
			files[url] = file
		}
	}
	return file, err
}

// closeReaders closes all readers if there are more than keep. They open again when needed.
func (f *attemptFiles) closeReaders(keep int) {
	f.mu.Lock()
	few := len(f.readers) <= keep
	f.mu.Unlock()
	if few {
		return
	}
	f.using.Lock()
	defer f.using.Unlock()
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, r := range f.readers {
		r.Close()
	}
	clear(f.readers)
}

// close drops what the worker left open. The context must have ended.
func (f *attemptFiles) close() {
	f.using.Lock()
	for _, w := range f.writers {
		w.Abort()
	}
	f.using.Unlock()
	f.closeReaders(0)
}

// discard removes what the attempt wrote. The leader does so too, but a worker that was cut off may have
// written to an object store since.
func (f *attemptFiles) discard(ctx context.Context) (err error) {
	for folder, files := range f.outputs {
		err = errors.Join(err, files.Remove(ctx, folder))
	}
	return errors.Join(err, f.fs.Remove(ctx, f.assignment.CheckpointFolder))
}

// isIn reports whether url names a file directly in folder.
func isIn(folder, url string) bool {
	name, ok := strings.CutPrefix(url, folder+"/")
	return ok && folder != "" && isFileName(name)
}

func isFileName(name string) bool {
	return filepath.IsLocal(name) && filepath.Base(name) == name && name != "."
}
