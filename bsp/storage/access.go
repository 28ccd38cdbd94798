package storage

import (
	"context"
	"io/fs"
	"os"

	"github.com/lockstep-bsp/lockstep/bsp/private/access"
)

// having returns the file system that serves url, if it has the optional methods of T.
func having[T any](files FS, url string) (T, bool) {
	if schemes, ok := files.(Schemes); ok {
		return having[T](schemes[Scheme(url)], url)
	}
	found, ok := files.(T)
	return found, ok
}

// CopyAccess gives the file or folder at to the permissions of that at from, and its owner and group as far as
// this process may. It does nothing unless the file system has a method of this name.
func CopyAccess(ctx context.Context, files FS, from, to string) error {
	if files, ok := having[interface {
		CopyAccess(ctx context.Context, from, to string) error
	}](files, to); ok {
		return files.CopyAccess(ctx, from, to)
	}
	return nil
}

// Chmod sets the permissions of a file or folder, which keeps its setgid bit. It does nothing unless the file
// system has a method of this name.
func Chmod(ctx context.Context, files FS, url string, perm fs.FileMode) error {
	if files, ok := having[interface {
		Chmod(ctx context.Context, url string, perm fs.FileMode) error
	}](files, url); ok {
		return files.Chmod(ctx, url, perm)
	}
	return nil
}

// HasDefaultACL reports whether a folder decides the modes of what is made in it, in place of the umask.
// It is false unless the file system has a method of this name.
func HasDefaultACL(ctx context.Context, files FS, folder string) (bool, error) {
	if files, ok := having[interface {
		HasDefaultACL(ctx context.Context, folder string) (bool, error)
	}](files, folder); ok {
		return files.HasDefaultACL(ctx, folder)
	}
	return false, nil
}

// CopyAccess serves the function [CopyAccess]. It refuses a symbolic link at to.
func (Local) CopyAccess(_ context.Context, from, to string) error {
	return withModel(from, to, func(model fs.FileInfo, f *os.File) error { return access.Of(model).Give(f) })
}

// Chmod serves the function [Chmod]. It refuses a symbolic link.
func (Local) Chmod(_ context.Context, url string, perm fs.FileMode) error {
	return withModel(Dir(url), url, func(folder fs.FileInfo, f *os.File) error { return access.Chmod(f, folder, perm) })
}

// HasDefaultACL serves the function [HasDefaultACL].
func (Local) HasDefaultACL(_ context.Context, folder string) (bool, error) {
	return access.HasDefaultACL(Path(folder)), nil
}

// withModel calls change with the description of one file and the other open.
func withModel(model, url string, change func(fs.FileInfo, *os.File) error) error {
	info, err := os.Stat(Path(model))
	if err != nil {
		return err
	}
	f, err := os.OpenFile(Path(url), access.OpenFlags, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	return change(info, f)
}
