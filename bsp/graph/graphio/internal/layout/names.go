package layout

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// What column names mean, once plain has been at them. Single letters are left out: they name vertices too.
var (
	sourceName = regexp.MustCompile(`^(source|src|from)(node|vertex)?(id)?$|^(node|vertex)(id)?(from|source)$|^start(node|vertex)?id$`)
	targetName = regexp.MustCompile(`^(target|tgt|trg|dst|dest|destination|to)(node|vertex)?(id)?$|^(node|vertex)(id)?(to|target)$|^end(node|vertex)?id$`)
	// These count only as the first two columns: elsewhere they are as likely times or places.
	weakSourceName = regexp.MustCompile(`^(start|origin)(node|vertex)?$|^(node|vertex|id)(1|a)(id)?$`)
	weakTargetName = regexp.MustCompile(`^end(node|vertex)?$|^(node|vertex|id)(2|b)(id)?$`)

	weightName     = regexp.MustCompile(`^(edge)?weights?(float|double|int|long)?$`)
	weakWeightName = regexp.MustCompile(`^(w|wt|cost|distance|dist|length|value)$`)
	indexName      = regexp.MustCompile(`^(|index|idx|id|edge|edgeid|row|rowid|no|nr|key|unnamed\d+|indexlevel\d+)$`)
	// A column with such a name holds numbers that are neither ids nor weights.
	incidentalName = regexp.MustCompile(`time|date|^(ts|t|year|month|day|epoch|since|type|label|kind|layer|rel|relation|predicate)$|^(created|updated)`)
	measureName    = regexp.MustCompile(`^(n|num|freq|frequency|size|sum|total|qty|quantity|price|rating|stars|sign|depth|level|rank|km|miles|capacity|age|duration|start|end)$` +
		`|(^|[^cs])count$|(amount|score|weight)$`)
	labelName  = regexp.MustCompile(`^(label|name|title)$`)
	vertexName = regexp.MustCompile(`^(node|vertex)?(ids?|names?|labels?|key)$|^(nodes?|vertex|vertices|vid)$`)
)

// isMeasure reports whether a plain name is that of something other than an id.
func isMeasure(name string) bool {
	return measureName.MatchString(name) || weakWeightName.MatchString(name) || incidentalName.MatchString(name)
}

// LabelsRows reports whether a data frame's index only labels the rows, and leaves the two ends to its other columns.
func LabelsRows(index string, others []string) bool {
	others = slices.DeleteFunc(slices.Clone(others), func(name string) bool { return isMeasure(plain(name)) })
	return len(others) >= 2 && (indexName.MatchString(plain(index)) || twins(others[0], others[1]) && !twins(index, others[0]))
}

// plain keeps the letters and digits of a name, in lower case, and drops a note in brackets at its end.
func plain(name string) string {
	if i := strings.IndexAny(name, "(["); i > 0 {
		name = name[:i]
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// matching gives the columns whose names match.
func matching(names []string, pattern *regexp.Regexp) []int {
	var found []int
	for column, name := range names {
		if pattern.MatchString(plain(name)) {
			found = append(found, column)
		}
	}
	return found
}

// ends gives the columns whose names say that they are the source, and the target.
func ends(names []string) (sources, targets []int) {
	sources, targets = matching(names, sourceName), matching(names, targetName)
	lead := slices.IndexFunc(names, func(name string) bool { return !indexName.MatchString(plain(name)) })
	late := func(column int) bool { return column > lead+1 }
	if sources == nil {
		sources = slices.DeleteFunc(matching(names, weakSourceName), late)
	}
	if targets == nil {
		targets = slices.DeleteFunc(matching(names, weakTargetName), late)
	}
	return sources, targets
}

// namesEnds reports whether a row names both ends of an edge, by known names or by those that the user chose.
func namesEnds(names, chosen []string) bool {
	if byName(chosen) {
		return !slices.ContainsFunc(chosen, func(want string) bool { return !isPosition(want) && len(find(names, want)) == 0 })
	}
	sources, targets := ends(names)
	return len(sources) > 0 && len(targets) > 0 || len(pairs(names)) > 0
}

func isPosition(choice string) bool {
	_, err := strconv.ParseUint(choice, 10, 16)
	return err == nil
}

func byName(chosen []string) bool {
	return slices.ContainsFunc(chosen, func(choice string) bool { return !isPosition(choice) })
}

// find gives the columns that have a name: exactly, else in any letter case, else by its letters and digits.
func find(names []string, want string) []int {
	for _, same := range []func(a, b string) bool{
		func(a, b string) bool { return a == b },
		strings.EqualFold,
		func(a, b string) bool { return plain(a) != "" && plain(a) == plain(b) },
	} {
		var found []int
		for column, name := range names {
			if same(name, want) {
				found = append(found, column)
			}
		}
		if found != nil {
			return found
		}
	}
	return nil
}

// list shows the names of columns in a message.
func list(names []string) string {
	const most = 12
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, record.Quote(name))
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}
