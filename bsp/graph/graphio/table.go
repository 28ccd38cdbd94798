package graphio

import (
	"fmt"
	"io"
)

// Column is a named column of results. At most one of its slices is in use.
type Column struct {
	Name   string
	Ints   []int64
	Floats []float64
	Texts  []string
}

// Len gives the number of rows.
func (c Column) Len() int { return max(len(c.Ints), len(c.Floats), len(c.Texts)) }

// TableWriter writes one task's part of a table of results.
type TableWriter struct {
	text *textTable
}

// NewTableWriter starts a part in the format "tsv", "csv", "jsonl" or "parquet", formatted on the given
// number of goroutines.
//
// Text parts can be joined end to end. The one that is first in a file meant to stand alone gets a row of
// column names, in TSV and CSV; the parts in a folder have none.
func NewTableWriter(w io.Writer, format string, first bool, workers int) (*TableWriter, error) {
	switch format {
	case "tsv", "csv", "jsonl":
		return &TableWriter{text: &textTable{w: w, format: format, header: first && format != "jsonl", workers: max(workers, 1)}}, nil
	}
	return nil, fmt.Errorf("unknown result format %q: use tsv, csv, jsonl or parquet", format)
}

// Write adds rows. Every call must have the same columns, all of one length. A task without rows should
// still call it once, with empty slices that are not nil, since the names and types come from here.
func (t *TableWriter) Write(columns []Column) error {
	for _, c := range columns {
		if c.Len() != columns[0].Len() {
			return fmt.Errorf("column %s has %d rows, but %s has %d", c.Name, c.Len(), columns[0].Name, columns[0].Len())
		}
	}
	if len(columns) == 0 {
		return nil
	}
	return t.text.write(columns)
}

// Close ends the part. It does not close the underlying writer.
func (t *TableWriter) Close() error { return nil }

// Guarded counts the CSV cells that got an apostrophe in front, so that no spreadsheet runs them as formulas.
func (t *TableWriter) Guarded() int64 { return t.text.guarded }
