// Package scan turns blocks of records into batches of edges.
//
// The general code in rows.go and lists.go defines what a record means. The loops in fast.go take the
// common rows, and stop at the first row about which they have any doubt.
package scan

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/layout"
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// Tally counts what was met in some records of a file. Tallies add up field by field.
type Tally struct {
	// Edges counts the edges as the file lists them.
	Edges int64
	// Skipped counts the comments and repeated headers among the rows.
	Skipped int64
	// Lists, Loops and Balance serve to check a METIS file. Balance is 0 if every edge is listed at both ends.
	Lists, Loops int64
	Balance      uint64
}

// Add adds other to t.
func (t *Tally) Add(other Tally) {
	t.Edges += other.Edges
	t.Skipped += other.Skipped
	t.Lists += other.Lists
	t.Loops += other.Loops
	t.Balance += other.Balance
}

// Scanner reads the blocks of one file on one goroutine.
type Scanner struct {
	*layout.Layout
	batch    *Builder
	splitter *record.Splitter
	fast     fastPath

	weights          bool // whether the batch gets weights
	forcedUndirected bool

	// Of the block being scanned:
	tally Tally
	clean bool  // whether it is known to be all text
	lists int64 // the METIS lines so far, counted from the start of the file
}

// New returns a scanner that adds to batch.
func New(l *layout.Layout, req layout.Request, batch *Builder) *Scanner {
	return &Scanner{
		Layout: l, batch: batch, splitter: record.NewSplitter(l.Syntax), fast: newFastPath(l),
		weights: req.WantWeights, forcedUndirected: req.Undirected,
	}
}

// Scan adds the records of a block to the batch, which must be empty. For METIS, lists is the sum of
// [MetisLists] over the blocks before it. The error is a [*record.Error].
func (s *Scanner) Scan(block record.Block, lists int64) (Tally, error) {
	s.tally, s.clean, s.lists = Tally{}, false, lists
	data, checked := block.Data, false
	for at := 0; at < len(data); {
		if !checked && s.batch.Names != nil {
			s.clean, checked = record.IsText(data), true
		}
		if at = s.plainRows(data, at); at == len(data) {
			break
		}
		next, err := s.record(data, at)
		if err != nil {
			return s.tally, &record.Error{Offset: block.Offset + int64(at), Cause: err}
		}
		at = next
	}
	s.finish()
	return s.tally, nil
}

func (s *Scanner) record(data []byte, at int) (next int, err error) {
	at = record.PastMark(data, at)
	fields, next, err := s.splitter.Split(data, at)
	line := data[at:next]
	switch {
	case err != nil && bytes.HasPrefix(line, []byte("# ")):
		s.tally.Skipped++
		return next, nil
	case err != nil:
		return next, err
	case s.Grammar == layout.Metis:
		if isMetisComment(line) {
			return next, nil
		}
		return next, s.metisLine(fields)
	case len(fields) == 0:
		return next, nil
	case s.IsComment(fields) && bytes.TrimLeft(line, " \t")[0] != '"' || s.isHeader(fields):
		s.tally.Skipped++
		return next, nil
	case s.Grammar == layout.VertexRows:
		return next, s.vertexRow(fields)
	case s.Grammar == layout.Adjacency:
		return next, s.adjacencyLine(fields)
	}
	return next, s.edgeRow(fields, line)
}

func (s *Scanner) finish() {
	b := s.batch
	if s.weights && s.Weight == layout.None {
		b.WeighOne()
	}
	if d := s.Declared; d != nil && d.Sides[0] != "" {
		b.prefix(d.Sides[0], d.Sides[1], "")
	}
}

// CheckID says what is wrong with an id, if anything is.
func CheckID(id []byte) error {
	switch {
	case len(id) == 0:
		return errors.New("an id is empty")
	case bytes.IndexByte(id, 0) >= 0:
		return fmt.Errorf("the id %s holds a NUL byte", record.Quote(id))
	case !utf8.Valid(id):
		return fmt.Errorf("the id %s is not UTF-8; save the file in that encoding", record.Quote(id))
	}
	return nil
}

func (s *Scanner) checkID(id []byte) error {
	if !isInt(id) {
		if damage := s.Damage(id); damage != "" {
			return fmt.Errorf("the id %s %s; correct it, or pass --format edges to take ids as they are", record.Quote(id), damage)
		}
	}
	if s.clean && len(id) > 0 {
		return nil
	}
	return CheckID(id)
}
