// Package property holds the columns that edges and vertices have beside their ids, and reads them into a program's structs.
package property

import (
	"cmp"
	"math"
	"strconv"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
)

// Column has a word for each row: an integer, the bits of a float, or an index into Texts. So it holds no
// pointer for a row, and a text that many rows have is there once.
type Column struct {
	// Its Type is Int, Float or Text.
	graphio.Property
	Words []int64
	Texts []string
	// Nulls is nil, or says which rows have no value.
	Nulls []bool
}

// Null reports whether a row has no value.
func (c *Column) Null(row int) bool { return c.Nulls != nil && c.Nulls[row] }

// Float returns a value of a column of floats.
func (c *Column) Float(row int) float64 { return math.Float64frombits(uint64(c.Words[row])) }

// Text returns a value of a column of texts, or "" if there is none.
func (c *Column) Text(row int) string {
	if c.Null(row) {
		return ""
	}
	return c.Texts[c.Words[row]]
}

// Compare orders two rows, with no value first. It gives 0 only if nothing can tell them apart.
func (c *Column) Compare(a, b int) int {
	switch nullA, nullB := c.Null(a), c.Null(b); {
	case nullA && nullB:
		return 0
	case nullA:
		return -1
	case nullB:
		return 1
	case c.Type == graphio.Text:
		return cmp.Compare(c.Text(a), c.Text(b))
	case c.Type == graphio.Float && cmp.Compare(c.Float(a), c.Float(b)) != 0:
		return cmp.Compare(c.Float(a), c.Float(b))
	}
	return cmp.Compare(c.Words[a], c.Words[b])
}

// Quote writes a value for a message.
func (c *Column) Quote(row int) string {
	switch c.Type {
	case graphio.Text:
		return strconv.Quote(c.Text(row))
	case graphio.Float:
		return strconv.FormatFloat(c.Float(row), 'g', -1, 64)
	}
	return strconv.FormatInt(c.Words[row], 10)
}

// Cells returns the column as tables have it.
func (c *Column) Cells() graphio.Column {
	cells := graphio.Column{Name: c.Name, Nulls: c.Nulls}
	switch c.Type {
	case graphio.Text:
		cells.Texts = make([]string, len(c.Words))
		for row := range cells.Texts {
			cells.Texts[row] = c.Text(row)
		}
	case graphio.Float:
		cells.Floats = make([]float64, len(c.Words))
		for row := range cells.Floats {
			cells.Floats[row] = c.Float(row)
		}
	default:
		cells.Ints = c.Words
	}
	return cells
}
