package scan

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/number"
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// usualNulls are what databases, data frames and spreadsheets write for no value. Other cases of them are left
// out, since Na, Nan and none are as likely to be names.
var usualNulls = []string{"NULL", "null", "Null", `\N`, "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "None"}

// nulls are the words that cannot pass for ids: those that the user declared missing, or else the usual ones.
type nulls struct {
	words    []string
	declared bool
	sieve
}

func newNulls(declared []string, suspicious bool) nulls {
	n := nulls{words: slices.Clone(declared), declared: declared != nil}
	for _, word := range usualNulls {
		// Whoever declares null means NULL too.
		if declared == nil && suspicious || slices.ContainsFunc(declared, func(d string) bool { return strings.EqualFold(d, word) }) {
			n.words = append(n.words, word)
		}
	}
	for _, word := range n.words {
		n.add(word)
	}
	return n
}

func (n *nulls) has(cell []byte) bool {
	return len(cell) > 0 && n.mayHave(cell) && slices.Contains(n.words, string(cell))
}

func (n *nulls) isMissing(cell []byte) bool { return len(cell) == 0 || n.declared && n.has(cell) }

// sieve tells most cells from a few words with one load. For each first byte, it has a bit for each length.
type sieve [256]uint32

func (s *sieve) add(word string) {
	if word != "" {
		s[word[0]] |= 1 << (len(word) & 31)
	}
}

func (s *sieve) mayHave(cell []byte) bool { return s[cell[0]]>>(len(cell)&31)&1 != 0 }

// IsNullWord reports whether [Rules.Row] would take an id for no value, or stop at it in case it is none.
func (r *Rules) IsNullWord(id []byte) bool { return r.nulls.has(id) }

// id gives the id in a column of the row in hand, or nil if it is missing. End is 0 for a source and 1 for a target.
func (r *Rules) id(b *Builder, column, end int) ([]byte, error) {
	id := r.cells[column]
	if r.tabular && r.Numeric && !r.AsWritten && !r.nulls.has(id) {
		id = number.WithoutZeroFraction(id)
	}
	switch d := r.Declared; {
	case r.nulls.declared && r.nulls.isMissing(id):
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
	case damage != "" && isUsualNull(id):
		return fmt.Errorf("the id %s %s; pass --missing %s if it stands for no value, or --format edges to take ids as they are",
			record.Quote(id), damage, shellWord(id))
	case damage != "":
		return fmt.Errorf("the id %s %s; correct it, or pass --format edges to take ids as they are", record.Quote(id), damage)
	case r.nulls.has(id):
		return fmt.Errorf("the id %s looks like a missing value; pass --missing %s if it is one, or --missing= if it is a name",
			record.Quote(id), shellWord(id))
	case r.clean && len(id) > 0:
		return nil
	}
	return CheckID(id)
}

func isUsualNull(cell []byte) bool {
	return slices.ContainsFunc(usualNulls, func(word string) bool { return strings.EqualFold(word, string(cell)) })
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
