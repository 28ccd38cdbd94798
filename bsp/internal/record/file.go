package record

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// File is an open input. It refuses to end before the size that the splits were cut for.
type File struct {
	storage.Reader
	size   int64
	remote bool
}

// Open opens an input.
func Open(ctx context.Context, fs storage.FS, file storage.File) (*File, error) {
	r, err := fs.Open(ctx, file)
	if err != nil {
		return nil, fmt.Errorf("%w", err) // wrapped, so that no error of the storage passes for io.EOF
	}
	return &File{r, file.Size, storage.Scheme(file.URL) != storage.Scheme("/")}, nil
}

// ReadAt implements [io.ReaderAt].
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.Reader.ReadAt(p, offset)
	if err == io.EOF && offset+int64(n) < f.size { //nolint:errorlint // a wrapped EOF is a broken connection
		err = fmt.Errorf("the file has shrunk: %w", storage.ErrChanged)
	}
	return n, err
}

// Section reads a run of the file's bytes, in few round trips if it is remote.
func (f *File) Section(from, to int64) io.Reader {
	section := io.NewSectionReader(f, from, to-from)
	if f.remote {
		return bufio.NewReaderSize(section, int(min(to-from, 8<<20)))
	}
	return section
}

// Locate adds to an error the file's name and, if it is an [*Error], the number of its line.
func Locate(ctx context.Context, fs storage.FS, file storage.File, cause error) error {
	bad, ok := errors.AsType[*Error](cause)
	if !ok {
		return fmt.Errorf("%s: %w", file.URL, cause)
	}
	line := bad.Line
	if line == 0 {
		var err error
		if line, err = findLine(ctx, fs, file, bad.Offset); err != nil {
			return fmt.Errorf("%s: %w", file.URL, err)
		}
	}
	return fmt.Errorf("%s:%d: %w", file.URL, line, cause)
}

func findLine(ctx context.Context, fs storage.FS, file storage.File, offset int64) (int64, error) {
	f, err := Open(ctx, fs, file)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	text, err := f.Decode(f.Section(0, file.Size))
	if err != nil {
		return 0, err
	}
	defer text.Close()
	return lineNumber(text, offset)
}
