package layout

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/number"
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// SampleRows is how many rows decide a file's layout.
const SampleRows = 200

// fewestRows is how many will do if they are long.
const fewestRows = 20

// row is a record of the head that is neither empty nor a comment.
type row struct {
	fields     [][]byte // nil if its quoting is malformed
	start, end int
	// afterGap is set if an empty row comes before it.
	afterGap bool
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
		fields, next, err := splitter.Split(d.Data, at)
		line := bytes.TrimSpace(d.Data[at:record.NextLine(d.Data, at)])
		if err != nil || len(s.rows) == 0 && len(line) > 1 && line[0] == '#' && line[1] == ' ' {
			fields, next = [][]byte{line}, record.NextLine(d.Data, at) // the quotes in a comment mean nothing
		}
		switch {
		case len(fields) == 0:
			gap = true
		case !bytes.HasPrefix(line, []byte(`"`)) && s.IsComment(fields):
			if len(s.rows) == 0 {
				s.remark = bytes.TrimLeft(line, "#% ")
			}
		case err != nil:
			s.rows, gap = append(s.rows, row{nil, at, next, gap}), false
		default:
			// One field past the limit shows that a row is too wide, and a list needs no more to be judged by.
			if fields = fields[:min(len(fields), MaxColumns+1)]; separator == record.Blanks {
				fields = s.WithoutRemark(fields)
			}
			s.rows, gap = append(s.rows, row{slices.Clone(fields), at, next, gap}), false
		}
		at = next
	}
	return s
}

// enough reports whether the head holds the rows to decide by, or can hold no more.
func (d *detector) enough(r rows) bool {
	return d.Whole || len(r) >= fewestRows || d.Last && len(r) > 0
}

func (r row) cell(column int) []byte {
	if column < 0 || column >= len(r.fields) {
		return nil
	}
	return r.fields[column]
}

func (r rows) column(column int) []string {
	cells := make([]string, len(r))
	for i, one := range r {
		cells[i] = string(one.cell(column))
	}
	return cells
}

// filled gives the cells that are not empty.
func (r row) filled() [][]byte {
	return slices.DeleteFunc(slices.Clone(r.fields), func(cell []byte) bool { return len(cell) == 0 })
}

func (r row) names() []string {
	names := make([]string, len(r.fields))
	for i, cell := range r.fields {
		names[i] = string(cell)
	}
	return names
}

// isPair reports whether the row has cells enough for an edge.
func (r row) isPair() bool { return len(r.filled()) >= 2 }

// isIntPair reports whether the row starts with two integers.
func (r row) isIntPair() bool {
	cells := r.filled()
	return len(cells) >= 2 && isInt(cells[0]) && isInt(cells[1])
}

// isText reports whether the row has no number or date.
func (r row) isText() bool { return r.fields != nil && !slices.ContainsFunc(r.fields, isFigure) }

func (r row) equal(other row) bool { return slices.EqualFunc(r.fields, other.fields, bytes.Equal) }

var (
	integer = regexp.MustCompile(`^[-+]?\d+$`)
	date    = regexp.MustCompile(`^(\d{4}[-/.]\d\d?[-/.]\d|\d\d?[-/.]\d\d?[-/.]\d{4})`)
)

func isInt(cell []byte) bool    { return integer.Match(cell) }
func isFigure(cell []byte) bool { return number.Is(cell) || date.Match(cell) }

// late is the second half of the rows, which titles and a header do not reach.
func (r rows) late() rows { return r[len(r)/2:] }

// share gives the part of the rows that pass a test. It is 0 if there are none.
func (r rows) share(test func(row) bool) float64 {
	passed := 0
	for _, one := range r {
		if test(one) {
			passed++
		}
	}
	return float64(passed) / float64(max(len(r), 1))
}

func (r rows) all(test func(row) bool) bool { return r.share(test) == 1 }

// figures reports whether a column holds numbers or dates, allowing for gaps and a few faulty rows.
func (r rows) figures(column int) bool {
	filled := r.share(func(r row) bool { return len(r.cell(column)) > 0 })
	return filled > 0 && r.share(func(r row) bool { return isFigure(r.cell(column)) }) >= 0.9*filled
}

// width is the most common number of fields, and of those the first met.
func (r rows) width() int {
	votes, best := map[int]int{}, 0
	for _, one := range r {
		if n := len(one.fields); n > 0 {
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
	return width >= 2 && r.all(func(r row) bool { return len(r.fields) == width })
}
