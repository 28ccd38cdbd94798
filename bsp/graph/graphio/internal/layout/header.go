package layout

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// mostTitles is how many rows may stand above a header.
const mostTitles = 20

// heading is what comes before a file's data rows.
type heading struct {
	titles int
	names  []string // nil if there is no header
	data   rows
	start  int
}

// headed takes row i as the header.
func (s sample) headed(i int) heading {
	header, last := s.rows[i], i
	if i+1 < len(s.rows) && s.rows[i+1].isRuler() {
		last++
	}
	data := slices.DeleteFunc(slices.Clone(s.rows[last+1:]), header.equal)
	return heading{i, header.names(), data, s.rows[last].end}
}

// headless takes the rows from i on as data.
func (s sample) headless(i int) heading { return heading{i, nil, s.rows[i:], s.rows[i].start} }

// knownHeader finds a row that names the source and the target, or gives None.
func (d *detector) knownHeader(r rows) int {
	return slices.IndexFunc(r[:min(len(r), mostTitles+1)], func(r row) bool { return namesEnds(r.names(), d.req.Columns) })
}

// heading decides where the data starts, in a sample that has rows.
func (d *detector) heading(s sample) (heading, error) {
	stated := d.req.Header != nil
	if stated && !*d.req.Header {
		return s.headless(0), nil
	}
	if i := s.rows.underlined(); i != None && !s.rows[i].isIntPair() && !s.headed(i).recurs() {
		return s.headed(i), nil
	}
	if i := d.knownHeader(s.rows); i != None && (stated || s.titlesAbove(i)) {
		switch h := s.headed(i); {
		case stated || byName(d.req.Columns):
			return h, nil
		case h.startsASeries() || !s.rows[i].isText() && !s.Table:
			// An edge such as "node1 node2" or "start end 5".
		case !h.withoutRearranged().recurs() && (s.rows[i].isText() || h.data.figures(0)):
			return h, h.checkSecondRow()
		case i == 0:
			return h, eitherHeader(s.rows[0])
		}
	}
	i := s.pastTitles()
	h, first := s.headed(i), s.rows[i]
	switch {
	case stated || byName(d.req.Columns) && !first.isIntPair() && first.isText():
		return h, nil
	case first.fields == nil:
	case len(first.cell(0)) == 0 && h.data.counts(0) && len(first.fields) > 2:
		return h, nil // a data frame's index, whatever its columns are called
	case first.isText() && h.overFigures() && !h.recurs():
		if s.Separator == record.Blanks && len(first.fields) != h.data.width() && !d.lacksIndexName(h) {
			return s.headless(i + 1), nil // words that do not line up with the columns
		}
		return h, h.checkSecondRow()
	case d.table && first.isPair() && (first.isText() || h.idsAreWordsOverFigures()) || h.isDefault():
		return h, eitherHeader(first)
	}
	if !first.isIntPair() {
		i = 0 // with neither a header nor numbers below it, a short row is a fault and no title
	}
	h = s.headless(i)
	h.names = d.commentedHeader(s, h.data)
	return h, nil
}

// lacksIndexName reports whether the header leaves out a first column of row numbers, as R's does, and pandas'
// between blanks.
func (d *detector) lacksIndexName(h heading) bool {
	return h.names != nil && h.data.all(func(r row) bool { return len(r.fields) == len(h.names)+1 }) &&
		(h.data.counts(0) && d.Data[h.data[0].start] == '"' || len(h.data) > 2 && len(h.names) > 1 && h.data.numbered())
}

// titlesAbove reports whether the rows above row i cannot well be edges.
func (s sample) titlesAbove(i int) bool {
	below := s.rows[i+1:]
	apart := s.Table && s.rows[i].afterGap || below.figures(0) || below.figures(1) || below.figures(2)
	return !slices.ContainsFunc(s.rows[:i], func(r row) bool {
		return r.isIntPair() || !apart && r.isPair() && len(r.fields) == len(s.rows[i].fields)
	})
}

// pastTitles gives the first row that could be a header or an edge.
func (s sample) pastTitles() int {
	numeric := s.rows.late().share(row.isIntPair) > 0.5
	for i, r := range s.rows[:min(len(s.rows)-1, mostTitles)] {
		cells, next := r.filled(), s.rows[i+1]
		if len(cells) == 0 || isFigure(cells[0]) {
			return i
		}
		aboveHeader := numeric && next.isText() && (len(r.fields) != len(next.fields) || next.afterGap)
		wordy := numeric && s.Separator == record.Blanks && len(r.fields) > max(s.rows.late().width(), 3)
		if len(cells) > 1 && !aboveHeader && !wordy {
			return i
		}
	}
	return min(len(s.rows)-1, mostTitles)
}

// overFigures reports whether some name stands over a column of numbers.
func (h heading) overFigures() bool {
	for column, name := range h.names {
		if name != "" && h.data.figures(column) && !isPlaceholder(name) {
			return true
		}
	}
	return false
}

// isPlaceholder reports whether a cell is a weight gone wrong, which must not make its row a header.
func isPlaceholder(cell string) bool {
	return missing.MatchString(cell) || sheetError.MatchString(cell) ||
		slices.Contains([]string{"", "?", "inf", "infinity"}, strings.ToLower(strings.Trim(cell, "+-"))) || '0' <= cell[0] && cell[0] <= '9'
}

func (h heading) idsAreWordsOverFigures() bool {
	return len(h.names) > 1 && !isFigure([]byte(h.names[0])) && !isFigure([]byte(h.names[1])) && h.data.figures(0) && h.data.figures(1)
}

// recurs reports whether one of the first two names is also an id below, as a vertex's would be.
func (h heading) recurs() bool {
	return h.data.share(func(r row) bool {
		return slices.ContainsFunc(h.names[:min(len(h.names), 2)], func(name string) bool {
			return name != "" && (string(r.cell(0)) == name || string(r.cell(1)) == name)
		})
	}) > 0
}

// withoutRearranged leaves out the rows that hold the header in another order, which are faults of their own lines.
func (h heading) withoutRearranged() heading {
	h.data = slices.DeleteFunc(slices.Clone(h.data), func(r row) bool { return rearranges(r.fields, h.names) })
	return h
}

var serial = regexp.MustCompile(`(?i)^((?:node|vertex|id)[ _-]?)[1a]$`)

// startsASeries reports whether the first name is like node1 over ids such as node3, or like src_web over src_mail.
func (h heading) startsASeries() bool {
	if len(h.data) > 0 && len(pairs(h.names)) > 0 && len(pairs(h.data[0].names())) > 0 {
		return true
	}
	stem := serial.FindStringSubmatch(h.names[0])
	return stem != nil && h.data.share(func(r row) bool {
		return bytes.HasPrefix(r.cell(0), []byte(stem[1])) || bytes.HasPrefix(r.cell(1), []byte(stem[1]))
	}) > 0
}

var defaultName = regexp.MustCompile(`^(V|X|_c)\d+$`)

// isDefault reports whether the names are those that R or Spark makes up, over ids that are not of their kind.
func (h heading) isDefault() bool {
	return len(h.names) > 1 && len(h.data) > 0 && defaultName.MatchString(h.names[0]) && twins(h.names[0], h.names[1]) &&
		!slices.ContainsFunc(slices.Concat(h.data.column(0), h.data.column(1)), defaultName.MatchString)
}

// checkSecondRow refuses a row of units or a second header, which would otherwise become an edge.
func (h heading) checkSecondRow() error {
	if len(h.data) < 3 || !h.data[0].isText() || !h.data[0].isPair() {
		return nil
	}
	if below := (heading{names: h.data[0].names(), data: h.data[1:]}); below.idsAreWordsOverFigures() && !below.recurs() {
		return record.Errorf(int64(h.data[0].start), "the row %s could be a second header or an edge; remove it, or pass --header to read it as an edge",
			h.data[0].quote())
	}
	return nil
}

// commentedHeader gives the names in a last comment such as "# FromNodeId ToNodeId", or nil.
func (d *detector) commentedHeader(s sample, data rows) []string {
	fields, _, err := record.NewSplitter(s.Syntax).Split(append(slices.Clone(s.remark), '\n'), 0)
	if names := (row{fields: fields}).names(); err == nil && len(names) == data.width() && namesEnds(names, d.req.Columns) {
		return names
	}
	return nil
}

// counts reports whether a column holds integers that never repeat, as an index does.
func (r rows) counts(column int) bool {
	seen := map[string]bool{}
	return r.all(func(r row) bool {
		cell := r.cell(column)
		fresh := isInt(cell) && !seen[string(cell)]
		seen[string(cell)] = true
		return fresh
	})
}

// numbered reports whether the first column counts the rows from 0.
func (r rows) numbered() bool {
	for i, one := range r {
		if string(one.cell(0)) != strconv.Itoa(i) {
			return false
		}
	}
	return true
}

func (r row) quote() string { return record.Quote(bytes.Join(r.fields, []byte(", "))) }

func eitherHeader(r row) error {
	return record.Errorf(int64(r.start), "the first row, %s, could be a header or data; pass --header or --no-header", r.quote())
}
