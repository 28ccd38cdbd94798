package graphio

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/record"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/scan"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// input is one range of a split. Its file is open from when its first piece starts until its last ends.
type input struct {
	storage.Range
	fs         storage.FS
	opts       Options
	blockSize  int
	unfinished atomic.Int64

	opening sync.Once
	file    storage.Reader
	source  source
	err     error

	mu     sync.Mutex
	report FileReport
}

// source is a file whose head has been understood.
type source interface {
	describe() FileReport
	// stream deals out the records that belong to the bytes [from, to), or gives io.EOF if none do.
	stream(from, to int64) (stream, error)
}

func (in *input) stream(ctx context.Context, from, to int64) (stream, error) {
	in.opening.Do(func() { in.err = in.open(ctx) })
	if in.err != nil {
		return nil, in.err
	}
	return in.source.stream(from, to)
}

func (in *input) open(ctx context.Context) (err error) {
	if in.file, err = in.fs.Open(ctx, in.File); err != nil {
		in.file = nil
		return fmt.Errorf("%w", err) // wrapped, so that no error of the storage passes for io.EOF
	}
	if in.source, err = openText(in, sizedFile{in.file, in.File.Size}); err != nil {
		return err
	}
	in.report = in.source.describe()
	in.report.URL, in.report.Vertices = in.File.URL, in.Role == storage.RoleVertices
	return nil
}

func (in *input) close() {
	if in.file != nil {
		in.file.Close()
		in.file = nil
	}
}

func (in *input) count(tally scan.Tally) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.report.Tally.Add(tally)
}

// locate adds to an error the file's name and, if a record is at fault, the number of its line.
func (in *input) locate(ctx context.Context, cause error) error {
	if passed, ok := errors.AsType[callerError](cause); ok {
		return passed.error
	}
	bad, ok := errors.AsType[*record.Error](cause)
	if !ok {
		return fmt.Errorf("%s: %w", in.File.URL, cause)
	}
	line, err := in.lineNumber(ctx, bad.Offset)
	if err != nil {
		return fmt.Errorf("%s: %w", in.File.URL, err)
	}
	return fmt.Errorf("%s:%d: %w", in.File.URL, line, cause)
}

func (in *input) lineNumber(ctx context.Context, offset int64) (int64, error) {
	file, err := in.fs.Open(ctx, in.File)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	text, err := record.Decode(in.section(sizedFile{file, in.File.Size}, 0, in.File.Size))
	if err != nil {
		return 0, err
	}
	defer text.Close()
	return record.LineNumber(text, offset)
}

// sizedFile refuses to end before the size that the splits were cut for.
type sizedFile struct {
	file io.ReaderAt
	size int64
}

func (f sizedFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.file.ReadAt(p, offset)
	if err == io.EOF && offset+int64(n) < f.size {
		err = fmt.Errorf("the file has shrunk: %w", storage.ErrChanged)
	}
	return n, err
}
