package layout

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// SampleRows is how many rows decide a file's layout.
const SampleRows = 200

// fewestRows is how many will do if they are long.
const fewestRows = 20

// row is a record of the head that is neither empty nor a comment.
type row struct {
	// text has the fields as written, and is nil if their quoting is malformed. In cells, which are for judging,
	// a missing value is "" and a whole float an integer.
	text, cells []string
	start, end  int
	// afterGap is set if an empty row comes before it.
	afterGap bool
	// cut is set if the separator is in it, if only before an empty cell, or if its quoting is malformed.
	cut bool
	// named is set if it starts with a number in quotes, as R writes the name of a row and no other number.
	named bool
}

type rows []row

// sample is the head as one separator would cut it.
type sample struct {
	*Layout
	rows rows
	// remark is the last comment before the first row, without its mark.
	remark []byte
}

func (d *detector) sample(separator byte) sample {
	table := d.table || separator != record.Blanks && separator != '\t'
	s := sample{Layout: &Layout{
		Syntax:  record.Syntax{Separator: separator, Quotes: !d.req.LiteralQuotes, Backslash: d.req.BackslashQuotes, Limit: MaxRow},
		Columns: Columns{Target: None, Weight: None, Direction: None, Width: 2},
		Table:   table, HashIDs: table && separator != record.Blanks, Comments: "#%", AsWritten: d.req.AsWritten,
	}}
	if d.req.Vertices {
		s.Width = 1
	}
	splitter := record.NewSplitter(s.Syntax)
	for at, gap := d.at, false; at < len(d.Data) && len(s.rows) < SampleRows; {
		at = record.PastMark(d.Data, at)
		fields, next, more, err := splitter.SplitSome(d.Data, at, 32*MaxColumns)
		if more {
			next = record.NextLine(d.Data, next)
		}
		line := bytes.TrimSpace(d.Data[at:record.NextLine(d.Data, at)])
		if err != nil || len(s.rows) == 0 && bytes.HasPrefix(line, []byte("# ")) {
			fields, next = [][]byte{line}, record.NextLine(d.Data, at) // the quotes in a comment mean nothing
		}
		switch {
		case len(fields) == 0:
			gap = true
		case !bytes.HasPrefix(line, []byte(`"`)) && s.IsComment(fields):
			if len(s.rows) == 0 {
				s.remark = bytes.TrimLeft(line, "#% ")
			}
		default:
			// One field past the limit shows that a row is too wide, and a list needs no more to be judged by.
			if fields = fields[:min(len(fields), MaxColumns+1)]; err != nil {
				fields = nil
			} else if separator == record.Blanks {
				fields = s.WithoutRemark(fields)
			}
			r := d.row(fields)
			r.start, r.end, r.afterGap = at, next, gap
			r.cut = len(fields) != 1 || separator != record.Blanks && bytes.HasSuffix(bytes.TrimRight(d.Data[at:next], " \r\n"), []byte{separator})
			r.named = len(fields) > 2 && isInt(r.text[0]) && line[0] == '"' && (!isInt(r.text[1]) || !bytes.Contains(line[1:], []byte(`"`+r.text[1]+`"`)))
			s.rows, gap = append(s.rows, r), false
		}
		at = next
	}
	return s
}

func (d *detector) row(fields [][]byte) (r row) {
	for _, field := range fields {
		text := string(field)
		cell := text
		if LooksNull(text) || slices.Contains(d.req.Missing, text) {
			cell = ""
		} else if n, err := strconv.ParseFloat(text, 64); err == nil && strings.Contains(text, ".") && n == float64(int64(n)) {
			cell = strconv.FormatInt(int64(n), 10)
		}
		r.text, r.cells = append(r.text, text), append(r.cells, cell)
	}
	return r
}

// enough reports whether the head holds the rows to decide by, or can hold no more.
func (d *detector) enough(r rows) bool {
	return d.Whole || len(r) >= fewestRows || d.Last && len(r) > 0
}

func (r row) cell(column int) string  { return at(r.cells, column) }
func (r row) field(column int) string { return at(r.text, column) }

func (r rows) column(column int) []string {
	cells := make([]string, len(r))
	for i, one := range r {
		cells[i] = one.cell(column)
	}
	return cells
}

// isPair reports whether the row has fields enough for an edge.
func (r row) isPair() bool { return len(filled(r.text)) >= 2 }

// isIntPair reports whether the row starts with two integers.
func (r row) isIntPair() bool {
	cells := filled(r.cells)
	return isInt(at(cells, 0)) && isInt(at(cells, 1))
}

// isText reports whether the row has words, and no number or date.
func (r row) isText() bool {
	return len(filled(r.cells)) > 0 && !slices.ContainsFunc(r.cells, isFigure)
}

// late is the second half of the rows, which titles and a header do not reach.
func (r rows) late() rows { return r[len(r)/2:] }

// hasIntegerIDs reports whether most rows start with two integers, below any titles and header.
func (r rows) hasIntegerIDs() bool { return r.late().most(row.isIntPair) }

func (r rows) all(test func(row) bool) bool  { return share(r, test) == 1 }
func (r rows) most(test func(row) bool) bool { return share(r, test) > 0.5 }
func (r rows) any(test func(row) bool) bool  { return slices.ContainsFunc(r, test) }

// figures reports whether a column holds numbers or dates, allowing for a few faulty rows.
func (r rows) figures(column int) bool { return share(filled(r.column(column)), isFigure) >= 0.9 }

// width is the most common number of fields, and of those the first met.
func (r rows) width() int {
	votes, best := map[int]int{}, 0
	for _, one := range r {
		if n := len(one.text); n > 0 {
			if votes[n]++; votes[n] > votes[best] {
				best = n
			}
		}
	}
	return best
}

// even reports whether all rows have one width, of two fields or more.
func (r rows) even() bool {
	width := r.width()
	return width >= 2 && r.all(func(r row) bool { return len(r.text) == width })
}
