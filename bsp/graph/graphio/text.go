package graphio

import (
	"bufio"
	"io"
	"path"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/layout"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/record"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/scan"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// textFile is a file in any of the text formats.
type textFile struct {
	*input
	data      io.ReaderAt
	layout    *layout.Layout
	wrappings []string
}

func openText(in *input, data io.ReaderAt) (*textFile, error) {
	text, err := record.Decode(io.NewSectionReader(data, 0, in.File.Size))
	if err != nil {
		return nil, err
	}
	defer text.Close()
	block, err := record.NewCutter(text, 0, record.Syntax{Limit: layout.MaxRow}, 64<<10).Next(nil)
	if err != nil && err != io.EOF {
		return nil, err
	}
	l, err := layout.Detect(layout.Head{Data: block.Data}, in.opts.request(path.Base(in.File.URL), in.Role == storage.RoleVertices))
	return &textFile{in, data, l, text.Wrappings}, err
}

func (f *textFile) describe() FileReport {
	return FileReport{Format: f.layout.Format, Undirected: f.layout.Undirected}
}

// section reads a run of the file's bytes, in few round trips if it is remote.
func (in *input) section(data io.ReaderAt, from, to int64) io.Reader {
	section := io.NewSectionReader(data, from, to-from)
	if strings.Contains(in.File.URL, "://") {
		return bufio.NewReaderSize(section, int(min(to-from, 8<<20)))
	}
	return section
}

func (f *textFile) stream(from, to int64) (stream, error) {
	l, size := f.layout, f.File.Size
	if len(f.wrappings) > 0 {
		if from > 0 {
			return nil, io.EOF
		}
		text, err := record.Decode(f.section(f.data, 0, size))
		if err != nil {
			return nil, err
		}
		return &textStream{f, record.NewCutter(text, 0, l.Syntax, f.blockSize), text.Close}, nil
	}
	start, err := l.Boundary(f.data, l.Start, size, from)
	if err != nil {
		return nil, err
	}
	end, err := l.Boundary(f.data, l.Start, size, to)
	if err != nil {
		return nil, err
	}
	return &textStream{f, record.NewCutter(f.section(f.data, start, max(start, end)), start, l.Syntax, f.blockSize), func() {}}, nil
}

type textStream struct {
	file    *textFile
	blocks  *record.Cutter
	release func()
}

func (s *textStream) next(w *worker) (func() (scan.Tally, error), error) {
	block, err := s.blocks.Next(w.buffer)
	if err != nil {
		return nil, err
	}
	w.buffer = block.Data
	if w.scanner == nil || w.scanner.Layout != s.file.layout {
		w.scanner = scan.New(s.file.layout, s.file.opts.Weights != IgnoreWeights, &w.batch)
	}
	return func() (scan.Tally, error) { return w.scanner.Scan(block) }, nil
}

func (s *textStream) close() { s.release() }
