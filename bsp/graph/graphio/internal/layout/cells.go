package layout

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/number"
)

// The functions in this file say what a cell, or a column of cells, looks like.

func at(cells []string, column int) string {
	if column < 0 || column >= len(cells) {
		return ""
	}
	return cells[column]
}

func filled(cells []string) []string {
	return slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return cell == "" })
}

var date = regexp.MustCompile(`^(\d{4}[-/.]\d\d?[-/.]\d|\d\d?[-/.]\d\d?[-/.]\d{4})`)

func isInt(cell string) bool {
	digits := strings.TrimLeft(cell, "+-")
	return digits != "" && strings.Trim(digits, "0123456789") == ""
}

func isNumber(cell string) bool { return number.Is([]byte(cell)) }

// isFigure reports whether a cell is a number or a date, and so no name of a column.
func isFigure(cell string) bool { return isNumber(cell) || date.MatchString(cell) }

// isFraction leaves out the likes of 1e5, which is a hexadecimal id too.
func isFraction(cell string) bool { return strings.ContainsAny(cell, ".,") && isNumber(cell) }

// isDictionary reports whether a cell starts as NetworkX's attributes do. An id in braces, such as a GUID, does not.
func isDictionary(cell string) bool {
	return cell == "{}" || strings.HasPrefix(cell, "{'") || strings.HasPrefix(cell, `{"`)
}

// overlap gives the share of one column's cells that are also in another.
func overlap(cells, others []string) float64 {
	known := map[string]bool{}
	for _, cell := range others {
		known[cell] = cell != ""
	}
	return share(cells, func(cell string) bool { return known[cell] })
}

// countsRows reports whether a column numbers three rows or more, from 0 or from 1.
func countsRows(cells []string) bool {
	return len(cells) >= 3 && (countsFrom(0, cells) || countsFrom(1, cells))
}

func countsFrom(first int, cells []string) bool {
	return where(len(cells), func(i int) bool { return cells[i] != strconv.Itoa(first+i) }) == nil
}

// isPath reports whether most targets are the next row's source. Such sources look just like row numbers.
func isPath(sources, targets []string) bool {
	return 2*len(where(min(len(sources)-1, len(targets)), func(i int) bool { return targets[i] == sources[i+1] })) >= len(sources)
}

// where gives the numbers below n that pass a test.
func where(n int, test func(int) bool) []int {
	var found []int
	for i := range n {
		if test(i) {
			found = append(found, i)
		}
	}
	return found
}

// share gives the part of some things that pass a test. It is 0 if there are none.
func share[T any](things []T, test func(T) bool) float64 {
	return float64(len(where(len(things), func(i int) bool { return test(things[i]) }))) / float64(max(len(things), 1))
}

// prefer keeps the things that pass a test, unless none does.
func prefer[T any](things []T, test func(T) bool) []T {
	if kept := slices.DeleteFunc(slices.Clone(things), func(t T) bool { return !test(t) }); len(kept) > 0 {
		return kept
	}
	return things
}
