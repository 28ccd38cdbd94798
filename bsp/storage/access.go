package storage

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// CopyAccess gives the file or folder at to the permissions of that at from, and its owner and group as far as
// this process may. It does nothing unless files has a method of this name.
func CopyAccess(ctx context.Context, files FS, from, to string) error {
	if files, ok := files.(interface {
		CopyAccess(ctx context.Context, from, to string) error
	}); ok {
		return files.CopyAccess(ctx, from, to)
	}
	return nil
}

// CopyAccess serves the function [CopyAccess].
func (s Schemes) CopyAccess(ctx context.Context, from, to string) error {
	files, err := s.pick(to)
	if err != nil {
		return err
	}
	return CopyAccess(ctx, files, from, to)
}

// CopyAccess serves the function [CopyAccess]. It refuses a symbolic link at to.
func (Local) CopyAccess(_ context.Context, from, to string) error {
	model, err := os.Stat(Path(from))
	if err != nil {
		return err
	}
	f, err := os.OpenFile(Path(to), os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	return copyAccess(model, f)
}

// ForAnotherGroup narrows the mode of a file whose group could not be kept: the new one gets no more than everyone has.
func ForAnotherGroup(mode fs.FileMode) fs.FileMode { return mode &^ (0o070 &^ (mode << 3)) }

func copyAccess(model fs.FileInfo, f *os.File) error {
	own, err := f.Stat()
	if err != nil {
		return err
	}
	mode := model.Mode().Perm()
	if model.IsDir() {
		mode |= model.Mode() & (fs.ModeSetgid | fs.ModeSticky)
	}
	want, has := model.Sys().(*syscall.Stat_t), own.Sys().(*syscall.Stat_t)
	if want.Uid != has.Uid {
		_ = f.Chown(int(want.Uid), -1) // Only root may give a file away.
	}
	if want.Gid != has.Gid && f.Chown(-1, int(want.Gid)) != nil {
		mode = ForAnotherGroup(mode)
	}
	// Another user's file cannot be changed, nor one on a disk without modes. That is harmless if it is no more open.
	if err := f.Chmod(mode); err != nil && own.Mode().Perm()&^mode != 0 {
		return errors.Join(errors.New("cannot keep the permissions of what is replaced"), err)
	}
	return nil
}
