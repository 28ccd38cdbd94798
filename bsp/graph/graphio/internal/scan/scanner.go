// Package scan turns blocks of records into batches of edges.
//
// The general code defines what a record means: rows.go and lists.go cut it into cells, and [Rules], which the
// readers of other formats use too, makes an edge or a vertex of them.
//
// The loops in fast.go take the
// common rows, and stop at the first row about which they have any doubt.
package scan

import (
	"bytes"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/layout"
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// Tally counts what was met in some records of a file. Tallies add up field by field.
type Tally struct {
	// Edges counts the edges as the file lists them.
	Edges int64
	// Skipped counts the comments and repeated headers among the rows.
	Skipped int64
	// Filtered counts the rows that the condition dropped, and Missing those that lacked an id.
	Filtered, Missing int64
	// Suspects counts the ids that are usual words for null, though the user named others.
	Suspects int64
	// Lists, Loops and Balance serve to check a METIS file. Balance is 0 if every edge is listed at both ends.
	Lists, Loops int64
	Balance      uint64
}

// Add adds other to t.
func (t *Tally) Add(other Tally) {
	t.Edges += other.Edges
	t.Skipped += other.Skipped
	t.Filtered += other.Filtered
	t.Missing += other.Missing
	t.Suspects += other.Suspects
	t.Lists += other.Lists
	t.Loops += other.Loops
	t.Balance += other.Balance
}

// Scanner reads the blocks of one file on one goroutine.
type Scanner struct {
	*Rules
	batch    *Builder
	splitter *record.Splitter
	fast     fastPath
	lists    int64 // the METIS lines so far, counted from the start of the file
}

// New returns a scanner that adds to batch.
func New(l *layout.Layout, req layout.Request, batch *Builder) (*Scanner, error) {
	rules, err := NewRules(l, req, nil)
	if err != nil {
		return nil, err
	}
	rules.lasting = true
	return &Scanner{Rules: rules, batch: batch, splitter: record.NewSplitter(l.Syntax), fast: newFastPath(rules)}, nil
}

// Scan adds the records of a block to the batch, which must be empty. For METIS, lists is the sum of
// [MetisLists] over the blocks before it. The error is a [*record.Error].
func (s *Scanner) Scan(block record.Block, lists int64) (Tally, error) {
	s.tally, s.clean, s.lists = Tally{}, false, lists
	data, checked := block.Data, false
	for at := 0; at < len(data); {
		if !checked && (s.batch.Names != nil || s.properties != nil) {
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
	return s.Finish(s.batch), nil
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
