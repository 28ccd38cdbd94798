package layout

import (
	"bytes"
	"errors"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/number"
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
	if i := slices.IndexFunc(s.rows, func(r row) bool { return slices.ContainsFunc(r.fields, dictionary.Match) }); i >= 0 {
		return nil, record.Errorf(int64(s.rows[i].start), "the line holds attributes, as in NetworkX's multiline lists, which are not read; "+
			"save the graph with write_edgelist or write_adjlist")
	}
	l := s.Layout
	l.Format, l.Grammar, l.Limit, l.Start, l.Empty = "adjacency", Adjacency, MaxList, int64(d.at), len(s.rows) == 0
	l.Table, l.HashIDs = false, false
	l.Quotes = l.Quotes && l.Separator != '\t' // Hama does not quote
	l.Notation = number.Notation{Mark: d.req.Decimal, Stated: d.req.Decimal != 0}
	if d.req.Header != nil && *d.req.Header && len(s.rows) > 0 {
		l.Start, s.rows = int64(s.rows[0].end), s.rows[1:]
	}
	l.Lists.Colon = s.rows.all(func(r row) bool { return bytes.HasSuffix(r.cell(0), []byte(":")) })
	l.Numeric = s.rows.all(startsWithInt)

	// A colon is part of the ids if the vertices at the start of the lines have as many.
	colons := 0
	for _, r := range s.rows {
		colons = max(colons, bytes.Count(bytes.TrimSuffix(r.cell(0), []byte(":")), []byte(":")))
	}
	l.Lists.Weighted = s.rows.share(func(r row) bool {
		return slices.ContainsFunc(r.fields[min(len(r.fields), 1):], func(cell []byte) bool {
			return bytes.Count(cell, []byte(":")) > colons && number.Is(cell[bytes.LastIndexByte(cell, ':')+1:])
		})
	}) > 0
	if d.req.NeedWeights && s.rows.share(row.isPair) == 0 {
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

func startsWithInt(r row) bool { return isInt(bytes.TrimSuffix(r.cell(0), []byte(":"))) }

func (d *detector) separateLists() (sample, error) {
	if d.req.Separator != 0 {
		return d.sample(d.req.Separator), nil
	}
	blanks := d.sample(record.Blanks)
	if blanks.rows.all(startsWithInt) {
		return blanks, nil
	}
	for _, mark := range []byte("\t;|,") {
		s := d.sample(mark)
		if s.rows.share(row.isPair) == 0 {
			continue
		}
		// The right separator is the one by which more of the neighbours have lines of their own.
		switch byMark, byBlanks := s.rows.closure(), blanks.rows.closure(); {
		case byMark > byBlanks || blanks.rows.share(row.isPair) == 0:
			return s, nil
		case byMark < byBlanks:
		case mark == '\t' && (s.rows.share(func(r row) bool { return len(r.fields) > 2 }) > 0 || !s.idsHold(' ')):
			return s, nil
		default:
			return sample{}, eitherSeparator(s, blanks)
		}
	}
	return blanks, nil
}

// closure gives the share of the neighbours that also start a line.
func (r rows) closure() float64 {
	heads := map[string]bool{}
	for _, one := range r {
		heads[string(one.cell(0))] = true
	}
	known, all := 0, 0
	for _, one := range r {
		for _, cell := range one.fields[min(len(one.fields), 1):] {
			id, _, _ := bytes.Cut(cell, []byte(":"))
			if all++; heads[string(cell)] || heads[string(id)] {
				known++
			}
		}
	}
	return float64(known) / float64(max(all, 1))
}
