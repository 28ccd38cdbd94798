package filter

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

const listedColumns = 12

// find gives the place of a column: by its exact name, or else in any case. One that is compared with another may
// have been meant as text.
func (b binder) find(column operand, compared bool) (int, error) {
	named := func(name string) bool { return name == column.text }
	if !slices.ContainsFunc(b.header, named) {
		named = func(name string) bool { return strings.EqualFold(name, column.text) }
	}
	switch at := slices.IndexFunc(b.header, named); {
	case at >= 0 && slices.ContainsFunc(b.header[at+1:], named):
		return 0, fmt.Errorf("two columns are named %s", record.Quote(column.text))
	case at >= 0:
		b.filter.Columns = append(b.filter.Columns, at)
		return at, nil
	case len(b.header) == 0:
		return 0, fmt.Errorf("there is no column %s, since no header names the columns", record.Quote(column.text))
	}
	advice := ""
	if compared || column.quoted {
		advice = "; text goes in single quotes"
	}
	return 0, fmt.Errorf("there is no column %s, only %s%s", record.Quote(column.text), NearestFirst(b.header, column.text), advice)
}

// NearestFirst lists some names of a header for a message, from the one most like a name that it lacks.
func NearestFirst(header []string, typed string) string {
	distances := map[string]int{}
	for _, name := range header {
		distances[name] = edits(strings.ToLower(record.Quote(name)), strings.ToLower(record.Quote(typed)))
	}
	names := slices.Clone(header)
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(distances[a], distances[b]) })
	names = names[:min(len(names), listedColumns)]
	for i, name := range names {
		names[i] = record.Quote(name)
	}
	if more := len(header) - len(names); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), more)
	}
	return strings.Join(names, ", ")
}

// edits is the Levenshtein distance.
func edits(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
