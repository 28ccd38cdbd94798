package layout

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// words is a list of known names or parts of names, as [plain] writes them.
type words []string

var (
	// endWords are for the source and the target. The last of each is as often about a span of time.
	endWords = [2]words{
		strings.Fields("source src from origin orig sender payer caller follower start"),
		strings.Fields("target tgt trg dst destination dest to receiver recipient payee callee followee end"),
	}
	vertexWords = words(strings.Fields("id ids node nodes nodeid vertex vertices vertexid vid"))
	labelWords  = words(strings.Fields("name names label labels title key nodename nodelabel vertexname vertexlabel"))
	// idEndings end the names of things that are vertices.
	idEndings  = words(strings.Fields("id ip name address addr user account node vertex station airport city code url"))
	indexWords = words(strings.Fields("index idx id edge edgeid row rowid no nr key"))

	weightWords  = words(strings.Fields("weight weights edgeweight weightfloat weightdouble weightint weightlong"))
	lengthWords  = words(strings.Fields("w wt cost distance dist length value"))
	measureWords = words(strings.Fields("n num count freq frequency size sum total qty quantity price rating stars sign " +
		"depth level rank km miles capacity age duration start end"))
	// asideWords name what is neither an end nor a weight.
	asideWords = words(strings.Fields("ts t year month day epoch since created updated createdat updatedat valid " +
		"type label kind layer rel relation predicate port lat latitude lon lng long longitude"))
)

func (w words) has(name string) bool { return slices.Contains(w, name) }

func (w words) end(name string) bool {
	return slices.ContainsFunc(w, func(word string) bool { return strings.HasSuffix(name, word) })
}

func isAside(name string) bool {
	return asideWords.has(name) || strings.Contains(name, "date") || strings.Contains(name, "stamp")
}

// isNoID reports whether a plain name is that of a number, a time or a sort of thing.
func isNoID(name string) bool {
	return isAside(name) || strings.Contains(name, "time") || lengthWords.has(name) || measureWords.has(name) ||
		weightWords.has(name) || words{"amount", "score", "weight"}.end(name)
}

// isNameless reports whether a name is what a data frame puts over its row numbers.
func isNameless(name string) bool {
	return plain(name) == "" || strings.HasPrefix(name, "Unnamed: ") || strings.HasPrefix(name, "__index_level_") || name == "...1"
}

// namesVertex reports whether a name is one that a table of vertices gives its ids.
func namesVertex(name string) bool {
	return vertexWords.has(plain(name)) || labelWords.has(plain(name))
}

func isIndex(name string) bool { return isNameless(name) || indexWords.has(plain(name)) }

// LabelsRows reports whether a data frame's index only labels the rows, and leaves the two ends to its other columns.
func LabelsRows(index string, others []string) bool {
	others = slices.DeleteFunc(slices.Clone(others), func(name string) bool { return isNoID(plain(name)) })
	return len(others) >= 2 && (isIndex(index) || oneStem(others[0], others[1]) && !oneStem(index, others[0]))
}

// letters keeps the letters and digits of a name, in lower case.
func letters(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// plain gives the [letters] of a name without its [note].
func plain(name string) string { return letters(strings.TrimSuffix(name, note(name))) }

// note gives what follows a name in brackets, such as a unit.
func note(name string) string {
	if i := strings.IndexAny(name, "(["); i > 0 {
		return name[i:]
	}
	return ""
}

// stemOf gives what is left of a name without a word for an end, 0 for the source and 1 for the target: "address"
// of from_address, and "" of FromNodeId.
func stemOf(name string, end int) (stem string, ok bool) {
	if strings.Contains(name, "/") {
		return "", false // a path, such as src/main.c
	}
	name = plain(name)
	for i, word := range endWords[end] {
		if stem, ok = strings.CutPrefix(name, word); !ok {
			stem, ok = strings.CutSuffix(name, word)
		}
		switch {
		case !ok:
		case vertexWords.has(stem):
			return "", true
		case i == len(endWords[end])-1:
			return stem, idEndings.end(stem)
		default:
			return stem, len(stem) != 1 && !isInt(stem) && !isAside(stem) && !strings.Contains(stem, "time")
		}
	}
	return "", false
}

// pair is two columns whose names are known ends with one stem. One such name proves nothing: "total" starts with "to".
type pair struct {
	source, target int
	stem           string
}

func pairs(names []string) []pair {
	targets := map[string][]int{}
	for column, name := range names {
		if stem, ok := stemOf(name, 1); ok && len(targets[stem]) < 2 { // a second is doubt enough
			targets[stem] = append(targets[stem], column)
		}
	}
	var found []pair
	for source, name := range names {
		if stem, ok := stemOf(name, 0); ok {
			for _, target := range targets[stem] {
				if target != source {
					found = append(found, pair{source, target, stem})
				}
			}
		}
	}
	return found
}

// oneStem reports whether two names differ only as the first and second of a series do: u and v, user_a and user_b,
// station1 and station2, mentor and mentee.
func oneStem(a, b string) bool {
	a, b = plain(a), plain(b)
	whole := len(a)
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	stem := len(a) < whole || whole == 1 // uid and vid have none
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	a, b = min(a, b), max(a, b)
	return b == "" || stem && (isInt(a+b) || len(a) == 1 && len(b) == 1 && b[0]-a[0] == 1 || a+b == "er" || a+b == "eeor")
}

// frontPair finds the names that are known only side by side, in front or after an index: start and end, node1 and node2.
func frontPair(names []string) []pair {
	c := slices.IndexFunc(names, func(name string) bool { return !isIndex(name) })
	for _, p := range []pair{{source: c, target: c + 1}, {source: c + 1, target: c}} {
		source, target := plain(at(names, p.source)), plain(at(names, p.target))
		stem, first := strings.TrimRight(strings.TrimSuffix(source, "id"), "1a"), source < target && oneStem(source, target)
		if source == "start" && target == "end" || first && vertexWords.has(stem) ||
			slices.ContainsFunc(pairs([]string{at(names, p.source), at(names, p.target)}), func(found pair) bool { return found.source == 0 }) {
			return []pair{p}
		}
	}
	return nil
}

// oneKind reports whether the names of the two ends say that they are the same kind of thing.
func oneKind(a, b string) bool {
	return note(a) == note(b) && (frontPair([]string{a, b}) != nil || oneStem(a, b))
}

func isPosition(choice string) bool {
	_, err := strconv.ParseUint(choice, 10, 16)
	return err == nil
}

// Find gives the columns that have a name: exactly, else in any letter case, else by its letters and digits,
// with or else without what follows them in brackets.
func Find(names []string, want string) []int {
	for _, same := range []func(a, b string) bool{
		func(a, b string) bool { return a == b },
		strings.EqualFold,
		func(a, b string) bool { return letters(a) != "" && letters(a) == letters(b) },
		func(a, b string) bool { return plain(a) != "" && plain(a) == plain(b) },
	} {
		if found := where(len(names), func(c int) bool { return same(names[c], want) }); found != nil {
			return found
		}
	}
	return nil
}

// isEnd reports whether a name says no more than that it is the source (0) or the target (1).
func isEnd(name string, end int) bool {
	stem, ok := stemOf(name, end)
	return ok && stem == ""
}

func isColumnName(name string) bool {
	return isEnd(name, 0) || isEnd(name, 1) || namesVertex(name) || weightWords.has(plain(name))
}
