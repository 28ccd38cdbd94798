package scan

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/layout"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/number"
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// words is a small set. For each first byte it has a bit for each length, so one load turns most cells away.
type words struct {
	list    []string
	lengths [256]uint32
}

func (w *words) add(list ...string) {
	for _, word := range list {
		if word != "" {
			w.list = append(w.list, word)
			w.lengths[word[0]] |= 1 << (len(word) & 31)
		}
	}
}

func (w *words) has(cell []byte) bool {
	if len(cell) > 0 && w.lengths[cell[0]]>>(len(cell)&31)&1 != 0 {
		for _, word := range w.list { // Unlike slices.Contains, this lets the fast loops inline the method.
			if word == string(cell) {
				return true
			}
		}
	}
	return false
}

// learnNulls sets the words that are no value, and those that are suspected of it.
func (r *Rules) learnNulls() {
	r.missing.add(r.req.Missing...)
	for _, word := range layout.UsualNulls {
		// Whoever declares null means NULL too.
		if slices.ContainsFunc(r.req.Missing, func(declared string) bool { return strings.EqualFold(declared, word) }) {
			r.missing.add(word)
		} else if r.tabular && !r.AsWritten {
			r.suspects.add(word)
		}
	}
}

func (r *Rules) isMissing(cell []byte) bool { return len(cell) == 0 || r.missing.has(cell) }

func (r *Rules) missesNumbers() bool {
	return slices.ContainsFunc(r.missing.list, func(word string) bool { return number.Is([]byte(word)) })
}

// IsNullWord reports whether [Rules.Row] would take an id for no value, or suspect that it is none.
func (r *Rules) IsNullWord(id []byte) bool { return r.missing.has(id) || r.suspects.has(id) }

// takesFloats reports whether an id such as 2.0 is the integer, which a data frame wrote as a float.
func (r *Rules) takesFloats() bool { return r.tabular && r.Numeric && !r.AsWritten }

// id gives the id in a column of the row in hand, or nil if it is missing. End is 0 for a source and 1 for a target.
func (r *Rules) id(b *Builder, column, end int) ([]byte, error) {
	id := r.cells[column]
	if n := len(id); n > 2 && id[n-1] == '0' && r.takesFloats() && !r.missing.has(id) {
		id = number.WithoutZeroFraction(id)
	}
	switch d := r.Declared; {
	case r.req.Missing != nil && r.isMissing(id):
		return nil, nil
	case len(id) == 0:
		return nil, errors.New("an id is empty or null; pass --missing= to add only the other end of such a row")
	case d != nil && (d.Numbered || d.Sides[0] != ""):
		if _, err := r.vertexNumber(id, [2]int64{d.Sources, d.Targets}[end]); err != nil {
			return nil, err
		}
	default:
		if err := r.checkID(id); err != nil {
			return nil, err
		}
	}
	if !r.lasting {
		id = b.Keep(id)
	}
	return id, nil
}

func (r *Rules) checkID(id []byte) error {
	if isInt(id) {
		return nil
	}
	damage := r.Damage(id)
	switch {
	case damage != "" && layout.LooksNull(string(id)):
		return fmt.Errorf("the id %s %s; pass --missing %s if it stands for no value, or --format edges to take ids as they are",
			record.Quote(id), damage, shellWord(id))
	case damage != "":
		return fmt.Errorf("the id %s %s; correct it, or pass --format edges to take ids as they are", record.Quote(id), damage)
	case r.suspects.has(id) && r.req.Missing != nil:
		r.tally.Suspects++
	case r.suspects.has(id):
		return fmt.Errorf("the id %s looks like a missing value; pass --missing %s if it is one, or --missing= if it is a name",
			record.Quote(id), shellWord(id))
	case r.clean && len(id) > 0:
		return nil
	}
	return CheckID(id)
}

// shellWord spells one of the usual words for null so that it can be pasted into a command.
func shellWord(word []byte) string {
	if bytes.ContainsAny(word, `\<#`) {
		return "'" + string(word) + "'"
	}
	return string(word)
}

// CheckID says what is wrong with an id, if anything is.
func CheckID(id []byte) error {
	switch {
	case len(id) == 0:
		return errors.New("an id is empty")
	case bytes.IndexByte(id, 0) >= 0:
		return fmt.Errorf("the id %s holds a NUL byte", record.Quote(id))
	case !utf8.Valid(id):
		return fmt.Errorf("the id %s is not UTF-8; save the file in that encoding", record.Quote(id))
	}
	return nil
}

func (r *Rules) vertexNumber(id []byte, most int64) (int64, error) {
	n, ok := number.Int(id)
	switch {
	case !ok:
		return 0, fmt.Errorf("%s is not a vertex number", record.Quote(id))
	case r.Declared.Numbered && (n < 1 || n > most):
		return 0, fmt.Errorf("vertex %d is outside the range 1 to %d that the file declares", n, most)
	}
	return n, nil
}

func isInt(text []byte) bool {
	_, ok := number.Int(text)
	return ok
}
