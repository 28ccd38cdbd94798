package scan

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/layout"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/number"
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// isHeader reports whether a row repeats the header, as happens where files were joined.
func (s *Scanner) isHeader(fields [][]byte) bool {
	// A header that looks like an edge cannot be told from one.
	return s.Source < len(s.Header) && (s.Header[0] == "" || !isInt([]byte(s.Header[s.Source]))) &&
		slices.EqualFunc(fields, s.Header, func(cell []byte, name string) bool { return string(cell) == name })
}

func (s *Scanner) vertexRow(fields [][]byte) error {
	id := cell(fields, s.Source)
	if err := s.checkID(id); err != nil {
		return err
	}
	s.batch.Vertex(id)
	return nil
}

func cell(fields [][]byte, column int) []byte {
	if column >= len(fields) {
		return nil
	}
	return fields[column]
}

func (s *Scanner) edgeRow(fields [][]byte, line []byte) error {
	fields = s.WithoutRemark(s.respaced(fields, line))
	if s.Tag != 0 && (len(fields[0]) != 1 || fields[0][0] != s.Tag) {
		return fmt.Errorf("the line starts with %s, but an edge starts with %q", record.Quote(fields[0]), s.Tag)
	}
	if len(fields) <= max(s.Source, s.Target) {
		return fmt.Errorf("the line %s is too short for an edge, which needs a source and a target%s",
			record.Quote(bytes.TrimSpace(line)), s.separatedBy())
	}
	from, to := fields[s.Source], fields[s.Target]
	if s.IsOtherHeader(fields, from, to) {
		return layout.OtherHeader(fields)
	}
	if err := s.checkWidth(fields, line); err != nil {
		return err
	}
	if err := s.checkEnd(from, 0); err != nil {
		return err
	}
	if err := s.checkEnd(to, 1); err != nil {
		return err
	}
	weight, err := s.rowWeight(fields)
	if err != nil {
		return err
	}
	s.tally.Edges++
	s.add(from, to, weight)
	if s.Direction == layout.None {
		return nil
	}
	switch undirected, ok := layout.Direction(cell(fields, s.Direction)); {
	case undirected && !s.Undirected && !s.forcedUndirected && !bytes.Equal(from, to):
		s.add(to, from, weight)
	case ok && !undirected && s.Undirected && !s.forcedUndirected:
		return errors.New("a directed edge follows a long run of undirected ones; move it to the top, or pass --undirected")
	}
	return nil
}

func (s *Scanner) add(from, to []byte, weight float64) {
	s.batch.Edge(from, to)
	if s.Weight != layout.None {
		s.batch.Weights = append(s.batch.Weights, weight)
	}
}

func (s *Scanner) separatedBy() string {
	if s.Separator == record.Blanks {
		return ""
	}
	return " with a " + layout.SeparatorName(s.Separator) + " between them"
}

// respaced cuts a row again at all blanks, if a list with tabs has a line that was typed with spaces.
func (s *Scanner) respaced(fields [][]byte, line []byte) [][]byte {
	if s.Table || s.Separator != '\t' || !s.Numeric && len(fields) > 1 || bytes.IndexByte(line, ' ') < 0 {
		return fields
	}
	words := bytes.Fields(line)
	if remark := slices.IndexFunc(words, func(word []byte) bool { return word[0] == '#' }); remark >= 2 {
		words = words[:remark]
	}
	if len(words) == s.Width && (!s.Numeric || isInt(cell(words, s.Source)) && isInt(cell(words, s.Target))) {
		return words
	}
	return fields
}

func isInt(text []byte) bool {
	_, ok := number.Int(text)
	return ok
}

// checkWidth refuses a row whose fields may have slipped: an id with a separator in it, a decimal comma
// among commas, or a list of neighbours.
func (s *Scanner) checkWidth(fields [][]byte, line []byte) error {
	switch n := len(fields); {
	case n == s.Width || s.Ragged:
		return nil
	case s.Declared != nil && s.Declared.Numbered:
		return fmt.Errorf("the row has %d fields, but the top of the file calls for %d", n, s.Width)
	case n < s.Width && s.Separator != record.Blanks && (s.Table || s.Header != nil || bytes.Count(line, []byte("\t")) >= s.Width-1):
		return nil // its last cells are empty
	case s.Header == nil && n == 3 && s.Width == 2 && number.Is(fields[2]) && (s.Numeric || !isInt(fields[1])):
		if s.weights && s.Weight == layout.None {
			return errors.New("this edge has a weight, but those at the top of the file have none")
		}
		return nil
	case n == 2 && s.Width == 3:
		return nil // the weight is missed if it is wanted
	case s.Header != nil:
		return fmt.Errorf("the row has %d fields, but the header has %d; quote any id or number that holds a %s",
			n, s.Width, layout.SeparatorName(s.Separator))
	}
	return fmt.Errorf("the row has %d fields, but others have %d; quote any id that holds a %s, pass --columns to ignore the rest, "+
		"or pass --format adjacency for lists of neighbours", len(fields), s.Width, layout.SeparatorName(s.Separator))
}

// checkEnd checks the id at one end of an edge: 0 for the source, 1 for the target.
func (s *Scanner) checkEnd(id []byte, end int) error {
	d := s.Declared
	if d == nil || !d.Numbered && d.Sides[0] == "" {
		return s.checkID(id)
	}
	_, err := s.vertexNumber(id, [2]int64{d.Sources, d.Targets}[end])
	return err
}

func (s *Scanner) vertexNumber(id []byte, most int64) (int64, error) {
	n, ok := number.Int(id)
	switch {
	case !ok:
		return 0, fmt.Errorf("%s is not a vertex number", record.Quote(id))
	case s.Declared.Numbered && (n < 1 || n > most):
		return 0, fmt.Errorf("vertex %d is outside the range 1 to %d that the file declares", n, most)
	}
	return n, nil
}

func (s *Scanner) rowWeight(fields [][]byte) (float64, error) {
	if s.Weight == layout.None {
		return 0, nil
	}
	text := cell(fields, s.Weight)
	if s.Attributes {
		text = layout.AttributeWeight(text)
	}
	return s.weight(text)
}

func (s *Scanner) weight(text []byte) (float64, error) {
	if len(text) == 0 {
		return 0, errors.New("the edge has no weight")
	}
	weight, err := s.Notation.Weight(text)
	if err != nil {
		return 0, fmt.Errorf("the weight %s %w", record.Quote(text), err)
	}
	return weight, nil
}
