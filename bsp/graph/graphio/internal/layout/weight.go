package layout

import (
	"slices"
	"strings"
)

// findWeight takes the column with the best name, else the only other column of numbers.
func (p *picker) findWeight() error {
	columns := p.Width
	free := func(test func(c int) bool) []int {
		return where(columns, func(c int) bool { return p.Kinds[c] != Blank && !p.taken(c) && test(c) })
	}
	if free(func(c int) bool { return p.mayWeigh(c) || weightWords.has(p.name(c)) }) == nil {
		columns = len(p.Kinds) // Only now may a folder be the weight.
	}
	found := free(func(c int) bool { return weightWords.has(p.name(c)) })
	switch {
	case found != nil || p.req.Columns != nil && (!p.req.NeedWeights || !p.named): // Two chosen columns mean no weight, if the program can do without.
	case p.named:
		if found = free(func(c int) bool { return lengthWords.has(p.name(c)) }); found == nil {
			found = free(p.mayWeigh)
		}
		if len(found) == 1 && strings.Contains(p.name(found[0]), "time") {
			found = nil // it may say how long, or when
		}
	default:
		// Without names the weight follows the ids, and only a time may follow the weight.
		found = free(func(c int) bool { return c < p.Width })
		if len(found) > 1 && (p.Kinds[found[1]] == Words || !slices.ContainsFunc(p.values(found[1]), isNoEpoch)) {
			found = found[:1]
		} else if found == nil && p.req.NeedWeights {
			return errNoWeights
		}
	}
	switch {
	case len(found) == 1:
		p.Weight = found[0]
	case len(found) > 1:
		return p.choose("more than one column could be the weight")
	case p.req.NeedWeights:
		return p.choose("this algorithm needs weights, and no column is known to hold them")
	}
	return nil
}

// isNoEpoch reports whether a cell is too short for a Unix time.
func isNoEpoch(cell string) bool { return cell != "" && len(cell) < len("100000000") }

// mayWeigh reports whether a column of the file has numbers, and is not named as an id, a date or a row's number.
func (p *picker) mayWeigh(c int) bool {
	name := p.name(c)
	numbersRows := c < p.Source && (isNameless(p.names[c]) || !isNoID(name) && countsRows(p.values(c)))
	return c < p.Width && p.Kinds[c] != Words && !isAside(name) && !indexWords.has(name) && !strings.HasSuffix(name, "id") && !numbersRows
}
