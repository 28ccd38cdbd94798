package layout

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

const marks = "\t;|,"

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
	var found []sample
	if stated != 0 {
		found = []sample{d.sample(stated)}
	} else if found = d.separators(); len(found) > 1 {
		return sample{}, eitherSeparator(found[0], found[1])
	}
	s := found[0]
	for _, r := range s.rows {
		if r.end-r.start > MaxRow+len("\r\n") {
			return s, record.TooLong(int64(r.start), MaxRow)
		}
		if len(r.text) > MaxColumns {
			return s, record.Errorf(int64(r.start), "the row is wider than the limit of %d fields; for lists of neighbours, pass --format adjacency", MaxColumns)
		}
	}
	if !d.enough(s.rows) {
		return s, ErrShortHead
	}
	return s, nil
}

// separators gives the best ways to cut the head. More than one is a doubt.
func (d *detector) separators() []sample {
	blanks := d.sample(record.Blanks)
	integers := func(s sample) bool { return s.rows.hasIntegerIDs() }
	cut := func(r row) bool { return r.cut }
	var found []sample
	for _, mark := range []byte(marks) {
		if bytes.IndexByte(d.Data[d.at:], mark) < 0 {
			continue
		}
		s := d.sample(mark)
		if all := share(s.rows, cut); s.rows.any(func(r row) bool { return len(r.text) != 1 }) &&
			(s.rows.late().most(cut) || all > 0.5 || all == 0.5 && (d.table || !blanks.rows.even())) {
			found = append(found, s)
		}
	}
	prose := bytes.Count(d.Data, []byte(",")) == bytes.Count(d.Data, []byte(", ")) // as in "Doe, Jane"
	// Each test in turn narrows the choice, unless it would leave nothing.
	for _, better := range []func(sample) bool{
		integers,
		func(s sample) bool { return s.rows.late().all(cut) },
		func(s sample) bool { return d.knownHeader(s.rows) != None },
		func(s sample) bool { return s.Separator == '\t' },
		func(s sample) bool { return s.rows.all(cut) },
		func(s sample) bool { return !s.idsHold(marks) },
		func(s sample) bool { return s.Separator != ',' || !prose },
	} {
		found = prefer(found, better)
	}
	if len(found) == 0 {
		if d.table && !integers(blanks) && (d.req.Vertices || !blanks.rows.even()) {
			return []sample{d.sample(',')} // in a table, blanks between words are part of a cell
		}
		return []sample{blanks}
	}
	s := found[0]
	holds := func(cell string) bool { return strings.IndexByte(strings.Trim(cell, marks), s.Separator) >= 0 }
	both := func(r row) bool { return holds(r.field(0)) && holds(r.field(1)) }
	switch {
	case integers(blanks) && !integers(s),
		// A list may mix tabs with spaces, or line its columns up with runs of tabs.
		s.Separator == '\t' && blanks.rows.even() && !s.rows.even() && (!s.Table && !integers(s) || blanks.rows[0].isIntPair()):
		return []sample{blanks}
	case s.Separator == '\t' || integers(s) || d.table || d.knownHeader(s.rows) != None:
	case blanks.rows.all(func(r row) bool { return d.encloses(r, s.Separator) }):
		return []sample{blanks}
	case blanks.rows.even() && (!s.rows.all(cut) || blanks.rows.all(both)):
		return []sample{s, blanks}
	}
	return found
}

// idsHold reports whether any of some marks turns up in the first two fields.
func (s sample) idsHold(marks string) bool {
	return s.rows.any(func(r row) bool { return strings.ContainsAny(r.field(0)+r.field(1), marks) })
}

// encloses reports whether a row cut at blanks has a mark only as a decimal comma, or in a dictionary or quotes.
func (d *detector) encloses(r row, mark byte) bool {
	return len(r.text) >= 2 && where(len(r.text), func(i int) bool {
		cell := r.text[i]
		return strings.IndexByte(cell, mark) >= 0 && (i < 2 || !isNumber(cell) && cell[0] != '{') &&
			!bytes.Contains(d.Data[r.start:r.end], []byte(`"`+cell+`"`))
	}) == nil
}

func eitherSeparator(a, b sample) error {
	first, second := SeparatorName(a.Separator), SeparatorName(b.Separator)
	return a.rows.doubt("the separator could be "+first+" or "+second,
		answer{"If these are the cells", "--separator " + first}, answer{"If not", "--separator " + second})
}
