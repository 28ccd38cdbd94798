package graphio

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math/bits"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/layout"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/scan"
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// textFile is a file in any of the text formats.
type textFile struct {
	*input
	req       layout.Request
	layout    *layout.Layout
	wrappings []string
}

func openText(in *input, start []byte, req layout.Request) (source, error) {
	read := int64(len(start))
	text, err := in.file.Decode(io.MultiReader(bytes.NewReader(start), io.NewSectionReader(in.file, read, in.File.Size-read)))
	if err != nil {
		return nil, err
	}
	defer text.Close()
	req.Name = cmp.Or(text.Name, req.Name)
	if format, err := recognize(text, req); err != nil {
		return nil, err
	} else if format != nil {
		return openDocument(in, format, text.Wrappings, req)
	}
	l, err := detect(text, req)
	if err != nil {
		return nil, err
	}
	// A few bytes must not be able to ask for more memory than the machine has.
	if d, most := l.Declared, 1<<24+256*in.File.Size; d != nil && max(d.Sources, d.Targets) > most {
		return nil, fmt.Errorf("the file declares %d vertices, past the limit of %d for a file of its size", max(d.Sources, d.Targets), most)
	}
	_, err = scan.NewRules(l, req, nil) // A column that is not there is a fault even if no row follows.
	return &textFile{in, req, l, text.Wrappings}, err
}

func (f *textFile) describe() fileReport { return describe(f.layout, f.wrappings) }

func (f *textFile) stream(from, to int64) (stream, error) {
	s := &textStream{file: f, release: func() {}, headings: from == 0 && f.req.AllProperties}
	l, size := f.layout, f.File.Size
	if d := l.Declared; d != nil && d.Numbered {
		// Each piece takes the share of the declared vertices that it has of the bytes.
		s.numbered = []numbered{{0, share(d.Sources, from, size), share(d.Sources, to, size)}}
		if d.Sides[1] != "" {
			s.numbered = append(s.numbered, numbered{1, share(d.Targets, from, size), share(d.Targets, to, size)})
		}
	}
	// An archive has to be read from its start, and so has METIS, whose vertices are its line numbers.
	if len(f.wrappings) > 0 || l.Grammar == layout.Metis {
		if from > 0 {
			return s, nil
		}
		text, err := f.file.Decode(f.file.Section(0, size))
		if err != nil {
			return nil, err
		}
		// The last line of the head may have been given a line end that the file lacks.
		if _, err := io.CopyN(io.Discard, text, l.Start); err != nil && err != io.EOF { //nolint:errorlint // CopyN does not wrap it
			text.Close()
			return nil, err
		}
		s.blocks, s.release = record.NewCutter(text, l.Start, l.Syntax, f.blockSize), text.Close
		return s, nil
	}
	start, err := l.Boundary(f.file, l.Start, size, from)
	if err != nil {
		return nil, err
	}
	end, err := l.Boundary(f.file, l.Start, size, to)
	if err == nil && start < end {
		s.blocks = record.NewCutter(f.file.Section(start, end), start, l.Syntax, f.blockSize)
	}
	return s, err
}

// share gives the first of n declared vertices that belongs to the bytes from offset on: 1 + n*offset/size.
func share(n, offset, size int64) int64 {
	high, low := bits.Mul64(uint64(n), uint64(min(offset, size)))
	quotient, _ := bits.Div64(high, low, uint64(size))
	return 1 + int64(quotient)
}

// numbered is the declared vertices from first up to but not including end.
type numbered struct {
	side       int
	first, end int64
}

// textStream deals out a piece's blocks, and then its declared vertices.
type textStream struct {
	file     *textFile
	blocks   *record.Cutter // nil once they are all out
	lists    int64
	numbered []numbered
	release  func()
	// headings is set until a batch has told the names of the columns, which a file without rows has too.
	headings bool
}

func (s *textStream) next(w *worker) (func() (scan.Tally, error), error) {
	l, lists := s.file.layout, s.lists
	if w.scanner == nil || w.scanner.Layout != l {
		var err error
		if w.scanner, err = scan.New(l, s.file.req, &w.batch, w.flush); err != nil {
			return nil, err
		}
	}
	if s.headings {
		s.headings = false
		return func() (scan.Tally, error) { return w.scanner.Finish(&w.batch), nil }, nil
	}
	if s.blocks == nil {
		return s.nextVertices(w)
	}
	block, err := s.blocks.Next(w.buffer)
	if err == io.EOF { //nolint:errorlint // a wrapped EOF is a broken connection
		s.blocks = nil
		return s.nextVertices(w)
	} else if err != nil {
		return nil, err
	}
	w.buffer = block.Data
	if l.Grammar == layout.Metis {
		s.lists += scan.MetisLists(block.Data)
	}
	return func() (scan.Tally, error) { return w.scanner.Scan(block, lists) }, nil
}

func (s *textStream) nextVertices(w *worker) (func() (scan.Tally, error), error) {
	if len(s.numbered) == 0 {
		return nil, io.EOF
	}
	run := s.numbered[0]
	run.end = min(run.end, run.first+16<<10)
	if s.numbered[0].first = run.end; run.end == s.numbered[0].end {
		s.numbered = s.numbered[1:]
	}
	return func() (scan.Tally, error) {
		w.batch.Numbered(run.side, run.first, run.end)
		return w.scanner.Finish(&w.batch), nil
	}, nil
}

func (s *textStream) close() { s.release() }
