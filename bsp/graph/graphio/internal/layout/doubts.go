package layout

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// Almost any text can be cut into pairs of ids. The rules in this file stop at a head that would pass for edges
// but may well be something else. Each names the flag that overrules it.

func (d *detector) doubt(l *Layout, h heading) error {
	if len(h.data) == 0 {
		return nil
	}
	var first, ends, ids error
	if d.req.Header == nil && h.names == nil {
		first = d.doubtFirstRow(l, h.data)
	}
	if d.req.Columns == nil && !d.banner {
		ends = cmp.Or(doubtMatrix(h), d.doubtKeyedLists(h.data), d.doubtEnds(l, h.data))
	}
	if !l.AsWritten {
		ids = cmp.Or(l.doubtStrays(h.data), l.doubtIDs(h.data), l.doubtLists(h.data))
	}
	return cmp.Or(first, ids, ends)
}

// doubtMatrix stops at a square of numbers whose rows are named as its columns, or whose diagonal is 0.
func doubtMatrix(h heading) error {
	// The head of a large matrix has only its first rows.
	isSquare := func(side int, onDiagonal func(r row, i int) bool) bool {
		square := side >= 3 && min(side, fewestRows) <= len(h.data) && len(h.data) <= side
		for i, r := range h.data {
			square = square && onDiagonal(r, i)
		}
		return square
	}
	if !isSquare(len(h.names)-1, func(r row, i int) bool { return string(r.cell(0)) == h.names[i+1] }) &&
		!isSquare(h.data.width(), func(r row, i int) bool { return zero.Match(r.cell(i)) }) {
		return nil
	}
	return record.Errorf(int64(h.data[0].start), "the rows look like an adjacency matrix; save it with a row for each edge, "+
		"or as Matrix Market. If each row is an edge, %s", chooseColumns)
}

// doubtEnds stops where no header names the columns, and the second and third may be the ends as well as the first two.
func (d *detector) doubtEnds(l *Layout, data rows) error {
	for _, r := range data {
		// NetworkX quotes nothing, and puts the attributes right after the two ids.
		if l.Header == nil && l.Target == 1 && slices.IndexFunc(r.fields, dictionary.Match) > 2 && (!r.isIntPair() || !isFigure(r.cell(2))) {
			return record.Errorf(int64(r.start), "the row %s has more than two ids before its attributes, so an id may hold a %s; "+
				`have NetworkX write with delimiter="\t", or %s`, r.quote(), SeparatorName(l.Separator), chooseColumns)
		}
	}
	if l.Header != nil || l.Target != 1 || l.Width < 3 || l.Attributes {
		return nil
	}
	ids := map[string]bool{}
	for _, r := range data {
		ids[string(r.cell(0))], ids[string(r.cell(1))] = true, true
	}
	if d.mayBeIndexed(l, data) {
		return record.Errorf(int64(data[0].start), "the first column could be sources or the numbers of the rows; "+
			"pass --columns 1,2 or --columns 2,3, and then any column of weights")
	}
	for _, r := range data {
		if third := r.cell(2); len(third) > 0 && !isFigure(third) && ids[string(third)] {
			return record.Errorf(int64(r.start), "%s is an id elsewhere, but here it is in the third column; "+
				"quote any id that holds a %s, or %s", record.Quote(third), SeparatorName(l.Separator), chooseColumns)
		}
	}
	return nil
}

var keyedList = regexp.MustCompile(`^\d+\t\d+( \d+)*\s*$`)

// doubtKeyedLists stops at rows of differing lengths in which a tab follows only the first number.
func (d *detector) doubtKeyedLists(data rows) error {
	if d.req.AsWritten || data.even() || !data.all(func(r row) bool { return keyedList.Match(d.Data[r.start:r.end]) }) {
		return nil
	}
	return record.Errorf(int64(data[0].start), "the rows look like lists of neighbours; pass --format adjacency, or --format edges if each is an edge")
}

// mayBeIndexed reports whether the first of three columns or more may number the rows.
func (d *detector) mayBeIndexed(l *Layout, data rows) bool {
	// R quotes the names of rows, and no other number.
	if data.counts(0) && data.all(func(r row) bool {
		quoted := func(cell []byte) bool { return bytes.Contains(d.Data[r.start+1:r.end], []byte(`"`+string(cell)+`"`)) }
		return d.Data[r.start] == '"' && isInt(r.cell(1)) && !quoted(r.cell(1))
	}) {
		return true
	}
	first, second := data.column(0), data.column(1)
	if !countsRows(first) || isPath(first, second) || !data.all(func(r row) bool { return isInt(r.cell(1)) == isInt(r.cell(2)) }) {
		return false
	}
	// Many a clean list has one weighted edge for each vertex in turn, so only pandas' form is stopped without more to go by.
	return l.Table && len(data) > 3 && first[0] == "0" || overlap(first, second) == 0 && overlap(data.column(2), second) > 0.5
}

var (
	zero = regexp.MustCompile(`^0([.,]0+)?(e\+00)?$`)
	// Only an arrow that points forward, and is in the same column of every row, is understood.
	strayMark = regexp.MustCompile(`^(<[-=]+>?|[-=]+>|[←↔→]|//)$`)
	// What is left on the ids at one end, when rows such as "(1, 2)", "1: 2" or "1 2;" are cut, or one column
	// of a data frame has turned to floats.
	leftovers = []struct {
		*regexp.Regexp
		what string
		// lopsided is set for what is a fair id if the other end has it too.
		lopsided bool
	}{
		{regexp.MustCompile(`^[\w.]*(\([^)]*|\[[^\]]*)$`), "opens a bracket and does not close it", false},
		{regexp.MustCompile(`^\[.*\]$`), "looks like a list, unlike those at the other end", true},
		{regexp.MustCompile(`.[,;:]$`), "ends in punctuation, unlike those at the other end", true},
		{regexp.MustCompile(`^-?\d+\.0+$`), "looks like a reformatted number, unlike those at the other end", true},
	}
)

const asWritten = "correct the rows, or pass --format edges to take ids as they are"

// doubtIDs stops at ids that seem to hold a part of the row's syntax.
func (l *Layout) doubtIDs(data rows) error {
	for _, end := range [][2]int{{l.Source, l.Target}, {l.Target, l.Source}} {
		for _, leftover := range leftovers {
			has := func(column int) func(row) bool { return func(r row) bool { return leftover.Match(r.cell(column)) } }
			if data.share(has(end[0])) > 0.5 && (!leftover.lopsided || data.share(has(end[1])) == 0) {
				r := data[slices.IndexFunc(data, has(end[0]))]
				return record.Errorf(int64(r.start), "the id %s %s; %s", record.Quote(r.cell(end[0])), leftover.what, asWritten)
			}
		}
	}
	isStray := func(cell []byte) bool {
		return dictionary.Match(cell) || l.Separator == record.Blanks && strayMark.Match(cell)
	}
	for _, r := range data {
		if i := slices.IndexFunc(r.fields, isStray); i == l.Source || i == l.Target {
			return record.Errorf(int64(r.start), "%s would be read as an id in the row %s; %s",
				record.Quote(r.fields[i]), record.Quote(bytes.Join(r.fields, []byte(" "))), asWritten)
		}
	}
	return nil
}

// doubtLists stops at a target that is made of other ids, as in the lists that Hadoop jobs write.
func (l *Layout) doubtLists(data rows) error {
	sources := setOf(data.column(l.Source))
	for _, r := range data {
		target := string(r.cell(l.Target))
		parts := strings.Split(target, ",")
		if len(parts) > 1 && !sources[target] && !slices.ContainsFunc(parts, func(id string) bool { return !sources[strings.TrimSpace(id)] }) {
			return record.Errorf(int64(r.start), "the id %s %s; %s", record.Quote(target), listOfIDs, asWritten)
		}
	}
	return nil
}
