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

// vertexRow checks a row's width only if more than the id is read, since a stray separator shifts the later cells.
func (s *Scanner) vertexRow(fields [][]byte) error {
	switch {
	case s.Header == nil && s.req.AllProperties && len(fields) > 1:
		return errNoHeader
	case s.Header != nil && len(s.extras) > 0 && len(fields) > s.Width:
		return s.tooWide(len(fields))
	}
	return s.Row(s.batch, fields)
}

func (s *Scanner) edgeRow(fields [][]byte, line []byte) error {
	fields = s.WithoutRemark(s.respaced(fields, line))
	if s.Tag != 0 && (len(fields[0]) != 1 || fields[0][0] != s.Tag) {
		return fmt.Errorf("the line starts with %s, but an edge starts with %q", record.Quote(fields[0]), s.Tag)
	}
	if s.lacksEnd(fields, line) {
		return fmt.Errorf("the line %s is too short for an edge, which needs a source and a target%s",
			record.Quote(bytes.TrimSpace(line)), s.separatedBy())
	}
	if s.IsOtherHeader(fields, cell(fields, s.Source), cell(fields, s.Target)) {
		return layout.OtherHeader(fields)
	}
	if err := s.checkWidth(fields, line); err != nil {
		return err
	}
	return s.Row(s.batch, fields)
}

// lacksEnd reports whether a line stops before an id. If its separators go on, the id is there but empty.
func (s *Scanner) lacksEnd(fields [][]byte, line []byte) bool {
	lacks := func(column int) bool {
		return len(fields) <= column && column < s.Width && (s.Separator == record.Blanks || bytes.Count(line, []byte{s.Separator}) < column)
	}
	return lacks(s.Source) || lacks(s.Target)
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

// checkWidth refuses a row whose fields may be out of place: an id with a separator in it, a decimal comma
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
		if s.req.WantWeights && s.Weight == layout.None {
			return errors.New("this edge has a weight, but those at the top of the file have none")
		}
		return nil
	case n == 2 && s.Width == 3:
		return nil // the weight is missed if it is wanted
	case s.Header != nil:
		return s.tooWide(n)
	}
	return fmt.Errorf("the row has %d fields, but others have %d; quote any id that holds a %s, pass --columns to ignore the rest, "+
		"or pass --format adjacency for lists of neighbours", len(fields), s.Width, layout.SeparatorName(s.Separator))
}

func (s *Scanner) tooWide(fields int) error {
	return fmt.Errorf("the row has %d fields, but the header has %d; quote any id or number that holds a %s",
		fields, s.Width, layout.SeparatorName(s.Separator))
}
