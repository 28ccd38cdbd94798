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
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/record"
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
	weights  bool // whether the batch gets weights
	plan     plan
	tally    Tally
	clean    bool // whether the block is known to be all text
}

// New returns a scanner that adds to batch.
func New(l *layout.Layout, weights bool, batch *Builder) *Scanner {
	return &Scanner{Layout: l, batch: batch, splitter: record.NewSplitter(l.Syntax), weights: weights, plan: newPlan(l)}
}

// Scan adds the records of a block to the batch, which must be empty.
func (s *Scanner) Scan(block record.Block) (Tally, error) {
	s.tally, s.clean = Tally{}, false
	data, checked := block.Data, false
	for at := 0; at < len(data); {
		if at = s.fast(data, at); at == len(data) {
			break
		}
		if !checked && s.batch.Names != nil {
			s.clean, checked = isText(data), true
			continue
		}
		fields, next, err := s.splitter.Split(data, at)
		if err == nil {
			err = s.record(fields, data[at] == '"')
		}
		if err != nil {
			return s.tally, &record.Error{Offset: block.Offset + int64(at), Cause: err}
		}
		at = next
	}
	s.finish()
	return s.tally, nil
}

func (s *Scanner) record(fields [][]byte, quoted bool) error {
	switch {
	case len(fields) == 0:
		return nil
	case !quoted && s.IsComment(fields):
		s.tally.Skipped++
		return nil
	}
	return s.row(fields)
}

func (s *Scanner) finish() {
	b := s.batch
	if s.weights && s.Weight == layout.None {
		for range b.Src {
			b.Weights = append(b.Weights, 1)
		}
	}
	if d := s.Declared; d != nil && d.Sides[0] != "" {
		b.prefix(d.Sides[0], d.Sides[1], "")
	}
}

func isText(data []byte) bool { return utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 }

// CheckID says what is wrong with an id, if anything is.
func CheckID(id []byte) error {
	switch {
	case len(id) == 0:
		return errors.New("an id is empty")
	case !isText(id):
		return fmt.Errorf("the id %s is not UTF-8 text; save the file as UTF-8", record.Quote(id))
	}
	return nil
}

func (s *Scanner) checkID(id []byte) error {
	if s.clean && len(id) > 0 {
		return nil
	}
	return CheckID(id)
}

func (s *Scanner) addWeight(text []byte) error {
	weight, err := s.Notation.Weight(text)
	if err != nil {
		return fmt.Errorf("the weight %s %w", record.Quote(text), err)
	}
	s.batch.Weights = append(s.batch.Weights, weight)
	return nil
}
