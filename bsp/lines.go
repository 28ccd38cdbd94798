package bsp

import (
	"iter"

	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// MaxLine is the length in bytes of the longest line that [Peer.Lines] reads.
const MaxLine = 16 << 20

// Line is a line of the input.
type Line struct {
	// Text is UTF-8, without the line's end. It may be empty.
	Text string
	// File is the URL of its file.
	File string
	// First is set on the first line of a file, where a header would be.
	First bool

	p      *Peer
	file   *storage.File
	offset int64
}

// Errorf returns an error that reads "file:line: cause", for the program to return. It reads the file
// up to the line to learn its number, so it is too slow for a warning about each of many lines.
func (l Line) Errorf(format string, args ...any) error {
	return record.Locate(l.p.Context(), l.p.Files(), *l.file, record.Errorf(l.offset, format, args...))
}

// Lines yields this task's share of the lines of --input. Each line goes to exactly one task, and the
// tasks' lines in order of rank are the input's in order. Each loop over it reads them again.
//
// Lines end with LF, CRLF or CR, and a byte order mark is dropped. A file may be compressed with gzip,
// zstd, bzip2 or xz, be a zip of one file, or be UTF-16 with a byte order mark; then one task reads all of it.
// For other kinds of record, read [Peer.Split] from [Peer.Files].
//
// There is no error to check, and the loop never ends early. If a file cannot be read, is not text or has
// a line past [MaxLine], the job fails and the task ends as it would in a collective. So call it only on
// the task's own goroutine.
func (p *Peer) Lines() iter.Seq[Line] {
	return func(yield func(Line) bool) {
		for _, r := range p.Split().Ranges {
			if r.Role != "" {
				continue
			}
			more := true
			err := record.Lines(p.Context(), p.Files(), r, MaxLine, func(text []byte, offset int64) bool {
				more = yield(Line{Text: string(text), File: r.File.URL, First: offset == 0, p: p, file: &r.File, offset: offset})
				return more
			})
			if err != nil {
				p.task().Unwind(record.Locate(p.Context(), p.Files(), r.File, err))
			}
			if !more {
				return
			}
		}
	}
}
