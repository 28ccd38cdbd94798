package graphio

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/document"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/layout"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/scan"
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// documentFile is a file that holds a whole graph. Only the range that starts at 0 reads or describes it.
type documentFile struct {
	report fileReport
	rows   *documentStream
}

// recognize looks at the start of a text without using it up.
func recognize(text *record.Text, req layout.Request) (*document.Format, error) {
	start, err := text.Peek(text.Size())
	if err != nil && err != io.EOF { //nolint:errorlint // a wrapped EOF is a broken connection
		return nil, err
	}
	return document.Recognize(req.Format, start, req.Name), record.Binary(start)
}

func openDocument(in *input, format *document.Format, wrappings []string, req layout.Request) (source, error) {
	if in.Offset > 0 {
		return &documentFile{}, nil
	}
	if req.Skip > 0 {
		return nil, fmt.Errorf("--skip does not apply to %s", format.Name)
	}
	data, err := readDocument(in, wrappings)
	if err != nil {
		return nil, err
	}
	d, err := format.Parse(data)
	if err != nil {
		return nil, err
	}
	s, err := newDocumentStream(d, req)
	if err != nil {
		return nil, err
	}
	f := &documentFile{describe(s.rules.Layout, nil), s}
	if f.report.Format, f.report.Header = format.Name, ""; len(wrappings) > 0 {
		f.report.Format += " (" + strings.Join(wrappings, ", ") + ")"
	}
	return f, nil
}

// readDocument measures a text before it keeps any, so that a small archive of a huge one takes no memory.
func readDocument(in *input, wrappings []string) ([]byte, error) {
	size := in.File.Size
	if len(wrappings) > 0 {
		text, err := in.file.Decode(in.file.Section(0, in.File.Size))
		if err != nil {
			return nil, err
		}
		size, err = io.Copy(io.Discard, io.LimitReader(text, document.MaxSize+1))
		if text.Close(); err != nil {
			return nil, err
		}
	}
	if size > document.MaxSize {
		return nil, fmt.Errorf("the document is larger than the limit of %d GiB; export its edges as CSV or Parquet", document.MaxSize>>30)
	}
	text, err := in.file.Decode(in.file.Section(0, in.File.Size))
	if err != nil {
		return nil, err
	}
	defer text.Close()
	data := make([]byte, size)
	if _, err := io.ReadFull(text, data); err != nil {
		return nil, fmt.Errorf("%w", err) // wrapped, so that it does not pass for the end of the rows
	}
	return data, nil
}

func (f *documentFile) describe() fileReport { return f.report }

// stream gives the rows away, so that their memory is freed with the stream.
func (f *documentFile) stream(from, _ int64) (stream, error) {
	if from > 0 {
		return &documentStream{table: &document.Table{}}, nil
	}
	s := f.rows
	f.rows = nil
	return s, nil
}

// documentStream deals out the rows of one table of a document and then, if those are edges, its nodes.
type documentStream struct {
	table *document.Table
	done  int
	nodes [][]byte
	rules *scan.Rules
	cells [][]byte
}

func newDocumentStream(d *document.Document, req layout.Request) (_ *documentStream, err error) {
	s := &documentStream{table: &d.Edges}
	if req.Vertices {
		s.table = &d.Nodes
	} else if req.Columns == nil {
		req.Columns = d.Edges.Names[:2]
	}
	// The file says what its ids are, so none is taken for damaged.
	l := &layout.Layout{Undirected: d.Undirected, AsWritten: true, Empty: d.Edges.Len()+d.Nodes.Len() == 0}
	l.Notation.Mark, l.Notation.Stated = cmp.Or(req.Decimal, '.'), req.Decimal != 0
	// Only its name makes an attribute the weight: the keys of parallel edges are numbers too.
	kinds := slices.Repeat([]layout.Kind{layout.Words}, len(s.table.Names))
	picking := req
	if s.table.Len() == 0 {
		picking.NeedWeights = false
	}
	if l.Columns, err = layout.Pick(layout.Table{Names: s.table.Names, Kinds: kinds, Values: s.firstValues}, picking); err != nil {
		return nil, err
	}
	if req.Vertices {
		l.Grammar = layout.VertexRows
	} else {
		// Each edge's direction follows its attributes, as if in Gephi's Type column.
		l.Direction = l.Width + len(l.Folders)
		if l.Source+l.Target == 1 { // The edges are among the nodes, unless the user chose attributes for their ends.
			// Of two kinds, a node has that of the end at which it stands.
			s.nodes = d.IDs(req.Kinds[0] != req.Kinds[1])
			if req.Kinds[0] != req.Kinds[1] {
				if err := refuseBothEnds(s.table); err != nil {
					return nil, err
				}
			}
		}
	}
	s.cells = make([][]byte, l.Width+len(l.Folders)+1)
	s.rules, err = scan.NewRules(l, req, s.table.Types)
	return s, err
}

// refuseBothEnds keeps two kinds from splitting a node. An undirected edge is stored either way round.
func refuseBothEnds(edges *document.Table) error {
	ends, cells := map[string]int{}, make([][]byte, len(edges.Names))
	for i := range edges.Len() {
		edges.Row(i, cells)
		for end, id := range cells[:2] {
			if before, seen := ends[string(id)]; seen && before != end {
				return fmt.Errorf("the node %s is at both ends of edges, so two kinds would split it; leave out --kinds, "+
					"since a document's ids name one node each", record.Quote(id))
			} else if !seen {
				ends[string(id)] = end
			}
		}
	}
	return nil
}

// firstValues gives the start of a column, for the rows that a message shows.
func (s *documentStream) firstValues(column int) []string {
	values, cells := make([]string, min(s.table.Len(), layout.SampleRows)), make([][]byte, len(s.table.Names))
	for i := range values {
		s.table.Row(i, cells)
		values[i] = string(cells[column])
	}
	return values
}

var edgeTypes = map[bool][]byte{false: []byte("directed"), true: []byte("undirected")}

func (s *documentStream) next(w *worker) (func() (scan.Tally, error), error) {
	const batchRows = 8 << 10
	switch {
	case s.done < s.table.Len():
		for end := min(s.done+batchRows, s.table.Len()); s.done < end; s.done++ {
			s.table.Row(s.done, s.cells)
			s.cells[len(s.cells)-1] = edgeTypes[s.table.Undirected(s.done)]
			if err := s.rules.Row(&w.batch, s.cells); err != nil {
				return nil, &record.Error{Line: int64(s.table.Line(s.done)), Cause: err}
			}
		}
	case len(s.nodes) > 0:
		n := min(len(s.nodes), batchRows)
		for _, id := range s.nodes[:n] {
			if err := scan.CheckID(id); err != nil {
				return nil, err
			}
			if !s.rules.IsNullWord(id) {
				w.batch.Vertex(w.batch.Keep(id))
			}
		}
		s.nodes = s.nodes[n:]
	default:
		return nil, io.EOF
	}
	tally := s.rules.Finish(&w.batch)
	return func() (scan.Tally, error) { return tally, nil }, nil
}

func (s *documentStream) close() {}
