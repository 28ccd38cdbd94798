package graphio

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/scan"
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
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
	file    *record.File
	source  source
	report  fileReport
	err     error

	mu    sync.Mutex
	tally scan.Tally
}

// source is a file whose head has been understood.
type source interface {
	describe() fileReport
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
	if in.file, err = record.Open(ctx, in.fs, in.File); err != nil {
		return err
	}
	req := in.opts.request(storage.Base(in.File.URL), in.Role == storage.RoleVertices)
	req.Folders = folderColumns(in.Range, req)
	start := make([]byte, min(headSize, in.File.Size))
	if n, err := in.file.ReadAt(start, 0); n < len(start) {
		return fmt.Errorf("%w", err) // wrapped, so that it does not pass for the end of the rows
	}
	if isParquet(start, req) {
		in.source, err = openParquet(in.file, in.File.Size, req)
	} else {
		in.source, err = openText(in, start, req)
	}
	if err != nil {
		return err
	}
	in.report = in.source.describe()
	in.report.URL, in.report.Vertices = in.File.URL, req.Vertices
	if d := in.report.Declared; d != nil && req.Kinds[0] != "" {
		renamed := *d
		renamed.Sides, in.report.Declared = [2]string{}, &renamed
	}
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
	in.tally.Add(tally)
}

// locate adds to an error the file's name and, if a record is at fault, the number of its line.
func (in *input) locate(ctx context.Context, cause error) error {
	if passed, ok := errors.AsType[callerError](cause); ok {
		return passed.error
	}
	return record.Locate(ctx, in.fs, in.File, cause)
}
