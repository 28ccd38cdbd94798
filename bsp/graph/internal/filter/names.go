package filter

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	listedColumns = 12
	quotedLetters = 40
)

// find gives the place of a column. One that is compared with another may have been meant as text.
func (b binder) find(column operand, compared bool) (int, error) {
	at := slices.Index(b.header, column.text)
	switch {
	case at >= 0 && slices.Contains(b.header[at+1:], column.text):
		return 0, fmt.Errorf("two columns are named %s", quote(column.text))
	case at >= 0:
		return at, nil
	case len(b.header) == 0:
		return 0, fmt.Errorf("there is no column %s, since no header names the columns", quote(column.text))
	}
	advice := ""
	if compared || column.quoted {
		advice = "; text goes in single quotes"
	}
	return 0, fmt.Errorf("there is no column %s, only %s%s", quote(column.text), NearestFirst(b.header, column.text), advice)
}

// NearestFirst lists some names of a header for a message, from the one most like a name that it lacks.
func NearestFirst(header []string, typed string) string {
	distances := map[string]int{}
	for _, name := range header {
		distances[name] = edits(strings.ToLower(quote(name)), strings.ToLower(quote(typed)))
	}
	names := slices.Clone(header)
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(distances[a], distances[b]) })
	names = names[:min(len(names), listedColumns)]
	for i, name := range names {
		names[i] = quote(name)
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

// quote shows the start of a user's text.
func quote(text string) string {
	if letters := []rune(text); len(letters) > quotedLetters {
		text = string(letters[:quotedLetters]) + "..."
	}
	return strconv.Quote(text)
}
