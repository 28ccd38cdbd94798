package layout

import (
	"slices"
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

func (h heading) width() int {
	if h.names == nil {
		return h.data.width()
	}
	return len(h.names)
}

// headed takes row i as the header.
func (s sample) headed(i int) heading {
	header, last := s.rows[i], i
	if i+1 < len(s.rows) && s.rows[i+1].isRuler() {
		last++
	}
	data := slices.DeleteFunc(slices.Clone(s.rows[last+1:]), func(r row) bool { return slices.Equal(r.text, header.text) })
	return heading{i, header.text, data, s.rows[last].end}
}

// headless takes the rows from i on as data.
func (s sample) headless(i int) heading { return heading{i, nil, s.rows[i:], s.rows[i].start} }

// namesColumns reports whether a row has the names that the user gave, or else known names for both ends.
func (d *detector) namesColumns(r row) bool {
	if share(d.wanted, func(name string) bool { return Find(r.text, name) != nil }) == 1 {
		return true
	}
	inRow := func(p pair) bool { return min(p.source, p.target) < len(r.text) }
	return !d.req.Vertices && !d.byName && slices.ContainsFunc(slices.Concat(frontPair(r.text), pairs(slices.Concat(r.text, d.folderKeys()))), inRow)
}

// knownHeader finds a row above any integer ids that names the columns or is underlined, or gives None.
func (d *detector) knownHeader(r rows) int {
	for i := 0; i < min(len(r), mostTitles+1) && !r[i].isIntPair(); i++ {
		// A title's ruler has no columns.
		ruled := i+1 < len(r) && r[i+1].isRuler() && (r[i+1].isPair() || strings.Contains(r[i+1].field(0), "-+-"))
		if d.namesColumns(r[i]) || ruled && r[i].isPair() && r[:i].all(row.isRuler) == (i > 0) {
			return i
		}
	}
	return None
}

// heading decides where the data starts, in a sample that has rows. A row is the header by a flag, by its names,
// or because it has words where the others have numbers. It is data if it is like the others.
func (d *detector) heading(s sample) (heading, error) {
	stated := d.req.Header != nil
	if stated && !*d.req.Header {
		return s.headless(0), nil
	}
	stated = stated || d.byName && s.rows[s.pastTitles()].isText()
	if i := d.knownHeader(s.rows); i != None {
		h, r := s.headed(i), s.rows[i]
		// Rows of its own shape above it may be edges, and the row then one of them.
		underEdges := s.rows[:i].any(func(above row) bool { return above.isPair() && len(above.text) == len(r.text) })
		switch {
		case stated || d.byName:
			return h, nil
		case h.startsASeries() || !r.isText() && !s.Table || underEdges && (h.recurs() || !s.rows.standApart(i) || i > len(h.data)+1):
			// An edge such as "node1 node2" or "start end 5".
		case h.recurs() || !r.isText() && !h.data.figures(0) || !s.Table && len(h.data) > 0 && pairs(h.data[0].text) != nil:
			return h, d.eitherHeader(s, i)
		case underEdges && !h.overFigures() && (!s.Table || !r.afterGap):
			return h, d.eitherTitle(s, i)
		default:
			return h, nil
		}
	}
	return d.headingByShape(s, stated)
}

// headingByShape is for a sample in which no row is known by its names to be the header.
func (d *detector) headingByShape(s sample, stated bool) (heading, error) {
	i := s.pastTitles()
	h, first := s.headed(i), s.rows[i]
	// A data frame leaves its index without a name, and numbers the other columns if they have none.
	indexed := len(first.text) > 2 && first.text[0] == "" && h.data.figures(0)
	switch {
	case stated, first.isText() && h.overFigures() && !h.recurs(), indexed && (first.isText() || countsFrom(0, first.text[1:])):
		return h, nil
	case s.setApart() > i:
		return h, d.eitherTitle(s, s.setApart())
	case indexed && d.req.Missing == nil, h.isOddPair(), d.table && first.isPair() && h.mayName():
		return h, d.eitherHeader(s, i)
	case i > 0 && (!s.rows.hasIntegerIDs() || s.rows[:i].any(func(r row) bool { return isFigure(r.cell(0)) })):
		return h, d.eitherTitle(s, i)
	}
	h = s.headless(i)
	// A last comment such as "# FromNodeId ToNodeId" names the columns.
	fields, _, err := record.NewSplitter(s.Syntax).Split(append(slices.Clone(s.remark), '\n'), 0)
	if r := d.row(fields); err == nil && len(r.text) == h.data.width() && d.namesColumns(r) {
		h.names = r.text
	}
	return h, nil
}

// pastTitles gives the first row that could be a header or an edge. A title is a single cell, or words that do not
// line up with the columns of a list, or with a header below them.
func (s sample) pastTitles() int {
	numeric, width := s.rows.hasIntegerIDs(), s.rows.late().width()
	last := min(len(s.rows)-1, mostTitles)
	for i, r := range s.rows[:last] {
		next := s.rows[i+1]
		single := !r.isPair() && (!r.cut || r.isText())
		aboveHeader := numeric && next.isText() && (len(r.text) != len(next.text) || next.afterGap)
		overRowNames := len(r.text) == width-1 && r.isText() && (countsRows(s.rows[i+1:].column(0)) || next.named)
		askew := s.Separator == record.Blanks && width > 1 && len(r.text) != width && !isFigure(r.cell(1)) && s.rows.standApart(i+1) && !overRowNames
		if r.text == nil || !single && (isFigure(r.cell(0)) || !aboveHeader && !askew) {
			return i
		}
	}
	return last
}

// setApart counts the few rows on top that share no id with the rest, and end at the only empty row or where
// integer ids begin. A last row of words over those is left to be the header.
func (s sample) setApart() int {
	n := slices.IndexFunc(s.rows, func(r row) bool { return isFigure(r.cell(0)) || r.cell(0) == "" })
	if gaps := where(len(s.rows), func(i int) bool { return i > 0 && s.rows[i].afterGap }); len(gaps) == 1 && (n == None || gaps[0] <= n) {
		n = gaps[0]
	} else if n <= 0 || !s.rows[n:].all(row.isIntPair) {
		return 0
	} else if n > 1 && s.rows[n-1].isText() && s.rows[n-1].isPair() {
		n--
	}
	if n > min(mostTitles, (len(s.rows)-1)/2) || !s.rows.standApart(n) {
		return 0
	}
	return n
}

// standApart reports whether the first n rows share no id with the rest.
func (r rows) standApart(n int) bool {
	ids := func(r rows) []string { return slices.Concat(r.column(0), r.column(1)) }
	return overlap(ids(r[:n]), ids(r[n:])) == 0
}

// overFigures reports whether some name stands over a column of numbers. A weight gone wrong is no name.
func (h heading) overFigures() bool {
	return where(len(h.names), func(c int) bool {
		name := strings.ToLower(strings.Trim(h.names[c], "+-?"))
		return name != "" && !isInt(name[:1]) && name != "inf" && name != "infinity" && !LooksNull(name) &&
			!sheetError.MatchString(h.names[c]) && h.data.figures(c)
	}) != nil
}

// mayName reports whether the names could be those of a table: words, at least over integer ids, or 0, 1, 2 and so on.
// Countless lists start with 0,1 too, but go on with one of the two.
func (h heading) mayName() bool {
	figure := slices.IndexFunc(h.names, isFigure)
	return figure == None || figure > 1 && h.data.hasIntegerIDs() ||
		len(h.data) > 0 && countsFrom(0, h.names) && (len(h.names) > 2 || !h.recurs())
}

// recurs reports whether one of the first two names is also an id below, as a vertex's would be.
func (h heading) recurs() bool {
	names := filled(h.names[:min(len(h.names), 2)])
	return h.data.any(func(r row) bool {
		return (slices.Contains(names, r.field(0)) || slices.Contains(names, r.field(1))) && !rearranges(r.text, h.names)
	})
}

// startsASeries reports whether the first two names are like node1 and node2, over ids such as node3.
func (h heading) startsASeries() bool {
	first := at(h.names, 0)
	stem := strings.TrimRight(first[:max(len(first)-1, 0)], "0123456789")
	return first != "" && oneStem(first, at(h.names, 1)) && (h.recurs() ||
		h.data.any(func(r row) bool { return strings.HasPrefix(r.cell(0), stem) || strings.HasPrefix(r.cell(1), stem) }))
}

// isOddPair reports whether the first two names are like V1 and V2, over ids that are not.
func (h heading) isOddPair() bool {
	return len(h.data) > 0 && len(h.names) > 1 && h.names[0] != h.names[1] && plain(h.names[0]) != "" && !isFigure(h.names[0]) &&
		oneStem(h.names[0], h.names[1]) && !h.startsASeries()
}

func (d *detector) eitherHeader(s sample, i int) error {
	data := "--no-header"
	if i > 0 {
		data = d.skip(s.rows[i]) + " " + data
	}
	return s.rows[i:].doubt("the first row could be a header or data", answer{"If it names or numbers the columns", "--header"}, answer{"If it is data", data})
}

// eitherTitle stops at the n rows on top.
func (d *detector) eitherTitle(s sample, n int) error {
	answers := []answer{{"If the top is a title or counts", d.skip(s.rows[n])}}
	if n == 1 && !isFigure(s.rows[0].cell(1)) && s.rows[0].isPair() && len(s.rows[0].text) == len(s.rows[1].text) && !d.namesColumns(s.rows[1]) {
		answers = append(answers, answer{"If it names the columns", "--header"})
	}
	if s.Table || s.rows[:n].all(row.isPair) {
		answers = append(answers, answer{"If it is data", "--no-header"})
	}
	return s.rows.doubt("the top of the file is unlike the rows below it", answers...)
}
