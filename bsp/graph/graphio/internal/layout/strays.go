package layout

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// Almost any text can be cut into pairs of ids. The rules in this file stop at rows that are likely no edges.

// doubtRows stops where the ids hold a part of the rows' syntax, or a row belongs to another table.
func (d *detector) doubtRows(l *Layout, data rows) error {
	if l.Target == None || l.AsWritten {
		return nil
	}
	stop := func(i int, question string, other answer) error {
		return data[i:].doubt(question, other, answer{"If these are edges, with their ids as written", "--format edges"})
	}
	correct := answer{meaning: "If it is no part of an id, remove it"}
	width := data.width()
	odd := slices.IndexFunc(data, func(r row) bool { return r.isPair() && len(r.text) != width })
	if odd >= 0 && !l.Table && l.Header == nil && d.req.Header == nil && d.req.Columns == nil && !d.req.WantWeights && data.all(func(r row) bool { return share(r.text, isInt) == 1 }) {
		return data[odd:].doubt("this row is longer or shorter than the others", chooseColumns(d.req, false),
			answer{"If each row is a vertex and its neighbours", "--format adjacency"})
	}
	for _, end := range [][2]int{{l.Source, l.Target}, {l.Target, l.Source}} {
		has := func(column int, test func(string) bool) func(row) bool {
			return func(r row) bool { return test(r.field(column)) }
		}
		if data.most(has(end[0], isUnclosed)) {
			return stop(0, "the ids open a bracket and do not close it", correct)
		}
		if data.most(has(end[0], isPunctuated)) && !data.any(has(end[1], isPunctuated)) {
			return stop(0, "the ids at only one end have punctuation after or around them", correct)
		}
	}
	sources := data.column(l.Source)
	firstWords := slices.IndexFunc(data, func(r row) bool { return r.isText() && r.isPair() })
	for i, r := range data {
		from, to := r.cell(l.Source), r.cell(l.Target)
		// A second table, or a row of units, starts at the top, after an empty row, or where the numbers end.
		amongNumbers := i == firstWords && (i > 0 && data[:i].all(row.isIntPair) || i == 0 && len(data) > 2 && data[1:].all(row.isIntPair))
		known := isColumnName(from) && isColumnName(to)
		starts := r.isText() && (known && (r.afterGap && i > 0 || amongNumbers && l.Header != nil) || amongNumbers && l.Header != nil && (r.afterGap || i == 0))
		switch parts := strings.Split(strings.ReplaceAll(to, ", ", ","), ","); {
		case isDictionary(from) || isDictionary(to) || isDrawing(from) && isDrawing(to) || l.Separator == record.Blanks && (isDrawing(from) || isDrawing(to)):
			return stop(i, "a ruler, an arrow or another mark would be read as an id", correct)
		case len(parts) > 1 && !slices.Contains(sources, to) && overlap(parts, sources) == 1:
			return stop(i, "the target "+record.Quote(to)+" looks like a list of neighbours", answer{meaning: "If it is, save the file with a row for each edge"})
		case rearranges(r.text, l.Header) || starts && !(heading{names: r.text, data: slices.Concat(data[:i], data[i+1:])}).recurs():
			return stop(i, "the row could be an edge, or a second header or that of another table", answer{meaning: "If it is a header, give each table one header and a file of its own"})
		}
	}
	return nil
}

func isUnclosed(id string) bool {
	open := strings.IndexAny(id, "([")
	return open >= 0 && !strings.ContainsAny(id, ")]") && !strings.Contains(id[:open], " ")
}

// isPunctuated reports whether an id is like those of the rows "1: 2", "1 2;" or "a,[b]".
func isPunctuated(id string) bool {
	return len(id) > 1 && (strings.ContainsAny(id[len(id)-1:], ",;:") || id[0] == '[' && id[len(id)-1] == ']')
}

// isDrawing reports whether a cell is a line, an arrow or the like.
func isDrawing(cell string) bool {
	return len(cell) > 1 && strings.Trim(cell, "-=+:<>/←↔→") == ""
}

// isRuler reports whether the row is a line drawn across a table, as in Markdown or by a database's shell.
func (r row) isRuler() bool {
	cells := filled(r.text)
	return len(cells) > 0 && !slices.ContainsFunc(cells, func(cell string) bool { return len(cell) < 3 || strings.Trim(cell, "-=+:") != "" })
}

// rearranges reports whether a row is made of the names in a header.
func rearranges[T string | []byte](cells []T, header []string) bool {
	return len(cells) >= 2 && string(cells[0]) != string(cells[1]) && !slices.ContainsFunc(cells, func(cell T) bool {
		return isInt(string(cell)) || !slices.ContainsFunc(header, func(name string) bool { return strings.EqualFold(name, string(cell)) })
	})
}

func isColumnName(name string) bool {
	return isEnd(name, 0) || isEnd(name, 1) || vertexWords.has(plain(name)) || labelWords.has(plain(name)) || weightWords.has(plain(name))
}

// IsOtherHeader reports whether a row with the given ends is a header unlike the file's own. Among text ids it
// must have the source's name at one end, since that is all that the fast loop looks for.
func (l *Layout) IsOtherHeader(fields [][]byte, from, to []byte) bool {
	switch {
	case l.Source >= len(l.Header) || l.AsWritten:
		return false
	case !l.Numeric:
		return (string(from) == l.Header[l.Source] || string(to) == l.Header[l.Source]) && rearranges(fields, l.Header)
	}
	isWord := func(id []byte) bool { return len(id) > 0 && id[0] > '9' }
	return isWord(from) && isWord(to) && (rearranges(fields, l.Header) || isColumnName(string(from)) && isColumnName(string(to)))
}

// OtherHeader is the fault of a row that starts another table.
func OtherHeader(fields [][]byte) error {
	return fmt.Errorf("the row %s looks like the header of another table; give each table a file of its own, "+
		"or pass --format edges to read it as an edge", record.Quote(bytes.Join(fields, []byte(", "))))
}
