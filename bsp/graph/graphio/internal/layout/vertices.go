package layout

import (
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// vertices works out the layout of a file whose first column lists vertices.
func (d *detector) vertices() (*Layout, error) {
	s, err := d.separate()
	if err != nil {
		return nil, err
	}
	if len(s.rows) > 0 && s.Separator == record.Blanks && s.rows.late().share(func(r row) bool { return isInt(r.cell(0)) }) <= 0.5 {
		// Words between blanks are one name, unless they are quoted or what follows the first is a number.
		quoted := s.rows.share(func(r row) bool { return d.Data[r.start] == '"' }) > 0
		switch {
		case quoted || s.rows.late().even() && s.rows.late().figures(1):
		case s.rows.even():
			return nil, record.Errorf(int64(s.rows[0].start), "the row %s could be one id or several columns; quote the ids, or put tabs between the columns",
				record.Quote(d.Data[s.rows[0].start:s.rows[0].end-1]))
		default:
			s = d.sample('\t')
		}
	}
	l := s.Layout
	l.Format, l.Grammar, l.Start = s.formatName(), VertexRows, int64(len(d.Data))
	if l.Empty = len(s.rows) == 0; l.Empty {
		return l, nil
	}
	h, err := d.vertexHeading(s)
	if err != nil {
		return nil, err
	}
	l.Start, l.Titles = int64(h.start), h.titles
	l.Overruled = h.names == nil && d.table && s.rows[0].isText()
	if l.Columns, err = Pick(Table{Names: h.names, Kinds: make([]Kind, 1)}, d.req); err == nil {
		l.learnIDs(h.data)
	}
	return l, err
}

// vertexHeading lets --header and --no-header, which are mainly for the edges, settle only what is unclear.
func (d *detector) vertexHeading(s sample) (heading, error) {
	i := 0
	if s.rows.late().all(row.isPair) && s.Table && len(s.rows[0].cell(0)) > 0 {
		i = s.pastTitles()
	}
	h, first := s.headed(i), s.rows[i]
	switch {
	case len(first.fields) > 1 && len(first.cell(0)) == 0:
		return h, nil
	case !first.isText():
	case vertexName.MatchString(plain(h.names[0])) || h.overFigures():
		return h, nil
	case d.table && d.req.Header == nil:
		return h, record.Errorf(int64(first.start), "the first row, %s, could be a header or a vertex; make the first line \"id\", "+
			"or pass --header or --no-header, which apply to the edges too", first.quote())
	case d.table && *d.req.Header:
		return h, nil
	}
	return s.headless(0), nil
}
