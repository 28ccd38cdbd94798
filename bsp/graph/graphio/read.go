package graphio

import (
	"context"
	"io"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/layout"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/scan"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// Read parses a split on the given number of goroutines and hands what it finds to emit, which is called
// concurrently with worker in [0, workers). A split may be cut anywhere: a record belongs to the range that
// holds its first byte, and a file that cannot be split to the range that starts at 0.
//
// The error for a bad line is "file:line: cause", and names the earliest in the split. What can only be
// checked once every split is read is left to [Merge].
func Read(ctx context.Context, fs storage.FS, split storage.Split, opts Options, workers int,
	emit func(worker int, b *Batch) error,
) (Report, error) {
	return read(ctx, fs, split, opts, defaultSizes, workers, emit)
}

// sizes are the units of work, in bytes.
type sizes struct {
	// A piece is one stream of reads. A worker has one to itself until there are none left to start.
	piece int64
	// A block becomes one batch. With the batch, it should fit a core's cache.
	block int
}

var defaultSizes = sizes{piece: 32 << 20, block: 128 << 10}

// A batch's Order is the number of its piece and then, in this many bits, its number in the piece.
const turnBits = 40

// reading is the state that the workers of one call of Read share.
type reading struct {
	ctx    context.Context
	emit   func(int, *Batch) error
	pieces []*piece
	next   atomic.Int64 // the first piece that nobody has started
	found  atomic.Bool

	// Work before the earliest failure goes on, since it may hold a still earlier one.
	failedAt atomic.Int64
	mu       sync.Mutex
	err      error
}

// piece is a run of one input's bytes.
type piece struct {
	input    *input
	from, to int64

	mu     sync.Mutex
	stream stream
	turn   int64
	done   bool
}

// stream deals out the work in a piece. Calls of next take turns; the steps it returns run side by side.
type stream interface {
	// next returns a step that fills w.batch, or io.EOF.
	next(w *worker) (step func() (scan.Tally, error), err error)
	close()
}

// worker is the memory that one goroutine reuses from batch to batch.
type worker struct {
	number  int
	buffer  []byte
	batch   scan.Builder
	scanner *scan.Scanner
	// The batch is of input, and has the Order order.
	reading *reading
	input   *input
	order   int64
}

func read(ctx context.Context, fs storage.FS, split storage.Split, opts Options, size sizes, workers int,
	emit func(int, *Batch) error,
) (Report, error) {
	r := &reading{ctx: ctx, emit: emit}
	r.failedAt.Store(math.MaxInt64)
	var inputs []*input
	for _, part := range split.Ranges {
		in := &input{fs: fs, Range: part, opts: opts, blockSize: size.block}
		inputs = append(inputs, in)
		step := size.piece
		if layout.Named(part.File.URL) == "parquet" {
			step = max(step/16, 1) // a stream decodes by itself, so only more streams use more cores
		}
		for from, end := part.Offset, part.Offset+part.Length; from < end; from += step {
			r.pieces = append(r.pieces, &piece{input: in, from: from, to: min(from+step, end)})
			in.unfinished.Add(1)
		}
	}
	var group sync.WaitGroup
	for number := range max(workers, 1) {
		group.Go(func() { r.work(&worker{number: number, reading: r}) })
	}
	group.Wait()

	report := Report{Undirected: opts.Undirected, Found: r.found.Load()}
	for _, in := range inputs {
		in.close()
		if in.report.Format != "" {
			in.report.Tally = in.tally
			report.Files = append(report.Files, in.report)
		}
	}
	if r.err != nil {
		return Report{}, r.pieces[r.failedAt.Load()>>turnBits].input.locate(ctx, r.err)
	}
	return report, nil
}

func (r *reading) work(w *worker) {
	for i := r.next.Add(1) - 1; i < int64(len(r.pieces)); i = r.next.Add(1) - 1 {
		r.drain(w, i)
	}
	for i := range r.pieces {
		r.drain(w, int64(i))
	}
}

// drain works on a piece, perhaps beside other workers, until it has no more to deal out.
func (r *reading) drain(w *worker, index int64) {
	for {
		w.batch.Reset() // A step that failed may have left rows in it.
		step, order := r.take(w, index)
		if step == nil {
			return
		}
		w.input, w.order = r.pieces[index].input, order
		tally, err := step()
		if err == nil {
			err = w.flush(tally)
		}
		if err != nil {
			r.fail(order, err)
		}
	}
}

// flush emits the batch, and starts the next.
func (w *worker) flush(tally scan.Tally) error {
	w.input.count(tally)
	b := (*Batch)(&w.batch.Batch)
	// Columns without rows still tell their names and types.
	if filled := len(b.Src)+len(b.Vertices)+len(b.Targets) > 0; filled || len(b.Properties) > 0 {
		if b.Order = w.order; filled {
			w.reading.found.Store(true)
		}
		for i, name := range b.Names {
			b.Names[i] = slices.Clip(name) // An append must not reach the next one.
		}
		if err := w.reading.emit(w.number, b); err != nil {
			return callerError{err}
		}
	}
	w.order++
	w.batch.Reset()
	return nil
}

// take gives the next step of a piece, or nil.
func (r *reading) take(w *worker, index int64) (step func() (scan.Tally, error), order int64) {
	p := r.pieces[index]
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.done {
		return nil, 0
	}
	order = index<<turnBits | p.turn
	p.turn += scan.MaxFlushes + 1
	err := r.ctx.Err()
	if order > r.failedAt.Load() {
		err = io.EOF
	}
	if err == nil && p.stream == nil {
		p.stream, err = p.input.stream(r.ctx, p.from, p.to)
	}
	if err == nil {
		if step, err = p.stream.next(w); err == nil {
			return step, order
		}
	}
	if err != io.EOF { //nolint:errorlint // a wrapped EOF is a broken connection, not the end of the piece
		r.fail(order, err)
	}
	if p.stream != nil {
		p.stream.close()
	}
	p.done, p.stream = true, nil
	if p.input.unfinished.Add(-1) == 0 {
		p.input.close()
	}
	return nil, 0
}

func (r *reading) fail(order int64, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if order < r.failedAt.Load() {
		r.failedAt.Store(order)
		r.err = err
	}
}

// callerError is an error from emit, which says nothing about a file.
type callerError struct{ error }
