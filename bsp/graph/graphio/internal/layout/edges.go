package layout

import (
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
	if err == nil && h.names == nil && d.req.Header == nil {
		err = d.doubtCounts(s, h.data)
	}
	if err == nil {
		h.names, err = d.withRowNames(s, h)
	}
	if err != nil {
		return nil, err
	}
	l.Start, l.Titles, l.Empty = int64(h.start), h.titles, len(h.data) == 0
	l.Columns, err = Pick(Table{h.names, h.kinds(len(d.req.Folders)), h.data.column}, d.req)
	if err != nil {
		return nil, &record.Error{Offset: int64(s.rows[h.titles].start), Cause: err}
	}
	if err := d.doubtRows(l, h.data); err != nil {
		return nil, err
	}
	l.Ragged = d.req.Columns != nil && (!l.Table || l.Header == nil)
	l.Overruled = h.names == nil && d.req.Header != nil && d.namesColumns(s.rows[0])
	l.learnIDs(h.data)
	d.learnWeights(l, h.data)
	l.learnDirection(h.data)
	return l, nil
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

// withRowNames gives the names of the columns, where the first may number the rows and have no name, as in R's tables.
func (d *detector) withRowNames(s sample, h heading) ([]string, error) {
	first, second, third := h.data.column(0), h.data.column(1), h.data.column(2)
	quoted := h.data.all(func(r row) bool { return r.named })
	// Many a clean list has one weighted edge for each vertex in turn, so only a table's are in doubt.
	numbered := s.Table && len(first) > 3 && countsRows(first) && !isPath(first, second) && share(slices.Concat(second, third), isInt) == 1
	switch {
	case h.names == nil && d.req.Columns == nil && (quoted || numbered):
		return nil, h.data.doubt("the first column could be sources or the numbers of the rows", chooseColumns(d.req, false))
	case h.names == nil || !h.data.all(func(r row) bool { return len(r.text) == len(h.names)+1 }) || !quoted && !countsRows(first):
	case quoted || !h.data.figures(1) && !h.data.figures(2) || overlap(second, third) > overlap(second, first):
		return append([]string{""}, h.names...), nil
	case d.req.Columns != nil && !d.byName:
		return nil, nil
	default:
		return nil, s.rows[h.titles:].doubt("the header is a name short, at its start or its end", chooseColumns(d.req, false))
	}
	return h.names, nil
}

// arrows are what people type between a source and its target.
var arrows = words{"", "-", "--", "---", "->", "-->", "--->", "=>", "→", "–", "—"}

// kinds gives that of each column. There are at least two, for the ends, unless folders supply those.
func (h heading) kinds(folders int) []Kind {
	kinds := make([]Kind, max(h.width(), 2-folders, 1))
	for column := range kinds {
		switch {
		case len(h.data) == 0:
		case h.data.all(func(r row) bool { return arrows.has(r.field(column)) }):
			kinds[column] = Blank
		default:
			kinds[column] = kindOf(h.data.column(column))
		}
	}
	return kinds
}

// learnIDs sets Numeric if the ids are integers, leaving aside those that are missing, damaged or commented out.
func (l *Layout) learnIDs(data rows) {
	var ids []string
	for _, r := range data {
		if strings.HasPrefix(r.field(0), "#") && (l.Target == None || isInt(r.field(l.Target)) || !r.isPair()) {
			continue
		}
		for _, end := range []int{l.Source, l.Target} {
			if folder := end - l.Width; folder >= 0 && folder < len(l.Folders) {
				ids = append(ids, l.Folders[folder].Value)
			} else if r.cell(end) != "" {
				ids = append(ids, r.field(end))
			}
		}
	}
	isInteger := func(id string) bool { _, ok := number.Int([]byte(id)); return ok }
	l.Numeric = true // for Damage
	l.Numeric = slices.ContainsFunc(ids, isInteger) && share(ids, func(id string) bool { return isInteger(id) || l.Damage([]byte(id)) != "" }) == 1
	l.Fractional = !l.AsWritten && !l.Numeric && share(ids, isNumber) == 1 && slices.ContainsFunc(ids, isFraction)
	l.HashIDs = l.HashIDs && !l.Numeric
	for end, column := range []int{l.Source, l.Target} {
		whole := !l.AsWritten && share(filled(data.column(column)), isInteger) == 1
		l.FloatEnds[end] = whole && !l.Numeric && data.any(func(r row) bool { return isFraction(r.field(column)) })
		l.IntegerEnds[end] = whole && !l.FloatEnds[end]
	}
}

func (d *detector) learnWeights(l *Layout, data rows) {
	l.Attributes = l.Header == nil && l.Width == 3 && data.all(func(r row) bool { return strings.HasPrefix(r.field(2), "{") })
	if l.Attributes && !d.req.NeedWeights && !data.any(func(r row) bool { return AttributeWeight([]byte(r.field(2))) != nil }) {
		l.Weight = None
	}
	if l.Notation = d.req.Notation(); l.Notation.Stated {
		return
	}
	for _, r := range data {
		if l.Notation.Mark = number.MarkOf([]byte(r.field(l.Weight))); l.Notation.Mark != 0 {
			return
		}
	}
	// Spreadsheets separate by semicolons where the comma is the decimal mark. And a program that writes
	// 800 writes a fraction as 1.25, so beside it 1.250 is likely thousands.
	has := func(test func(string) bool) bool {
		return data.any(func(r row) bool { return test(r.field(l.Weight)) })
	}
	switch {
	case l.Separator == ';' && has(func(w string) bool { return strings.Contains(w, ",") }):
		l.Notation.Mark = ','
	case l.Separator == ';' || l.Separator != ',' && has(isInt) && has(func(w string) bool { return strings.Contains(w, ".") && strings.HasSuffix(w, "0") }):
		l.Notation.Usual = ','
	}
}

// learnDirection looks for Gephi's Type column. The graph is undirected if all the edges in the head are.
func (l *Layout) learnDirection(data rows) {
	for _, column := range Find(l.Header, "type") {
		if data.most(func(r row) bool { _, ok := Direction([]byte(r.field(column))); return ok }) {
			l.Direction = column
			l.Undirected = !data.any(func(r row) bool { return strings.EqualFold(r.field(column), "directed") })
		}
	}
}
