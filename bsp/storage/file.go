package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	iofs "io/fs"
)

// ReadFile returns the content of the file at url.
func ReadFile(ctx context.Context, fs FS, url string) ([]byte, error) {
	file, err := fs.Stat(ctx, url)
	if err != nil {
		return nil, err
	}
	r, err := fs.Open(ctx, file)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	data := make([]byte, file.Size)
	if _, err := io.ReadFull(io.NewSectionReader(r, 0, file.Size), data); err != nil {
		return nil, fmt.Errorf("read %s: %w", url, err)
	}
	return data, nil
}

// WriteFile makes data the content of the file at url, whose folder must exist.
func WriteFile(ctx context.Context, fs FS, url string, data []byte) error {
	w, err := fs.Create(ctx, url)
	if err != nil {
		return err
	}
	defer w.Abort()
	if _, err := w.Write(data); err != nil {
		return err
	}
	return w.Commit()
}

// Copy writes the content of file to w, reading it in pieces large enough for a remote file.
func Copy(ctx context.Context, w io.Writer, fs FS, file File) error {
	r, err := fs.Open(ctx, file)
	if err != nil {
		return err
	}
	defer r.Close()
	buffer := make([]byte, min(file.Size+1, 8<<20))
	// The wrapper hides w's ReadFrom, which would bring a small buffer of its own.
	n, err := io.CopyBuffer(struct{ io.Writer }{w}, io.NewSectionReader(r, 0, file.Size), buffer)
	if err == nil && n < file.Size {
		return fmt.Errorf("read %s: %w", file.URL, io.ErrUnexpectedEOF)
	}
	return err
}

// MkdirAll makes a folder and those above it that are missing, all with the mode perm less the umask.
func MkdirAll(ctx context.Context, fs FS, url string, perm iofs.FileMode) error {
	err := fs.Mkdir(ctx, url, perm)
	if parent := Dir(url); errors.Is(err, iofs.ErrNotExist) && parent != url {
		if err = MkdirAll(ctx, fs, parent, perm); err == nil {
			err = fs.Mkdir(ctx, url, perm)
		}
	}
	return err
}
