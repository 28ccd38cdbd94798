package layout

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/number"
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// SeparatorName gives the word by which --separator knows a separator.
func SeparatorName(separator byte) string {
	return map[byte]string{'\t': "tab", ';': "semicolon", '|': "pipe", ',': "comma", record.Blanks: "space"}[separator]
}

// separatorLine is how a file tells Excel its separator.
var separatorLine = regexp.MustCompile(`^"?sep=([,;|\t])"?[,;]*[\r\n]`)

// separate cuts the head by the separator that its data rows show.
func (d *detector) separate() (sample, error) {
	stated := d.req.Separator
	if hint := separatorLine.FindSubmatch(d.Data[d.at:]); hint != nil {
		if d.at = record.NextLine(d.Data, d.at); stated == 0 {
			stated = hint[1][0]
		}
	}
	var s sample
	var err error
	if stated != 0 {
		s = d.sample(stated)
	} else {
		s, err = d.choose()
	}
	if err != nil {
		return s, err
	}
	for _, r := range s.rows {
		if r.end-r.start > MaxRow+len("\r\n") {
			return s, record.TooLong(int64(r.start), MaxRow)
		}
		if len(r.fields) > MaxColumns {
			return s, record.Errorf(int64(r.start), "the row is wider than the limit of %d fields; for lists of neighbours, pass --format adjacency", MaxColumns)
		}
	}
	if !d.enough(s.rows) {
		return s, ErrShortHead
	}
	return s, nil
}

func (d *detector) choose() (sample, error) {
	blanks := d.sample(record.Blanks)
	var marks []sample
	for _, mark := range []byte("\t;|,") {
		if bytes.IndexByte(d.Data[d.at:], mark) >= 0 {
			marks = append(marks, d.sample(mark))
		}
	}
	// Only the right separator leaves two clean integers.
	for _, s := range append(slices.Clone(marks), blanks) {
		if s.rows.late().share(row.isIntPair) > 0.5 {
			if s.Separator == '\t' && tabsAreBlanks(s, blanks) {
				return blanks, nil
			}
			return s, nil
		}
	}
	marks = slices.DeleteFunc(marks, func(s sample) bool {
		late, all := s.rows.late().share(mayBePair), s.rows.share(mayBePair)
		return late <= 0.5 && (all < 0.5 || all == 0.5 && !d.table && blanks.rows.even())
	})
	marks = best(marks, func(s sample) float64 { return s.rows.late().share(mayBePair) })
	marks = prefer(marks, func(s sample) bool { return d.knownHeader(s.rows) != None })
	marks = prefer(marks, func(s sample) bool { return s.Separator == '\t' })
	marks = best(marks, func(s sample) float64 { return s.rows.share(row.isPair) })
	rivals := marks
	marks = prefer(marks, func(s sample) bool {
		return !slices.ContainsFunc(rivals, func(rival sample) bool { return s.idsHold(rival.Separator) })
	})
	marks = prefer(marks, func(s sample) bool { return s.Separator != ',' || !d.commasAreProse(s) })
	switch len(marks) {
	case 0:
		return d.unseparated(blanks), nil
	case 1:
		return d.againstBlanks(marks[0], blanks)
	}
	return sample{}, eitherSeparator(marks[0], marks[1])
}

// mayBePair gives a row with bad quoting the benefit of the doubt, so that it is reported for what it is.
func mayBePair(r row) bool { return r.fields == nil || len(r.fields) >= 2 }

// unseparated cuts a head in which no mark separates. In a table, blanks between words are then part of a cell.
func (d *detector) unseparated(blanks sample) sample {
	if d.table && (d.req.Vertices || !blanks.rows.even()) {
		return d.sample(',')
	}
	return blanks
}

func best(samples []sample, score func(sample) float64) []sample {
	top := 0.0
	for _, s := range samples {
		top = max(top, score(s))
	}
	return prefer(samples, func(s sample) bool { return score(s) == top })
}

// prefer keeps the samples that pass a test, unless none does.
func prefer(samples []sample, test func(sample) bool) []sample {
	if kept := slices.DeleteFunc(slices.Clone(samples), func(s sample) bool { return !test(s) }); len(kept) > 0 {
		return kept
	}
	return samples
}

// tabsAreBlanks reports whether a list of numbers mixes tabs with spaces, or lines its columns up with runs of tabs.
func tabsAreBlanks(tabs, blanks sample) bool {
	return blanks.rows.share(row.isIntPair) > tabs.rows.share(row.isIntPair) &&
		tabs.rows.share(func(r row) bool { return len(r.fields) > 2 && len(r.cell(0))*len(r.cell(1)) == 0 }) == 0 ||
		!tabs.Table && blanks.rows.even() && !tabs.rows.even()
}

// idsHold reports whether another mark turns up in the first two fields.
func (s sample) idsHold(mark byte) bool {
	return mark != s.Separator && s.rows.share(func(r row) bool {
		return bytes.IndexByte(r.cell(0), mark) >= 0 || bytes.IndexByte(r.cell(1), mark) >= 0
	}) > 0
}

// commasAreProse reports whether a space follows every comma, as in "Doe, Jane".
func (d *detector) commasAreProse(s sample) bool {
	return s.rows.all(func(r row) bool {
		text := d.Data[r.start:r.end]
		return bytes.Count(text, []byte(",")) == bytes.Count(text, []byte(", "))
	})
}

// againstBlanks settles between a mark and blanks, where both cut the rows into text ids.
func (d *detector) againstBlanks(s, blanks sample) (sample, error) {
	if d.table || d.knownHeader(s.rows) != None {
		return s, nil
	}
	holds := func(cell []byte) bool { return bytes.IndexByte(bytes.Trim(cell, ",;|"), s.Separator) >= 0 }
	// The mark is no separator if it is only ever a decimal comma, or in a dictionary, a remark or quotes.
	innocent := s.Separator != '\t' && blanks.rows.all(func(r row) bool {
		text := d.Data[r.start:r.end]
		for i, cell := range r.fields {
			if bytes.IndexByte(cell, s.Separator) >= 0 && (i < 2 || !number.Is(cell) && cell[0] != '{') &&
				!bytes.Contains(text, []byte(`"`+string(cell)+`"`)) {
				return false
			}
		}
		return len(r.fields) >= 2
	})
	switch {
	case innocent:
		return blanks, nil
	case !blanks.rows.even():
		return s, nil
	case s.Separator == '\t' && !s.rows.even():
		return blanks, nil
	case !s.rows.all(row.isPair) && !blanks.rows.late().all(func(r row) bool { return holds(r.cell(0)) || holds(r.cell(1)) }):
		return blanks, nil
	case !s.rows.all(row.isPair) || blanks.rows.all(func(r row) bool { return holds(r.cell(0)) && holds(r.cell(1)) }):
		return sample{}, eitherSeparator(s, blanks)
	}
	return s, nil
}

func eitherSeparator(a, b sample) error {
	return record.Errorf(int64(a.rows.late()[0].start), "the separator could be %[1]s or %[2]s; pass --separator %[1]s or --separator %[2]s",
		SeparatorName(a.Separator), SeparatorName(b.Separator))
}
