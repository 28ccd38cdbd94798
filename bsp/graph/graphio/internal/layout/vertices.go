package layout

import "github.com/lockstep-bsp/lockstep/bsp/internal/record"

// vertices works out the layout of a file whose first column lists vertices.
func (d *detector) vertices() (*Layout, error) {
	s, err := d.separate()
	if err != nil {
		return nil, err
	}
	// Words between blanks are one name, unless they are quoted or what follows the first is a number.
	if late := s.rows.late(); len(late) > 0 && s.Separator == record.Blanks && !late.most(func(r row) bool { return isInt(r.cell(0)) }) &&
		!s.rows.any(func(r row) bool { return d.Data[r.start] == '"' }) && (!late.even() || !late.figures(1)) {
		if s.rows.even() {
			return nil, s.rows.doubt("each row could be one id or several columns", answer{meaning: "Quote the ids, or put tabs between the columns"})
		}
		s = d.sample('\t')
	}
	l := s.Layout
	l.Format, l.Grammar, l.Start = s.formatName(), VertexRows, int64(len(d.Data))
	if l.Empty = len(s.rows) == 0; l.Empty {
		return l, nil
	}
	i := 0
	if s.rows.late().all(row.isPair) && s.Table && s.rows[0].field(0) != "" {
		i = s.pastTitles()
	}
	// --header and --no-header are mainly for the edges, and settle only what is unclear.
	h, first := s.headed(i), s.rows[i]
	switch {
	case len(first.text) > 1 && first.text[0] == "":
	case first.isText() && (namesVertex(first.field(0)) || h.overFigures() || d.namesColumns(first)):
	case first.isText() && d.table && d.req.Header == nil:
		return nil, s.rows[i:].doubt("the first row could be a header or a vertex", answer{meaning: `To say so in this file alone, start it with a header "id"`},
			answer{"If it and the first row of the edges are headers", "--header"}, answer{"If neither is", "--no-header"})
	case !first.isText() || !d.table || !*d.req.Header:
		h = s.headless(0)
	}
	l.Start, l.Titles = int64(h.start), h.titles
	l.Overruled = h.names == nil && d.table && s.rows[0].isText()
	if l.Columns, err = Pick(Table{Names: h.names, Kinds: make([]Kind, max(h.width(), 1))}, d.req); err == nil {
		l.learnIDs(h.data)
	}
	return l, err
}
