package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/lockstep-bsp/lockstep/bsp/private/access"
	"github.com/lockstep-bsp/lockstep/bsp/private/draft"
)

// Local is the [FS] of this machine's folders, shared ones included. It takes absolute paths and file:// URLs.
type Local struct {
	// Within, if set, confines Create and Remove to that folder: they follow no symbolic link out of it.
	// It is for writing with more rights than those who can change the folder, so a new file is given to the
	// owner of the folder that holds it.
	Within string
}

func localPath(url string) (string, error) {
	if Scheme(url) != "file" {
		return "", fmt.Errorf("%s is not a local path", url)
	}
	if path := Path(url); filepath.IsAbs(path) {
		return filepath.Clean(path), nil
	}
	return "", fmt.Errorf("%s is not an absolute path, such as /data/edges.txt or file:///data/edges.txt", url)
}

// Stat implements [FS]. It follows symbolic links, and refuses what is neither a file nor a folder.
func (Local) Stat(_ context.Context, url string) (File, error) {
	path, err := localPath(url)
	if err != nil {
		return File{}, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return File{}, err
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return File{}, fmt.Errorf("%s %w, which tasks cannot read in pieces; save it to a file first", url, ErrDevice)
	}
	return describe(url, info), nil
}

func describe(url string, info fs.FileInfo) File {
	if info.IsDir() {
		return File{URL: url, Folder: true}
	}
	if !info.Mode().IsRegular() {
		return File{URL: url}
	}
	// The inode stays out, so that copies made with their times kept can stand in for a shared folder.
	return File{URL: url, Size: info.Size(), Version: fmt.Sprintf("%d-%d", info.Size(), info.ModTime().UnixNano())}
}

// List implements [FS]. Pipes, devices and broken links have no Version; Stat says what is wrong with them.
func (Local) List(_ context.Context, url string) ([]File, error) {
	path, err := localPath(url)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	var files []File
	for _, entry := range entries {
		if draft.Is(entry.Name()) {
			continue
		}
		child := Join(url, entry.Name())
		if info, err := os.Stat(Path(child)); err == nil {
			files = append(files, describe(child, info))
		} else if _, err := os.Lstat(Path(child)); !errors.Is(err, fs.ErrNotExist) {
			files = append(files, File{URL: child})
		}
	}
	return files, nil
}

// Open implements [FS].
func (Local) Open(ctx context.Context, file File) (Reader, error) {
	path, err := localPath(file.URL)
	if err != nil {
		return nil, err
	}
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a pipe would block without it
	if err != nil {
		return nil, err
	}
	r := &localReader{ctx: ctx, file: f, url: file.URL, version: file.Version}
	if err := r.check(); err != nil {
		f.Close()
		return nil, err
	}
	return r, nil
}

type localReader struct {
	ctx          context.Context
	file         *os.File
	url, version string
}

func (r *localReader) check() error {
	info, err := r.file.Stat()
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a file", r.url)
	case r.version != "" && r.version != describe(r.url, info).Version:
		return fmt.Errorf("%s: %w", r.url, ErrChanged)
	}
	return nil
}

// ReadAt checks the version after every read, since a file can be rewritten while it is open.
func (r *localReader) ReadAt(p []byte, offset int64) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := r.file.ReadAt(p, offset)
	if changed := r.check(); changed != nil {
		return 0, changed
	}
	return n, err
}

func (r *localReader) Close() error { return r.file.Close() }

// parent opens the folder that holds path.
func (l Local) parent(path string) (*os.Root, error) {
	if l.Within == "" {
		return os.OpenRoot(filepath.Dir(path))
	}
	top, err := os.OpenRoot(l.Within)
	if err != nil {
		return nil, err
	}
	defer top.Close()
	below, err := filepath.Rel(l.Within, filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	return top.OpenRoot(below)
}

// Create implements [FS]. The file keeps the permissions of one that it replaces.
func (l Local) Create(ctx context.Context, url string) (Writer, error) {
	path, err := localPath(url)
	if err != nil {
		return nil, err
	}
	return l.create(ctx, path, nil)
}

// create starts a file with the rights of model, or else of the file that it replaces.
func (l Local) create(ctx context.Context, path string, model fs.FileInfo) (_ Writer, err error) {
	w := &localWriter{ctx: ctx, draft: draft.Name(), path: path}
	if w.folder, err = l.parent(path); err != nil {
		return nil, renamed(err, path)
	}
	if old, err := w.folder.Lstat(filepath.Base(path)); model == nil && err == nil && old.Mode().IsRegular() {
		model = old
	}
	perm := fs.FileMode(0o666)
	if model != nil {
		perm = 0o600 // Whoever opened a wider draft could read on after it was narrowed.
	}
	if w.file, err = w.folder.OpenFile(w.draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm); err != nil {
		w.folder.Close()
		return nil, renamed(err, path)
	}
	if model != nil {
		err = access.Of(model).Give(w.file)
	} else if folder, unknown := w.folder.Stat("."); unknown == nil && l.Within != "" {
		owners := access.Of(folder)
		_ = w.file.Chown(int(owners.UID), int(owners.GID)) // Only root may give a file away.
	}
	if err != nil {
		w.Abort()
		return nil, err
	}
	return w, nil
}

type localWriter struct {
	ctx         context.Context
	folder      *os.Root
	file        *os.File
	draft, path string
}

func (w *localWriter) Write(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := w.file.Write(p)
	if err != nil {
		w.Abort() // a file with a gap must not be committed
	}
	return n, renamed(err, w.path)
}

func (w *localWriter) Commit() error {
	defer w.Abort()
	if err := errors.Join(w.ctx.Err(), renamed(w.file.Sync(), w.path)); err != nil {
		return err
	}
	if err := w.file.Close(); err != nil {
		return renamed(err, w.path)
	}
	if err := w.folder.Rename(w.draft, filepath.Base(w.path)); err != nil {
		return &fs.PathError{Op: "move to", Path: w.path, Err: errors.Unwrap(err)}
	}
	return draft.SyncFolder(w.folder.Open, ".")
}

func (w *localWriter) Abort() {
	w.file.Close()
	_ = w.folder.Remove(w.draft) // It is gone if it was committed.
	w.folder.Close()
}

// renamed makes an error about a temporary file name the file that the caller asked for.
func renamed(err error, path string) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return &fs.PathError{Op: e.Op, Path: path, Err: e.Err}
	}
	return err
}

// Mkdir implements [FS].
func (Local) Mkdir(_ context.Context, url string, perm fs.FileMode) error {
	path, err := localPath(url)
	if err != nil {
		return err
	}
	if err := os.Mkdir(path, perm); err != nil {
		if info, statErr := os.Stat(path); statErr == nil && info.IsDir() {
			return nil
		}
		return err
	}
	return draft.SyncFolder(os.Open, filepath.Dir(path))
}

// Move implements [FS].
func (l Local) Move(ctx context.Context, from, to string) error {
	source, err := localPath(from)
	if err != nil {
		return err
	}
	target, err := localPath(to)
	if err != nil {
		return err
	}
	err = rename(source, target)
	if !errors.Is(err, syscall.EXDEV) {
		return err
	}
	// The target is on another device, as a mounted output folder is. A file can still be copied there.
	info, statErr := os.Stat(source)
	if statErr != nil || !info.Mode().IsRegular() {
		return errors.Join(err, statErr)
	}
	w, err := l.create(ctx, target, info)
	if err != nil {
		return err
	}
	defer w.Abort()
	if err := Copy(ctx, w, l, describe(source, info)); err != nil {
		return err
	}
	if err := w.Commit(); err != nil {
		return err
	}
	return l.Remove(ctx, source)
}

func rename(from, to string) error {
	// os.Rename refuses every folder as a target; the system call replaces an empty one in the same step.
	if err := syscall.Rename(from, to); err != nil {
		return &fs.PathError{Op: "move to", Path: to, Err: err}
	}
	return draft.SyncFolder(os.Open, filepath.Dir(to))
}

// Remove implements [FS].
func (l Local) Remove(ctx context.Context, url string) error {
	path, err := localPath(url)
	if err != nil {
		return err
	}
	folder, err := l.parent(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return renamed(err, path)
	}
	defer folder.Close()
	for {
		// A late writer can slip a file in between the emptying of a folder and its removal.
		if err := folder.RemoveAll(filepath.Base(path)); !errors.Is(err, syscall.ENOTEMPTY) || ctx.Err() != nil {
			return renamed(err, path)
		}
	}
}
