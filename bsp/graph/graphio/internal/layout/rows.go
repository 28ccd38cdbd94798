package layout

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// The rules in this file hold for single rows, in the head and after it alike.

// IsComment reports whether a row, whose first field is not quoted, is a comment.
func (l *Layout) IsComment(fields [][]byte) bool {
	first := fields[0]
	if len(first) == 0 || strings.IndexByte(l.Comments, first[0]) < 0 || sheetError.Match(first) {
		return false
	}
	if !l.HashIDs {
		return true
	}
	return len(fields) < min(l.Width, 2) || len(first) > 1 && (first[1] == ' ' || first[1] == first[0])
}

// WithoutRemark cuts from a row between blanks a comment that follows the ids, and makes one field of a
// NetworkX dictionary.
func (l *Layout) WithoutRemark(fields [][]byte) [][]byte {
	if l.Table {
		return fields
	}
	for i := 2; i < len(fields); i++ {
		switch {
		case len(fields[i]) == 0:
		case fields[i][0] == '#' && (l.Separator == record.Blanks || i >= l.Width):
			return fields[:i]
		case fields[i][0] == '{' && l.Separator == record.Blanks:
			return append(fields[:i], bytes.Join(fields[i:], []byte(" ")))
		}
	}
	return fields
}

var (
	sheetError = regexp.MustCompile(`^#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!)$`)
	reshaped   = regexp.MustCompile(`^-?(\d+\.0+|\d([.,]\d+)?[eE]\+\d+|\d{1,3}([, \x{a0}]\d{3})+|\d+\s+#.*)$`)
	numberList = regexp.MustCompile(`^\d+([,;| ] ?\d+)+,?$`)
)

// UsualNulls are what databases, data frames and spreadsheets write for no value. Other cases of them are left
// out, since Na, Nan and none are as likely to be names.
var UsualNulls = []string{"NULL", "null", "Null", `\N`, "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "None"}

// LooksNull reports whether a cell is one of [UsualNulls], in any case.
func LooksNull(cell string) bool {
	return len(cell) <= len("NULL") && slices.ContainsFunc(UsualNulls, func(word string) bool { return strings.EqualFold(word, cell) })
}

// Damage says why an id is more likely a number that a spreadsheet has changed than a name, or gives "".
func (l *Layout) Damage(id []byte) string {
	switch {
	case l.Grammar == Adjacency || l.AsWritten || len(id) == 0:
	case id[0] == '#' && sheetError.Match(id):
		return "is a spreadsheet's error value"
	case !l.Numeric:
	case LooksNull(string(id)):
		return "looks like a missing value among integer ids"
	case id[0] > '9': // most names end here, and cost no pattern
	case reshaped.Match(id):
		return "looks like a reformatted number among integer ids"
	case numberList.Match(id):
		return "looks like a list of neighbours, which --format adjacency reads with blanks between them"
	}
	return ""
}

// Direction reads a cell of Gephi's Type column.
func Direction(cell []byte) (undirected, ok bool) {
	undirected = bytes.EqualFold(cell, []byte("undirected"))
	return undirected, undirected || bytes.EqualFold(cell, []byte("directed"))
}
