package layout

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// The rules in this file find the parts of a table that stand among its rows and are no edges.

var rulerCell = regexp.MustCompile(`^[-=:+]{3,}$`)

// isRuler reports whether the row is a line drawn across a table, as in Markdown or by a database's shell.
func (r row) isRuler() bool {
	cells := r.filled()
	return len(cells) > 0 && !slices.ContainsFunc(cells, func(cell []byte) bool { return !rulerCell.Match(cell) })
}

// underlined gives the row that a ruler marks as the header, or None. A title's ruler has no columns.
func (r rows) underlined() int {
	header := slices.IndexFunc(r[:min(len(r)-1, mostTitles)], func(r row) bool { return r.isPair() && !r.isRuler() })
	if header == None {
		return None
	}
	if below := r[header+1]; !below.isRuler() || !below.isPair() && !bytes.Contains(below.cell(0), []byte("-+-")) {
		return None
	}
	return header
}

// rearranges reports whether a row is made of the names in a header.
func rearranges(fields [][]byte, header []string) bool {
	return len(fields) >= 2 && !bytes.Equal(fields[0], fields[1]) && !slices.ContainsFunc(fields, func(cell []byte) bool {
		return isInt(cell) || !slices.ContainsFunc(header, func(name string) bool { return strings.EqualFold(name, string(cell)) })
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

func isColumnName(name string) bool {
	name = plain(name)
	return slices.ContainsFunc([]*regexp.Regexp{sourceName, targetName, weightName, vertexName, labelName},
		func(pattern *regexp.Regexp) bool { return pattern.MatchString(name) })
}

// OtherHeader is the fault of a row that starts another table.
func OtherHeader(fields [][]byte) error {
	return fmt.Errorf("the row %s looks like the header of another table; give each table a file of its own, "+
		"or pass --format edges to read it as an edge", row{fields: fields}.quote())
}

// doubtStrays stops at a ruler among the rows, and at a row of names where a second table would start.
func (l *Layout) doubtStrays(data rows) error {
	numbers := slices.IndexFunc(data, func(r row) bool { return !isInt(r.cell(l.Source)) || !isInt(r.cell(l.Target)) })
	for i, r := range data {
		if r.isRuler() && r.isPair() {
			return record.Errorf(int64(r.start), "the row %s looks like a ruler; remove it, or pass --format edges to read it as an edge", r.quote())
		}
		if !r.isPair() || !r.isText() {
			continue
		}
		afterNumbers := i == numbers
		named := (r.afterGap || afterNumbers) && isColumnName(string(r.cell(l.Source))) && isColumnName(string(r.cell(l.Target)))
		apart := i > 0 && (r.afterGap && named || afterNumbers && l.Header != nil && (r.afterGap || named))
		if rearranges(r.fields, l.Header) || apart && !(heading{names: r.names(), data: slices.Concat(data[:i], data[i+1:])}).recurs() {
			return &record.Error{Offset: int64(r.start), Cause: OtherHeader(r.fields)}
		}
	}
	return nil
}
