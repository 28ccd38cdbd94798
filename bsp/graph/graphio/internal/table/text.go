package table

import (
	"encoding/json"
	"io"
	"math"
	"strconv"
	"strings"
	"sync"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/number"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// TextWriter writes TSV, CSV or JSON Lines.
type TextWriter struct {
	w       io.Writer
	format  string
	header  bool // whether the names are yet to be written
	workers int
	// Guarded counts the CSV cells that were kept from being formulas.
	Guarded int64
}

// NewText returns a writer for "tsv", "csv" or "jsonl".
func NewText(w io.Writer, format string, header bool, workers int) *TextWriter {
	return &TextWriter{w: w, format: format, header: header && format != "jsonl", workers: workers}
}

// Close has nothing to do, since Write keeps nothing back.
func (t *TextWriter) Close() error { return nil }

// pageSize is how many rows a goroutine formats at a time, or how many numbers of their vectors.
const pageSize = 16 << 10

// Write formats pages side by side. A token goes round the workers, so that they write in order.
func (t *TextWriter) Write(columns []Column) (err error) {
	if t.header {
		t.header = false
		names := make([]Column, len(columns))
		for i, c := range columns {
			names[i].Texts = []string{c.Name}
		}
		if err := t.Write(names); err != nil {
			return err
		}
	}
	rows, pageRows := columns[0].Len(), pageSize
	for _, c := range columns {
		pageRows = min(pageRows, max(1, pageSize/max(1, c.Width)))
	}
	turns := make([]chan struct{}, min(t.workers, rows/pageRows+1))
	for i := range turns {
		turns[i] = make(chan struct{}, 1)
	}
	turns[0] <- struct{}{}
	var group sync.WaitGroup
	for i, turn := range turns {
		group.Go(func() {
			p := newPage(t.format, columns)
			for from := i * pageRows; from < rows; from += len(turns) * pageRows {
				p.fill(columns, from, min(from+pageRows, rows))
				<-turn
				if err == nil {
					_, err = t.w.Write(p.text)
				}
				t.Guarded += p.guarded
				turns[(i+1)%len(turns)] <- struct{}{}
			}
		})
	}
	group.Wait()
	return err
}

// page is some rows as text.
type page struct {
	format  string
	before  []string // what comes before each cell
	end     string
	text    []byte
	guarded int64
	// edges is set for a table of edges, which is read back, and in which no id may then pass for a comment.
	edges bool
}

func newPage(format string, columns []Column) *page {
	p := &page{format: format, before: make([]string, len(columns)), end: "\n", edges: columns[0].Name == "source"}
	for i, c := range columns {
		switch {
		case format == "jsonl" && i == 0:
			p.before[i], p.end = "{"+string(appendJSON(nil, c.Name))+":", "}\n"
		case format == "jsonl":
			p.before[i] = "," + string(appendJSON(nil, c.Name)) + ":"
		case format == "csv" && i > 0:
			p.before[i] = ","
		case i > 0:
			p.before[i] = "\t"
		}
	}
	return p
}

func (p *page) fill(columns []Column, from, to int) {
	text := p.text[:0]
	p.guarded = 0
	for row := from; row < to; row++ {
		for i := range columns {
			text = append(text, p.before[i]...)
			switch c := &columns[i]; {
			case c.Null(row) && c.Infinite:
				text = p.appendFloat(text, math.Inf(1))
			case c.Null(row):
				if p.format == "jsonl" {
					text = append(text, "null"...)
				}
			case len(c.Ints) > 0:
				text = c.AppendInt(text, row)
			case len(c.Floats) > 0:
				text = p.appendFloat(text, c.Floats[row])
			case c.Width > 0 && p.format == "csv":
				text = append(c.AppendVector(append(text, '"'), row), '"')
			case c.Width > 0:
				text = c.AppendVector(text, row)
			default:
				if row%textsAhead == 0 {
					prefetch(c.Texts[min(row+textsAhead, to):to])
				}
				text = p.appendText(text, c.Texts[row])
			}
		}
		text = append(text, p.end...)
	}
	p.text = text
}

const textsAhead = 16

// prefetch asks for the first few texts. Ids lie in the order in which they were read, so each is a cache miss.
func prefetch(texts []string) {
	var ends [2 * textsAhead]uintptr
	texts = texts[:min(len(texts), textsAhead)]
	for i, text := range texts {
		ends[2*i], ends[2*i+1] = raw.TextAddress(text), raw.TextAddress(text)+uintptr(len(text))
	}
	raw.PrefetchAddresses(ends[:2*len(texts)])
}

func (p *page) appendFloat(text []byte, x float64) []byte {
	switch size := math.Abs(x); {
	case size < 1<<53 && x == math.Trunc(x):
		return strconv.AppendInt(text, int64(x), 10)
	case size < 1e-4 || p.format == "jsonl" && 1<<63 <= size && size <= math.MaxFloat64: // JSON readers refuse such integers
		return strconv.AppendFloat(text, x, 'e', -1, 64)
	case size <= math.MaxFloat64:
		return strconv.AppendFloat(text, x, 'f', -1, 64)
	}
	infinity, undefined := "inf", "nan"
	if p.format == "jsonl" {
		// JSON has no word for infinity, but a number too large is read as one, and keeps its column numeric.
		infinity, undefined = "1e999", "null"
	}
	switch {
	case x > 0:
		return append(text, infinity...)
	case x < 0:
		return append(append(text, '-'), infinity...)
	}
	return append(text, undefined...)
}

// A byteSet finds its bytes in a short text several times faster than strings.ContainsAny.
type byteSet [256]bool

var (
	specialInTSV = &byteSet{'\t': true, '\r': true, '\n': true, '"': true}
	// A spreadsheet may be set to split on semicolons or tabs, which would start a new cell.
	specialInCSV = &byteSet{'\t': true, '\r': true, '\n': true, '"': true, ',': true, ';': true}
)

func (s *byteSet) occursIn(text string) bool {
	for i := range len(text) {
		if s[text[i]] {
			return true
		}
	}
	return false
}

func (p *page) appendText(text []byte, cell string) []byte {
	special := specialInTSV
	switch p.format {
	case "jsonl":
		return appendJSON(text, cell)
	case "csv":
		special = specialInCSV
		if isFormula(cell) {
			cell = "'" + cell
			p.guarded++
		}
	}
	if cell == "" || !special.occursIn(cell) && cell[0] != ' ' && cell[len(cell)-1] != ' ' &&
		(!p.edges || cell[0] != '#' && cell[0] != '%') {
		return append(text, cell...)
	}
	text = append(text, '"')
	text = append(text, strings.ReplaceAll(cell, `"`, `""`)...)
	return append(text, '"')
}

// isFormula reports whether a spreadsheet might run the cell. It also holds for such a cell behind
// apostrophes, so that guarding never makes two ids the same.
func isFormula(cell string) bool {
	cell = strings.TrimLeft(cell, "' ")
	if cell == "" || strings.IndexByte("=+-@\t\r\n", cell[0]) < 0 {
		return false
	}
	return cell[0] != '-' && cell[0] != '+' || !number.Is([]byte(cell))
}

func appendJSON(text []byte, s string) []byte {
	if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		return append(append(append(text, '"'), s...), '"')
	}
	quoted, _ := json.Marshal(s) // a string always has a JSON form
	return append(text, quoted...)
}
