package document

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/table"
)

// Table has the nodes or the edges. It stores only the cells that are filled.
type Table struct {
	Names []string
	// Types are as the file declares them, or else as it writes the values. Those of the keys are Stored.
	Types []table.Type

	what     string
	most     int
	keys     int // the first columns, which every row fills: an id, or the two ends
	columns  map[string]int
	defaults [][]byte
	rows     []row
	cells    []cell
	text     []byte
}

// A row's cells run up to the next row's first, and a cell's text up to the next cell's.
type (
	row struct {
		first, line uint32
		undirected  bool
	}
	cell struct{ column, start uint32 }
)

// value is a cell that is not yet in a table.
type value struct {
	column int
	text   string
}

func newTable(what string, most int, keys ...string) Table {
	return Table{
		Names: keys, Types: make([]table.Type, len(keys)), defaults: make([][]byte, len(keys)),
		what: what, most: most, keys: len(keys), columns: map[string]int{},
	}
}

// Len gives the number of rows.
func (t *Table) Len() int { return len(t.rows) }

// Line gives the line on which a row starts.
func (t *Table) Line(i int) int { return int(t.rows[i].line) }

// Undirected reports whether an edge goes both ways.
func (t *Table) Undirected(i int) bool { return t.rows[i].undirected }

// Key gives a node's id, or an edge's source (0) or target (1).
func (t *Table) Key(i, column int) []byte { return t.cell(int(t.rows[i].first) + column) }

// Row fills in a cell for each column: its value, else the column's default, else nil.
func (t *Table) Row(i int, cells [][]byte) {
	copy(cells, t.defaults)
	end := len(t.cells)
	if i+1 < len(t.rows) {
		end = int(t.rows[i+1].first)
	}
	for c := int(t.rows[i].first); c < end; c++ {
		cells[t.cells[c].column] = t.cell(c)
	}
}

func (t *Table) cell(c int) []byte {
	end := uint32(len(t.text))
	if c+1 < len(t.cells) {
		end = t.cells[c+1].start
	}
	return t.text[t.cells[c].start:end:end]
}

// attribute finds or adds a column, and widens its type to take in another.
func (t *Table) attribute(name string, kind table.Type) (int, error) {
	if slices.Contains(t.Names[:t.keys], name) {
		name = "attr_" + name
	}
	column, ok := t.columns[name]
	if !ok {
		if column = len(t.Names); column == maxColumns {
			return 0, fmt.Errorf("the %ss have more attributes than the limit of %d columns", t.what, maxColumns)
		}
		t.columns[name], t.Names, t.Types, t.defaults = column, append(t.Names, name), append(t.Types, kind), append(t.defaults, nil)
	}
	switch was := t.Types[column]; {
	case was == kind:
	case was == table.Int && kind == table.Float || was == table.Float && kind == table.Int:
		t.Types[column] = table.Float
	default:
		t.Types[column] = table.Text
	}
	return column, nil
}

// set adds to values that of the key or the attribute with a name.
func (t *Table) set(values []value, name, text string, kind table.Type) (_ []value, err error) {
	column := slices.Index(t.Names[:t.keys], name)
	if column < 0 {
		column, err = t.attribute(name, kind)
	}
	return append(values, value{column, text}), err
}

// weighOne is for the formats in which an edge weighs 1 unless it says otherwise. It adds no column that would
// hide another of numbers, such as a length.
func (t *Table) weighOne() error {
	if _, ok := t.columns["weight"]; !ok && (slices.Contains(t.Types, table.Int) || slices.Contains(t.Types, table.Float)) {
		return nil
	}
	column, err := t.attribute("weight", table.Float)
	if err == nil && t.defaults[column] == nil {
		t.defaults[column] = []byte("1")
	}
	return err
}

// add adds a row. Several values of one attribute, as in a list or over time, become one text with | between them.
func (t *Table) add(line int, undirected bool, values []value) error {
	slices.SortStableFunc(values, func(a, b value) int { return cmp.Compare(a.column, b.column) })
	for key, name := range t.Names[:t.keys] {
		switch {
		case key >= len(values) || values[key].column != key || values[key].text == "":
			return errorAt(line, "the %s has no %s", t.what, name)
		case key+1 < len(values) && values[key+1].column == key:
			return errorAt(line, "the %s has more than one %s", t.what, name)
		}
	}
	if len(t.rows) == t.most {
		return errorAt(line, "the file has more %ss than the limit of %d; export them as a table", t.what, t.most)
	}
	t.rows = append(t.rows, row{uint32(len(t.cells)), uint32(line), undirected})
	for i, v := range values {
		if i > 0 && values[i-1].column == v.column {
			t.text, t.Types[v.column] = append(t.text, '|'), table.Text
		} else {
			t.cells = append(t.cells, cell{uint32(v.column), uint32(len(t.text))})
		}
		if t.text = append(t.text, v.text...); uint64(len(t.text)) > math.MaxUint32 {
			return errorAt(line, "the %ss hold more text than the limit of 4 GiB", t.what)
		}
	}
	return nil
}

// typeOf gives the type of a value that is written without quotes.
func typeOf(word string) table.Type {
	if _, err := strconv.ParseInt(word, 10, 64); err == nil {
		return table.Int
	}
	if _, err := strconv.ParseFloat(word, 64); err == nil {
		return table.Float
	}
	return table.Text
}
