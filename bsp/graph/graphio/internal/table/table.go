// Package table writes tables of results as text, and is where the Parquet writer plugs in.
package table

import "io"

// Column is graphio.Column.
type Column struct {
	Name   string
	Ints   []int64
	Floats []float64
	Texts  []string
	Nulls  []bool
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
}

// Len gives the number of rows.
func (c Column) Len() int { return max(len(c.Ints), len(c.Floats), len(c.Texts)) }

// Writer writes one part of a table. Write gets at least one column, and all of one length.
type Writer interface {
	Write(columns []Column) error
	Close() error
}

// NewParquet is nil unless the program imports the parquet package.
var NewParquet func(w io.Writer, workers int) Writer
