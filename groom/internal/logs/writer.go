package logs

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
)

// The most that [Writer.ExitReport] returns of a crash report, and of other output.
const (
	maxCrash    = 32 << 10
	maxTail     = 2 << 10
	maxHeadline = 512
)

var (
	// outOfMemory matches the lines with which Go's runtime gives up when the kernel refuses it memory.
	outOfMemory = regexp.MustCompile(`^(runtime: out of memory: |fatal error: (runtime: )?(out of memory|cannot allocate memory))`)
	// refusal matches how it dies of that under a limit on data, where small requests fail too: it cannot make a
	// thread, or its collector uses memory that it did not get. A fault in a program's Go code is a panic instead.
	refusal = regexp.MustCompile(`^(runtime/cgo: pthread_create failed|SIGSEGV: segmentation violation\n)`)
)

// Writer is one worker's log. It never fails a write, since a full disk should not stop a job; Close
// reports the first error.
type Writer struct {
	// Capped says that the worker runs under a limit on its data. It must be set before the first write.
	Capped bool

	store *Store
	name  string
	echo  io.Writer
	done  chan struct{}

	mu      sync.Mutex
	closed  bool
	partial []byte
	file    *os.File
	// start is the offset of file, and size that of the log's end.
	start, size int64
	err         error
	// last holds the start of a crash report if crashed is set, and else the latest lines.
	last    []byte
	crashed bool
	// starved is set once Go's runtime has said that it is out of memory.
	starved bool
}

// Create starts a log. Its lines also go to echo, if that is not nil.
func (s *Store) Create(name string, echo io.Writer) *Writer {
	w := &Writer{store: s, name: name, echo: echo, done: make(chan struct{})}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.live[name] = w.done
	return w
}

func (w *Writer) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return len(p), nil
	}
	var lines []byte
	for line := range bytes.Lines(p) {
		w.partial = append(w.partial, line...)
		for len(w.partial) > maxLine {
			lines = append(append(lines, w.partial[:maxLine-1]...), '\n')
			w.partial = w.partial[maxLine-1:]
		}
		if line[len(line)-1] == '\n' {
			lines, w.partial = append(lines, w.partial...), w.partial[:0]
		}
	}
	w.emit(lines)
	return len(p), nil
}

func (w *Writer) emit(lines []byte) {
	if len(lines) == 0 {
		return
	}
	var shown []byte
	for line := range bytes.Lines(lines) {
		// The stacks that follow are of no use to whoever is watching.
		w.starved = w.starved && !bytes.HasPrefix(line, []byte("signal arrived during cgo execution")) ||
			outOfMemory.Match(line) || w.Capped && refusal.Match(line)
		if !w.starved && w.echo != nil {
			shown = append(shown, line...)
		}
		w.remember(line)
	}
	if len(shown) > 0 {
		_, _ = w.echo.Write(shown) // A closed terminal is no reason to lose the log.
	}
	if w.err == nil && (w.file == nil || w.size-w.start >= w.store.segment) {
		w.err = w.rotate()
	}
	if w.err == nil {
		_, w.err = w.file.Write(lines)
		w.size += int64(len(lines))
	}
}

func (w *Writer) rotate() (err error) {
	dir := filepath.Join(w.store.dir, w.name)
	if w.file != nil {
		err = w.file.Close()
	}
	for _, seg := range w.store.segments(w.name) {
		if w.file == nil || seg.offset < w.start {
			err = errors.Join(err, os.Remove(filepath.Join(dir, seg.Name())))
		}
	}
	if err = errors.Join(err, os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	w.start = w.size
	w.file, err = os.Create(filepath.Join(dir, strconv.FormatInt(w.start, 10)))
	return err
}

func (w *Writer) remember(line []byte) {
	if bytes.HasPrefix(line, []byte("panic: ")) || bytes.HasPrefix(line, []byte("fatal error: ")) {
		w.last, w.crashed = nil, true
	}
	if w.crashed {
		w.last = append(w.last, line[:min(len(line), maxCrash-len(w.last))]...)
		return
	}
	w.last = append(w.last, line...)
	w.last = w.last[max(0, len(w.last)-maxTail):]
}

// ExitReport returns the text that best explains a sudden exit: the Go runtime's crash report if there is one, and
// else the end of the log. Only a crash report has a headline, since every user sees that, and a log is its owner's.
func (w *Writer) ExitReport() (headline, text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.endLine()
	var line []byte
	if w.crashed {
		line, _, _ = bytes.Cut(w.last, []byte("\n"))
	}
	return string(bytes.ToValidUTF8(line[:min(len(line), maxHeadline)], nil)), string(bytes.ToValidUTF8(w.last, nil))
}

// OutOfMemory reports whether Go's runtime ended the worker for lack of memory.
func (w *Writer) OutOfMemory() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.starved
}

func (w *Writer) endLine() {
	if len(w.partial) > 0 {
		w.emit(append(w.partial, '\n'))
		w.partial = nil
	}
}

// Close ends the log, and drops the oldest others if the store is over its limit.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.endLine()
	w.closed = true
	if w.file != nil {
		w.err = errors.Join(w.err, w.file.Close())
	}
	s := w.store
	s.mu.Lock()
	defer s.mu.Unlock()
	close(w.done)
	delete(s.live, w.name)
	s.retire(w.name)
	return errors.Join(w.err, s.prune())
}
