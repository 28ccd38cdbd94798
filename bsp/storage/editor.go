package storage

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
)

// Editor is a file system whose files can be changed in place, so that bytes can move from one to another
// without being stored twice.
type Editor interface {
	// Extend writes p durably at offset in an existing file, unless the file is already longer than that would make it.
	Extend(ctx context.Context, url string, offset int64, p []byte) error
	// Release frees the space of a file's first length bytes if it can. They then read as zeros.
	Release(ctx context.Context, url string, length int64) error
}

// EditorOf returns the [Editor] of the file at url, if it has one.
func EditorOf(files FS, url string) (Editor, bool) { return having[Editor](files, url) }

// Extend implements [Editor].
func (Local) Extend(ctx context.Context, url string, offset int64, p []byte) error {
	return edit(ctx, url, func(f *os.File) error {
		// On NFS, only a size that is read after opening the file is sure to include another machine's writes.
		info, err := f.Stat()
		switch {
		case err != nil || len(p) == 0 || info.Size() > offset+int64(len(p)):
			return err
		case info.Size() < offset:
			return fmt.Errorf("%s was cut short to %d bytes", url, info.Size())
		}
		if _, err := f.WriteAt(p, offset); err != nil {
			return err
		}
		return f.Sync()
	})
}

// Release implements [Editor].
func (Local) Release(ctx context.Context, url string, length int64) error {
	return edit(ctx, url, func(f *os.File) error { return punchHole(f, length) })
}

func edit(ctx context.Context, url string, change func(*os.File) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	f, err := os.OpenFile(Path(url), os.O_WRONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	return errors.Join(change(f), f.Close())
}
