// Package filter decides which rows a condition such as "type == 'FEE' and amount >= 100" keeps. Cells are text, and
// each is read as the type of what it is compared with.
package filter

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// truth is ordered so that, as in SQL, "and" is the least of its parts, "or" the greatest, and "not" the negation.
type truth int8

const (
	no truth = iota - 1
	unknown
	yes
)

type test func(cells [][]byte) (truth, error)

// Filter is a condition on the rows of one table. It is safe for concurrent use.
type Filter struct {
	// Columns has the places of the cells that it looks at. They may repeat.
	Columns []int
	test    test
}

// Keeps reports whether the condition holds. A cell that is empty, or past the end of the row, has no value.
func (f *Filter) Keeps(cells [][]byte) (bool, error) {
	t, err := f.test(cells)
	return t == yes && err == nil, err
}

// Bind finds the condition's columns in a header. The mark is that of the cells' fractions: ',' or else the point.
func (e *Expr) Bind(header []string, decimalMark byte) (_ *Filter, err error) {
	f := &Filter{}
	if f.test, err = (binder{f, header, cmp.Or(decimalMark, '.')}).bind(e.root); err != nil {
		return nil, err
	}
	return f, nil
}

type binder struct {
	filter *Filter
	header []string
	mark   byte
}

func (b binder) bind(n *node) (test, error) {
	if n.parts != nil {
		return b.join(n)
	}
	at, err := b.find(n.column, false)
	if err != nil {
		return nil, err
	}
	if n.op == "null" {
		return func(cells [][]byte) (truth, error) {
			if len(cell(cells, at)) == 0 {
				return yes, nil
			}
			return no, nil
		}, nil
	}
	switch first := n.operands[0]; first.kind {
	case aColumn:
		other, err := b.find(first, true)
		return b.pair(n, at, other), err
	case aNumber:
		return b.numbers(n, at), nil
	case aTime:
		return against(n, at, Time, cmp.Compare[int64]), nil
	case aBool:
		return against(n, at, Bool, cmp.Compare[int64]), nil
	}
	return texts(n, at), nil
}

func (b binder) join(n *node) (_ test, err error) {
	parts := make([]test, len(n.parts))
	for i, part := range n.parts {
		if parts[i], err = b.bind(part); err != nil {
			return nil, err
		}
	}
	if n.op == "not" {
		return func(cells [][]byte) (truth, error) {
			t, err := parts[0](cells)
			return -t, err
		}, nil
	}
	decisive := no
	if n.op == "or" {
		decisive = yes
	}
	return func(cells [][]byte) (truth, error) {
		result := -decisive
		for _, part := range parts {
			t, err := part(cells)
			if t == decisive || err != nil {
				return t, err
			}
			if t == unknown {
				result = unknown
			}
		}
		return result, nil
	}, nil
}

func cell(cells [][]byte, at int) []byte {
	if at < len(cells) {
		return cells[at]
	}
	return nil
}

func badCell(column operand, text []byte, err error) error {
	return fmt.Errorf("%s in the column %s %w", record.Quote(text), record.Quote(column.text), err)
}

// against tests a column against the node's constants, which are of the type that parse reads.
func against[T any](n *node, at int, parse func([]byte) (T, error), compare func(a, b T) int) test {
	constants := make([]T, len(n.operands))
	for i, o := range n.operands {
		constants[i], _ = parse([]byte(o.text)) // The parser has checked it.
	}
	return search(n, at, constants, parse, compare)
}

func search[T any](n *node, at int, constants []T, parse func([]byte) (T, error), compare func(a, b T) int) test {
	slices.SortFunc(constants, compare)
	return func(cells [][]byte) (truth, error) {
		text := cell(cells, at)
		if len(text) == 0 {
			return unknown, nil
		}
		value, err := parse(text)
		if err != nil {
			return no, badCell(n.column, text, err)
		}
		nearest := 0
		if len(constants) > 1 {
			nearest, _ = slices.BinarySearchFunc(constants[:len(constants)-1], value, compare)
		}
		return n.accepts[1+compare(value, constants[nearest])], nil
	}
}

func texts(n *node, at int) test {
	if n.op == "in" || n.accepts.ranks() {
		return against(n, at, func(text []byte) ([]byte, error) { return text, nil }, bytes.Compare)
	}
	// The commonest test takes half the time without the calls of the general one.
	want, same, other := n.operands[0].text, n.accepts[1], n.accepts[0]
	return func(cells [][]byte) (truth, error) {
		switch text := cell(cells, at); {
		case len(text) == 0:
			return unknown, nil
		case string(text) == want:
			return same, nil
		}
		return other, nil
	}
}

func (b binder) numbers(n *node, at int) test {
	constants := make([]number, len(n.operands))
	for i, o := range n.operands {
		constants[i], _ = parseNumber([]byte(o.text), '.')
	}
	general := search(n, at, constants, func(text []byte) (number, error) {
		if value, ok := parseNumber(text, b.mark); ok {
			return value, nil
		}
		return number{}, notNumber(text, b.mark)
	}, compareNumbers)
	if n.op == "in" {
		return general
	}
	// Short numbers need no digits to break a tie, which halves the time.
	limit, accepts, mark := constants[0].value, n.accepts, b.mark
	return func(cells [][]byte) (truth, error) {
		if value, ok := shortNumber(cell(cells, at), mark); ok {
			return accepts[1+cmp.Compare(value, limit)], nil
		}
		return general(cells)
	}
}

// pair compares two columns: as numbers if both cells are, as times if both are, or else as text.
func (b binder) pair(n *node, at, other int) test {
	return func(cells [][]byte) (truth, error) {
		left, right := cell(cells, at), cell(cells, other)
		if len(left) == 0 || len(right) == 0 {
			return unknown, nil
		}
		if x, ok := parseNumber(left, b.mark); ok {
			if y, ok := parseNumber(right, b.mark); ok {
				return n.accepts[1+compareNumbers(x, y)], nil
			}
		}
		if x, ok := instant(left); ok {
			if y, ok := instant(right); ok {
				return n.accepts[1+cmp.Compare(x, y)], nil
			}
		}
		if n.accepts.ranks() && localDate.Match(left) {
			return no, badCell(n.column, left, errLocalDate)
		}
		if n.accepts.ranks() && localDate.Match(right) {
			return no, badCell(n.operands[0], right, errLocalDate)
		}
		return n.accepts[1+bytes.Compare(left, right)], nil
	}
}
