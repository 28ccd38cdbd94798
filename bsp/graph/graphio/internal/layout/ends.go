package layout

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/number"
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// byHeader finds the source and the target: by known names, else by compound ones, else by position.
func (p *picker) byHeader() error {
	sources, targets := ends(p.Header)
	if len(sources) == 1 && len(targets) == 1 {
		p.Source, p.Target = sources[0], targets[0]
		return p.checkIDSpaces()
	}
	unclear := fmt.Errorf("the header %s does not show which columns are the source and the target; %s", list(p.Header), chooseColumns)
	if len(sources) > 1 || len(targets) > 1 {
		return unclear
	}
	free := p.candidates()
	first, second := free[0], free[1]
	alike := second < len(p.Header) && twins(p.Header[first], p.Header[second])
	if found := pairs(p.Header); len(found) > 0 && !alike {
		ends, ok := p.choosePair(found, free)
		if !ok {
			return unclear
		}
		p.Source, p.Target = ends.source, ends.target
		return nil
	}
	p.Source, p.Target, p.Guessed = first, second, true
	// The first two are the ends, unless a name, their kinds or their values speak against it.
	if len(sources) > 0 && sources[0] != first || len(targets) > 0 && targets[0] != second ||
		second < len(p.Header) && startsWithEnd(p.Header[first], 1) && startsWithEnd(p.Header[second], 0) {
		return unclear
	}
	if vertexName.MatchString(p.name(first)) && labelName.MatchString(p.name(second)) {
		return fmt.Errorf("the header %s is that of a list of vertices; give the file to --vertices, or %s", list(p.Header), chooseColumns)
	}
	if len(free) > 2 && (p.Kinds[first] != p.Kinds[second] || indexName.MatchString(p.name(first)) ||
		slices.ContainsFunc(free[:2], func(c int) bool {
			return incidentalName.MatchString(p.name(c)) || weakWeightName.MatchString(p.name(c))
		}) || !alike && p.rivalled(free[2:])) {
		return unclear
	}
	return nil
}

// candidates gives the two or more columns that may be ends.
func (p *picker) candidates() []int {
	free := p.free()
	for len(free) > 2 && isNameless(p.Header[free[0]]) {
		free = free[1:]
	}
	if len(free) > 2 {
		free = slices.DeleteFunc(free, func(c int) bool { return weightName.MatchString(p.name(c)) })
	}
	if len(free) < 2 {
		return []int{0, 1} // the rows will say what they lack
	}
	return free
}

// choosePair takes the pair in front, or else the only one, unless two columns before it are as likely the ends.
func (p *picker) choosePair(found []pair, free []int) (pair, bool) {
	for _, one := range found {
		if min(one.source, one.target) == free[0] && max(one.source, one.target) == free[1] {
			return one, true
		}
	}
	one, ok := onlyPair(found)
	return one, ok && (idStem.MatchString(one.stem) || min(one.source, one.target) <= free[1])
}

// rivalled reports whether one of the later columns may be an end as well as one of the first two.
func (p *picker) rivalled(later []int) bool {
	isID := func(c int) bool { return strings.HasSuffix(p.name(c), "id") }
	later = slices.DeleteFunc(slices.Clone(later), func(c int) bool {
		return p.Kinds[c] != p.Kinds[p.Target] || isMeasure(p.name(c)) || indexName.MatchString(p.name(c)) ||
			isID(p.Source) && isID(p.Target) && !isID(c)
	})
	if len(later) == 0 {
		return false
	}
	first, second := p.Values(p.Source), p.Values(p.Target)
	unique, shared := len(first) > 0 && len(setOf(first)) == len(first), overlap(first, second) > 0
	// The ends of edges share ids, but a key can share some by chance.
	key := (countsRows(first) || unique && len(first) >= fewestRows) && !isPath(first, second)
	return slices.ContainsFunc(later, func(column int) bool {
		twin := twins(p.Header[p.Target], p.Header[column])
		if shared && !key && !twin {
			return false
		}
		cells := p.Values(column)
		if p.Kinds[column] == Numbers && slices.ContainsFunc(cells, isFraction) {
			return false
		}
		return twin || overlap(cells, second) > 0 || unique && !shared
	})
}

func isFraction(cell string) bool { return number.Is([]byte(cell)) && !isInt([]byte(cell)) }

func setOf(cells []string) map[string]bool {
	set := map[string]bool{}
	for _, cell := range cells {
		set[cell] = true
	}
	return set
}

// overlap gives the share of one column's cells that are also in another.
func overlap(cells, others []string) float64 {
	known, shared := setOf(others), 0
	for _, cell := range cells {
		if cell != "" && known[cell] {
			shared++
		}
	}
	return float64(shared) / float64(max(len(cells), 1))
}

// countsRows reports whether a column numbers three rows or more, from 0 or from 1.
func countsRows(cells []string) bool {
	if len(cells) < 3 {
		return false
	}
	from := slices.Index([]string{"0", "1"}, cells[0])
	for i, cell := range cells {
		if from < 0 || cell != strconv.Itoa(from+i) {
			return false
		}
	}
	return true
}

// isPath reports whether most targets are the number after their source. Such sources look just like an index.
func isPath(sources, targets []string) bool {
	steps := 0
	for i := range min(len(sources), len(targets)) {
		if from, err := strconv.Atoi(sources[i]); err == nil && targets[i] == strconv.Itoa(from+1) {
			steps++
		}
	}
	return 2*steps > len(sources)
}

var idSpace = regexp.MustCompile(`:(?:START|END)_ID\((.+)\)`)

// checkIDSpaces stops at a Neo4j header that numbers its two ends separately, where that would merge two vertices.
func (p *picker) checkIDSpaces() error {
	from, to := idSpace.FindStringSubmatch(p.Header[p.Source]), idSpace.FindStringSubmatch(p.Header[p.Target])
	if from == nil || to == nil || from[1] == to[1] ||
		p.Kinds[p.Source] != p.Kinds[p.Target] || p.Kinds[p.Source] != Numbers && overlap(p.Values(p.Source), p.Values(p.Target)) == 0 {
		return nil
	}
	return fmt.Errorf("the sources are ids of %s and the targets of %s, so one id may stand for two vertices; "+
		"give each side a prefix, or pass --columns %d,%d if they share no id", record.Quote(from[1]), record.Quote(to[1]), p.Source+1, p.Target+1)
}
