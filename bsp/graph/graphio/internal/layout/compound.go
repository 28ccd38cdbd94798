package layout

import (
	"regexp"
	"slices"
	"strings"
)

// A compound name is a word for one end of an edge and a stem, in either order: from_address, nameDest.
// One such name proves nothing, since "total" starts with "to". Two with the same stem do.

var (
	endWords = [2][]string{
		{"source", "src", "from", "sender", "origin", "orig", "start"},
		{"target", "tgt", "dst", "destination", "dest", "to", "receiver", "recipient", "end"},
	}
	// idStem is a stem that stands for a vertex, and sideStem one that says something else about it.
	idStem   = regexp.MustCompile(`^$|^ip$|(id|name|address|addr|user|account|node|vertex|station|airport|city|code|url)$`)
	sideStem = regexp.MustCompile(`^(valid|port|lat|lon|lng|long)$|(type|label|kind|latitude|longitude)$`)
	// idOrName is what tells station_id from station_name.
	idOrName = regexp.MustCompile(`(id|name)$`)
)

// pair is the columns for the two ends that have one stem.
type pair struct {
	source, target int
	stem           string
}

// stemOf gives what is left of a name without its word for an end: 0 for the source, 1 for the target.
func stemOf(name string, end int) (stem string, ok bool) {
	if strings.Contains(name, "/") {
		return "", false // a path, such as src/main.c
	}
	name = plain(name)
	for _, word := range endWords[end] {
		if stem, ok = strings.CutPrefix(name, word); !ok {
			stem, ok = strings.CutSuffix(name, word)
		}
		if !ok {
			continue
		}
		// Most things that start and end are spans, not edges.
		if word == "start" || word == "end" {
			return stem, stem != "" && idStem.MatchString(stem)
		}
		return stem, len(stem) != 1 && !isInt([]byte(stem)) && !sideStem.MatchString(stem) && !incidentalName.MatchString(stem)
	}
	return "", false
}

// pairs gives the compound names that could be the two ends.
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

// onlyPair gives the pair that the others leave no doubt about: alone, or the ids beside the names of the same things.
func onlyPair(found []pair) (pair, bool) {
	thing := func(p pair) string { return idOrName.ReplaceAllString(p.stem, "") }
	if len(found) == 2 && thing(found[0]) == thing(found[1]) {
		found = slices.DeleteFunc(slices.Clone(found), func(p pair) bool { return !strings.HasSuffix(p.stem, "id") })
	}
	if len(found) != 1 {
		return pair{}, false
	}
	return found[0], true
}

var firstWord = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)

// startsWithEnd reports whether the first word of a name is one for the given end.
func startsWithEnd(name string, end int) bool {
	return slices.Contains(endWords[end], strings.ToLower(firstWord.FindString(name)))
}

// twins reports whether two names are alike but for a last letter or digit that counts on: u and v, user1 and user2.
func twins(a, b string) bool {
	a, b = plain(a), plain(b)
	last := len(a) - 1
	return last >= 0 && len(a) == len(b) && a[:last] == b[:last] && b[last]-a[last] <= 1
}
