package layout

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// Almost any text can be cut into pairs of ids. The rules in this file stop at rows that are likely no edges.

// doubtRows stops where the ids hold a part of the rows' syntax, or a row is unlike the others.
func (d *detector) doubtRows(l *Layout, data rows) error {
	if l.AsWritten {
		return nil
	}
	asWritten := answer{"If these are edges, with their ids as written", "--format edges"}
	sources, targets := data.column(l.Source), data.column(l.Target)
	if holdSyntax(sources, targets) || holdSyntax(targets, sources) {
		return data.doubt("the ids have open brackets, or punctuation at one end only", answer{meaning: "If that is no part of them, remove it"}, asWritten)
	}
	width := data.width()
	unguided := !l.Table && l.Header == nil && d.req.Header == nil && d.req.Columns == nil && !d.req.WantWeights
	mayBeLists := unguided && data.all(func(r row) bool { return share(r.text, isInt) == 1 })
	for i, r := range data {
		parts := strings.Split(strings.ReplaceAll(targets[i], ", ", ","), ",")
		switch ends := []string{sources[i], targets[i]}; {
		case mayBeLists && r.isPair() && len(r.text) != width:
			return data[i:].doubt("this row is longer or shorter than the others", chooseColumns(d.req, false),
				answer{"If each row is a vertex and its neighbours", "--format adjacency"})
		case share(ends, isDrawing) == 1 || l.Separator == record.Blanks && share(ends, isDrawing) > 0 || share(ends, isDictionary) > 0:
			return data[i:].doubt("a ruler, an arrow or another mark would be read as an id", answer{meaning: "If it is none, remove it"}, asWritten)
		case len(parts) > 1 && !slices.Contains(sources, targets[i]) && overlap(parts, sources) == 1:
			return data[i:].doubt("the target looks like a list of neighbours", answer{meaning: "If it is, save the file with a row for each edge"}, asWritten)
		case rearranges(r.text, l.Header) || l.startsTable(data, i):
			return data[i:].doubt("the row could be an edge, a second header or that of another table",
				answer{meaning: "If it is a header, give each table one header and a file of its own"}, asWritten)
		}
	}
	return nil
}

// startsTable reports whether row i has words that are no ids elsewhere, and two of these signs: it follows the header
// or an empty row, it stands beside integer ids under a header, its words are names of columns.
func (l *Layout) startsTable(data rows, i int) bool {
	r := data[i]
	if i > 0 && !r.afterGap && !data[i-1].isIntPair() || !r.isText() || !r.isPair() {
		return false
	}
	signs := []bool{
		i == 0 && l.Header != nil || i > 0 && r.afterGap,
		l.Header != nil && (i > 0 && data[:i].all(row.isIntPair) || i == 0 && len(data) > 2 && data[1:].all(row.isIntPair)),
		isColumnName(r.cell(l.Source)) && isColumnName(r.cell(l.Target)),
	}
	return len(where(len(signs), func(n int) bool { return signs[n] })) >= 2 &&
		!(heading{names: r.text, data: slices.Concat(data[:i], data[i+1:])}).recurs()
}

// holdSyntax reports whether most ids at one end are like those of the rows "(1, 2)", "1: 2", "1 2;" or "a,[b]".
func holdSyntax(ids, others []string) bool {
	isPunctuated := func(id string) bool {
		return len(id) > 1 && (strings.ContainsAny(id[len(id)-1:], ",;:") || id[0] == '[' && id[len(id)-1] == ']')
	}
	return share(ids, isUnclosed) > 0.5 || share(ids, isPunctuated) > 0.5 && share(others, isPunctuated) == 0
}

func isUnclosed(id string) bool {
	open := strings.IndexAny(id, "([")
	return open >= 0 && !strings.ContainsAny(id, ")]") && !strings.Contains(id[:open], " ")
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
