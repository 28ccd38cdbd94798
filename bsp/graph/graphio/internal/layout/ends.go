package layout

import (
	"slices"
	"strings"
)

// mostNameless is how many columns are read without names: the ends, a weight and a time.
const mostNameless = 4

// findEnds takes the columns with known names, else the first two if nothing else could be an end.
func (p *picker) findEnds() error {
	free := where(len(p.Kinds), func(c int) bool { return p.Kinds[c] != Blank && (p.named || c < p.Width) })
	for p.named && len(free) > 2 && isNameless(p.names[free[0]]) && p.Kinds[free[0]] != Words {
		free = free[1:]
	}
	if len(free) > 2 {
		free = slices.DeleteFunc(free, func(c int) bool { return weightWords.has(p.name(c)) })
	}
	if len(free) < 2 {
		free = []int{0, 1} // the rows will say what they lack
	}
	p.Source, p.Target = free[0], free[1]
	switch found := p.knownEnds(); {
	case len(found) == 1:
		p.Source, p.Target = found[0].source, found[0].target
	case len(found) > 1:
		return p.choose("more than one pair of columns could be the source and the target")
	case namesVertex(p.name(p.Source)) && labelWords.has(p.name(p.Target)):
		return p.choose("the header is that of a list of vertices", answer{meaning: "If it is one, give the file to --vertices"})
	case p.misnamed(free[2:]) || len(free) > 2 && (p.isMatrix(free) || p.rivalled(free[2:])):
		return p.choose("nothing shows which columns are the source and the target",
			answer{meaning: "If an id is cut in two, quote it. If a row is not one edge, as in a matrix, save the file with a row for each edge"})
	default:
		p.Guessed = p.named
	}
	return nil
}

// knownEnds gives the best pairs of known names: bare ones, else those in front, else ids rather than their names.
func (p *picker) knownEnds() []pair {
	found := pairs(p.names)
	if slices.ContainsFunc(found, func(one pair) bool { return one.stem == "" }) {
		return slices.DeleteFunc(found, func(one pair) bool { return one.stem != "" })
	}
	if front := frontPair(p.names); front != nil || p.alike(p.Source, p.Target) {
		return front
	}
	if len(found) == 2 {
		found = prefer(found, func(one pair) bool {
			thing, ok := strings.CutSuffix(one.stem, "id")
			return ok && (found[0].stem == thing+"name" || found[1].stem == thing+"name")
		})
	}
	if len(found) == 1 && !idEndings.end(found[0].stem) && min(found[0].source, found[0].target) > p.Target {
		found = append(found, pair{source: p.Source, target: p.Target})
	}
	return found
}

func (p *picker) alike(a, b int) bool { return p.name(a) != "" && oneStem(p.names[a], at(p.names, b)) }

// misnamed reports whether a name speaks against the first two columns.
func (p *picker) misnamed(later []int) bool {
	first, second := p.name(p.Source), p.name(p.Target)
	starts := func(name string, end int) bool {
		return slices.ContainsFunc(endWords[end], func(word string) bool { return strings.HasPrefix(name, word) })
	}
	return isEnd(first, 1) || isEnd(second, 0) || starts(first, 1) && starts(second, 0) ||
		p.named && len(later) > 0 && !p.alike(p.Source, p.Target) && (isIndex(p.names[p.Source]) || isNoID(first) || isNoID(second) ||
			slices.ContainsFunc(later, func(c int) bool { return isEnd(p.names[c], 0) || isEnd(p.names[c], 1) }))
}

// rivalled reports whether one of the later columns could be an end as well as one of the first two.
func (p *picker) rivalled(later []int) bool {
	first, second := p.values(p.Source), p.values(p.Target)
	if !p.named && len(later)+2 > mostNameless || slices.ContainsFunc(slices.Concat(first, second), isFraction) {
		return true
	}
	isID := func(c int) bool { return strings.HasSuffix(p.name(c), "id") }
	return slices.ContainsFunc(later, func(c int) bool {
		switch cells := p.values(c); {
		case p.named && (isNoID(p.name(c)) || isIndex(p.names[c]) || isID(p.Source) && isID(p.Target) && !isID(c)),
			slices.ContainsFunc(cells, isFraction) || share(cells, isDictionary) == 1 || share(cells, date.MatchString) == 1:
			return false
		case p.Kinds[p.Source] != p.Kinds[p.Target]:
			return true
		case p.Kinds[c] != p.Kinds[p.Target]:
			return false
		case p.alike(p.Source, p.Target):
			return p.alike(p.Target, c)
		default:
			// Without names, integers after the ends are weights, unless the first column seems to number the rows.
			return p.named || p.Kinds[c] == Words ||
				countsRows(first) && !isPath(first, second) && overlap(second, cells) > overlap(second, first)
		}
	})
}

// isMatrix reports whether the columns are a square with 0 on its diagonal.
func (p *picker) isMatrix(columns []int) bool {
	return len(p.values(0)) == len(columns) && where(len(columns), func(i int) bool { return at(p.values(columns[i]), i) != "0" }) == nil
}
