package layout

import (
	"errors"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// adjacency works out the layout of lines that have a vertex and then its neighbours, each perhaps as id:weight.
func (d *detector) adjacency() (*Layout, error) {
	if d.req.Columns != nil {
		return nil, errors.New("--columns does not apply to the adjacency format")
	}
	s, err := d.separateLists()
	if err != nil {
		return nil, err
	}
	if !d.enough(s.rows) {
		return nil, ErrShortHead
	}
	if i := slices.IndexFunc(s.rows, func(r row) bool { return slices.ContainsFunc(r.text, isDictionary) }); i >= 0 {
		return nil, record.Errorf(int64(s.rows[i].start), "the line holds attributes, as in NetworkX's multiline lists, which are not read; "+
			"save the graph with write_edgelist or write_adjlist")
	}
	l := s.Layout
	l.Format, l.Grammar, l.Limit, l.Start, l.Empty = "adjacency", Adjacency, MaxList, int64(d.at), len(s.rows) == 0
	l.Table, l.HashIDs = false, false
	l.Quotes = l.Quotes && l.Separator != '\t' // Hama does not quote
	l.Notation = d.req.Notation()
	if d.req.Header != nil && *d.req.Header && len(s.rows) > 0 {
		l.Start, s.rows = int64(s.rows[0].end), s.rows[1:]
	}
	l.Lists.Colon = s.rows.all(func(r row) bool { return strings.HasSuffix(r.field(0), ":") })
	l.Numeric = s.rows.all(startsWithInt)

	// A colon is part of the ids if the vertices at the start of the lines have as many.
	colons := 0
	for _, r := range s.rows {
		colons = max(colons, strings.Count(strings.TrimSuffix(r.field(0), ":"), ":"))
	}
	l.Lists.Weighted = s.rows.any(func(r row) bool {
		return slices.ContainsFunc(r.text[min(len(r.text), 1):], func(cell string) bool {
			return strings.Count(cell, ":") > colons && isNumber(cell[strings.LastIndexByte(cell, ':')+1:])
		})
	})
	if d.req.NeedWeights && !s.rows.any(row.isPair) {
		l.Lists.Weighted = true // a head without neighbours shows nothing either way
	}
	if d.req.NeedWeights && !l.Lists.Weighted {
		return nil, errNoWeights
	}
	if d.req.WantWeights && l.Lists.Weighted {
		l.Weight = 0
	}
	return l, nil
}

func startsWithInt(r row) bool { return isInt(strings.TrimSuffix(r.field(0), ":")) }

// separateLists takes a mark that cuts the lines into ids without blanks, or else a tab that cuts some into three.
func (d *detector) separateLists() (sample, error) {
	if d.req.Separator != 0 {
		return d.sample(d.req.Separator), nil
	}
	blanks := d.sample(record.Blanks)
	if blanks.rows.most(func(r row) bool { return isUnclosed(r.field(0)) }) && !d.sample('\t').rows.any(row.isPair) {
		return blanks, blanks.rows.doubt("the ids open brackets and do not close them, so they may hold spaces",
			answer{meaning: "If they do, put tabs between them"}, answer{"If these are the ids", "--separator space"})
	}
	for _, mark := range []byte(marks) {
		switch s := d.sample(mark); {
		case blanks.rows.all(startsWithInt) || !s.rows.any(row.isPair):
		case !s.idsHold(" ") || mark == '\t' && s.rows.any(func(r row) bool { return len(r.text) > 2 }):
			return s, nil
		default:
			return s, eitherSeparator(s, blanks)
		}
	}
	return blanks, nil
}
