// Package scan turns blocks of records into batches of edges.
//
// The general code defines what a record means: rows.go and lists.go cut it into cells, and [Rules], which the
// readers of other formats use too, makes an edge or a vertex of them.
//
// The loops in fast.go and fast_lists.go take the common rows, and stop at the first row about which they have any doubt.
package scan

import (
	"bytes"
	"math"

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

	// flush hands on the batch in the middle of a block, and empties it.
	flush func(Tally) error
	// most is how many fields of a record are cut at first. If the line has more, they start at data[next:].
	most int
	data []byte
	next int
	more bool
}

// New returns a scanner that adds to batch. Long lists of neighbours fill many, and flush takes all but the last.
func New(l *layout.Layout, req layout.Request, batch *Builder, flush func(Tally) error) (*Scanner, error) {
	rules, err := NewRules(l, req, nil)
	if err != nil {
		return nil, err
	}
	rules.lasting = true
	s := &Scanner{Rules: rules, batch: batch, splitter: record.NewSplitter(l.Syntax), fast: newFastPath(rules), flush: flush, most: math.MaxInt}
	if l.Grammar == layout.Adjacency || l.Grammar == layout.Metis {
		s.most = l.Lists.Skip + runFields
	}
	return s, nil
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
		if err := s.record(data, at); err != nil {
			return s.tally, &record.Error{Offset: block.Offset + int64(at), Cause: err}
		}
		if at = s.next; s.more { // The rest is a comment.
			at = record.NextLine(data, at)
		}
	}
	return s.Finish(s.batch), nil
}

func (s *Scanner) record(data []byte, at int) error {
	if s.fast.list.name != nil {
		return s.restOfList(data, at)
	}
	at = record.PastMark(data, at)
	fields, next, more, err := s.splitter.SplitSome(data, at, s.most)
	s.data, s.next, s.more = data, next, more
	line := data[at:next]
	switch {
	case err != nil && bytes.HasPrefix(line, []byte("# ")):
		s.tally.Skipped++
		return nil
	case err != nil:
		return err
	case s.Grammar == layout.Metis:
		if isMetisComment(line) {
			return nil
		}
		return s.metisLine(fields)
	case len(fields) == 0:
		return nil
	case s.IsComment(fields) && bytes.TrimLeft(line, " \t")[0] != '"' || s.isHeader(fields):
		s.tally.Skipped++
		return nil
	case s.Grammar == layout.VertexRows:
		return s.vertexRow(fields)
	case s.Grammar == layout.Adjacency:
		return s.adjacencyLine(fields)
	}
	return s.edgeRow(fields, line)
}
