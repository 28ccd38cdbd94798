package layout

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/number"
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// edges works out the layout of an edge list or a table of edges.
func (d *detector) edges() (*Layout, error) {
	s, err := d.separate()
	if err != nil {
		return nil, err
	}
	l := s.Layout
	if l.Format = s.formatName(); len(s.rows) == 0 {
		l.Start, l.Target, l.Empty = int64(len(d.Data)), 1, true
		return l, nil
	}
	h, err := d.heading(s)
	if err != nil {
		return nil, err
	}
	if d.lacksIndexName(h) {
		h.names = append([]string{""}, h.names...)
	}
	l.Start, l.Titles, l.Empty = int64(h.start), h.titles, len(h.data) == 0
	if l.Columns, err = Pick(Table{h.names, h.kinds(), h.data.column}, d.req); err != nil {
		return nil, &record.Error{Offset: int64(s.rows[h.titles].start), Cause: err}
	}
	l.Ragged = d.req.Columns != nil && (!l.Table || l.Header == nil)
	l.Overruled = h.names == nil && d.req.Header != nil && !d.banner && namesEnds(s.rows[0].names(), nil)
	l.learnIDs(h.data)
	l.learnWeights(h.data, d.req)
	l.learnDirection(h.data)
	return l, d.doubt(l, h)
}

func (s sample) formatName() string {
	switch {
	case !s.Table || s.Separator == record.Blanks:
		return "edges"
	case s.Separator == '\t':
		return "tsv"
	}
	return "csv"
}

// arrow is what people type between a source and its target, or nothing.
var arrow = regexp.MustCompile(`^(-*|-+>|=>|→|–|—)$`)

func (h heading) kinds() []Kind {
	width := max(len(h.names), 2)
	if h.names == nil {
		width = max(h.data.width(), 2)
	}
	kinds := make([]Kind, width)
	for column := range kinds {
		switch {
		case len(h.data) == 0:
		case h.data.all(func(r row) bool { return arrow.Match(r.cell(column)) }):
			kinds[column] = Blank
		case h.data.share(func(r row) bool { return number.Is(r.cell(column)) }) >= 0.5:
			kinds[column] = Numbers
		default:
			kinds[column] = Words
		}
	}
	return kinds
}

// learnIDs sets Numeric if the ids are integers, leaving aside those that are damaged or commented out.
func (l *Layout) learnIDs(data rows) {
	l.Numeric = true
	l.Fractional = !l.AsWritten && data.all(func(r row) bool {
		return number.Is(r.cell(l.Source)) && (l.Target == None || number.Is(r.cell(l.Target)))
	}) && slices.ContainsFunc(slices.Concat(data.column(l.Source), data.column(l.Target)), hasPoint)
	ints := 0
	for _, r := range data {
		if bytes.HasPrefix(r.cell(0), []byte("#")) && (l.Target == None || isInt(r.cell(l.Target)) || !r.isPair()) {
			continue
		}
		for _, id := range [][]byte{r.cell(l.Source), r.cell(l.Target)} {
			if _, ok := number.Int(id); ok {
				ints++
			} else if len(id) > 0 && l.Damage(id) == "" {
				l.Numeric = false
				return
			}
		}
	}
	if l.Numeric = ints > 0; l.Numeric {
		l.HashIDs = false
	}
}

// hasPoint leaves out the likes of 1e5, which is a hexadecimal id too.
func hasPoint(number string) bool {
	return strings.ContainsAny(number, ".,") || strings.Contains(number, "e+")
}

func (l *Layout) learnWeights(data rows, req Request) {
	if l.Attributes = l.Header == nil && l.Width == 3 && data.all(func(r row) bool { return bytes.HasPrefix(r.cell(2), []byte("{")) }); l.Attributes {
		if !req.NeedWeights && data.all(func(r row) bool { return AttributeWeight(r.cell(2)) == nil }) {
			l.Weight = None
		}
	}
	if l.Notation = (number.Notation{Mark: req.Decimal, Stated: req.Decimal != 0}); l.Notation.Stated {
		return
	}
	for _, r := range data {
		if l.Notation.Mark = number.MarkOf(r.cell(l.Weight)); l.Notation.Mark != 0 {
			return
		}
	}
	// Spreadsheets separate by semicolons where the comma is the decimal mark. And a program that writes
	// 800 writes a fraction as 1.25, so beside it 1.250 is likely thousands.
	has := func(pattern *regexp.Regexp) bool {
		return slices.ContainsFunc(data, func(r row) bool { return pattern.Match(r.cell(l.Weight)) })
	}
	switch {
	case l.Separator == ';' && slices.ContainsFunc(data, func(r row) bool { return bytes.IndexByte(r.cell(l.Weight), ',') >= 0 }):
		l.Notation.Mark = ','
	case l.Separator == ';' || l.Separator != ',' && has(integer) && has(roundThousands):
		l.Notation.Usual = ','
	}
}

var roundThousands = regexp.MustCompile(`^[1-9]\d{0,2}\.\d\d0$`)

// learnDirection looks for Gephi's Type column. The graph is undirected if all the edges in the head are.
func (l *Layout) learnDirection(data rows) {
	for _, column := range find(l.Header, "type") {
		if data.share(func(r row) bool { _, ok := Direction(r.cell(column)); return ok }) > 0.5 {
			l.Direction = column
			l.Undirected = !slices.ContainsFunc(data, func(r row) bool {
				undirected, ok := Direction(r.cell(column))
				return ok && !undirected
			})
		}
	}
}
