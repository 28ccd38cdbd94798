package graphio

import (
	"bufio"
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
	report  FileReport
	err     error

	mu    sync.Mutex
	tally scan.Tally
}

// source is a file whose head has been understood.
type source interface {
	describe() FileReport
	// stream deals out the records that belong to the bytes [from, to).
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
	data := sizedFile{in.file, in.File.Size}
	req := in.opts.request(storage.Base(in.File.URL), in.Role == storage.RoleVertices)
	start := make([]byte, min(headSize, in.File.Size))
	if n, err := data.ReadAt(start, 0); n < len(start) {
		return fmt.Errorf("%w", err)
	}
	if isParquet(start, req) {
		in.source, err = openParquet(data, in.File.Size, req)
	} else {
		in.source, err = openText(in, data, start, req)
	}
	if err != nil {
		return err
	}
	in.report = in.source.describe()
	in.report.URL, in.report.Vertices = in.File.URL, req.Vertices
	return nil
}

// section reads a run of the file's bytes, in few round trips if it is remote.
func (in *input) section(data io.ReaderAt, from, to int64) io.Reader {
	section := io.NewSectionReader(data, from, to-from)
	if storage.Scheme(in.File.URL) != storage.Scheme("/") {
		return bufio.NewReaderSize(section, int(min(to-from, 8<<20)))
	}
	return section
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
	in.tally.Add(tally)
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
