// Package table writes tables of results as text, and is where the Parquet writer plugs in.
package table

import (
	"io"
	"math"
	"strconv"
)

// Column is graphio.Column.
type Column struct {
	Name   string
	Ints   []int64
	Floats []float64
	Texts  []string
	Nulls  []bool

	Vectors []float32
	Width   int

	Unsigned, Infinite bool
}

// Type is graphio.Type.
type Type uint8

// The types, which graphio documents.
const (
	Stored Type = iota
	Int
	Float
	Text
	Bool
	Time
)

// Property is graphio.Property.
type Property struct {
	Name string
	Type Type
	// Required makes a cell without a value an error.
	Required bool
}

// Len gives the number of rows.
func (c Column) Len() int {
	return max(len(c.Ints), len(c.Floats), len(c.Texts), len(c.Vectors)/max(c.Width, 1))
}

// Vector returns a row of Vectors.
func (c *Column) Vector(row int) []float32 { return c.Vectors[row*c.Width : (row+1)*c.Width] }

// Null reports whether a row has no value.
func (c *Column) Null(row int) bool { return len(c.Nulls) > 0 && c.Nulls[row] }

// Empty returns a column of the same name and type, without rows.
func (c Column) Empty() Column {
	c.Ints, c.Floats, c.Texts, c.Nulls = c.Ints[:0:0], c.Floats[:0:0], c.Texts[:0:0], c.Nulls[:0:0]
	c.Vectors = c.Vectors[:0:0]
	return c
}

// Append adds a row of another column of the same type.
func (c *Column) Append(from *Column, row int) {
	switch {
	case len(from.Ints) > 0:
		c.Ints = append(c.Ints, from.Ints[row])
	case len(from.Floats) > 0:
		c.Floats = append(c.Floats, from.Floats[row])
	case from.Width > 0:
		c.Vectors = append(c.Vectors, from.Vector(row)...)
	default:
		c.Texts = append(c.Texts, from.Texts[row])
	}
	if c.Nulls != nil {
		c.Nulls = append(c.Nulls, from.Null(row))
	}
}

// AppendInt writes a row of Ints in full.
func (c *Column) AppendInt(text []byte, row int) []byte {
	if c.Unsigned {
		return strconv.AppendUint(text, uint64(c.Ints[row]), 10)
	}
	return strconv.AppendInt(text, c.Ints[row], 10)
}

// AppendVector writes a row of Vectors as an array of JSON, which has no word for a number that is not finite.
func (c *Column) AppendVector(text []byte, row int) []byte {
	text = append(text, '[')
	for i, x := range c.Vector(row) {
		if i > 0 {
			text = append(text, ',')
		}
		if math.Abs(float64(x)) <= math.MaxFloat32 {
			text = strconv.AppendFloat(text, float64(x), 'g', -1, 32)
		} else {
			text = append(text, "null"...)
		}
	}
	return append(text, ']')
}

// Writer writes one part of a table. Write gets at least one column, and all of one length.
type Writer interface {
	Write(columns []Column) error
	Close() error
}

// NewParquet is nil unless the program imports the parquet package.
var NewParquet func(w io.Writer, workers int) Writer
