package graphio

import (
	"fmt"
	"io"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/table"
)

// Column is a named column of a table. One of Ints, Floats, Texts and Vectors is in use, and the others are nil.
// Vectors is for results only: it has Width numbers for each row, null or not. Nulls is
// nil, or says which rows have no value; it is part of the type, so it is nil in all parts of a table or in none.
// Unsigned says that Ints holds the bits of uint64s. Infinite says that a null stands for infinity, which text
// formats write as they do for Floats. Its method Len gives the number of rows.
type Column = table.Column

// TableWriter writes one task's part of a table of results.
type TableWriter struct{ part table.Writer }

// NewTableWriter starts a part in the format "tsv", "csv", "jsonl" or "parquet", made on the given number
// of goroutines.
//
// Text parts can be joined end to end. Set first, from bsp.Peer.BeginsFile, for the part that starts a file
// meant to stand alone: in TSV and CSV it gets a row of column names.
func NewTableWriter(w io.Writer, format string, first bool, workers int) (*TableWriter, error) {
	switch workers = max(workers, 1); format {
	case "tsv", "csv", "jsonl":
		return &TableWriter{table.NewText(w, format, first, workers)}, nil
	case "parquet":
		if table.NewParquet == nil {
			return nil, errNoParquet
		}
		return &TableWriter{table.NewParquet(w, workers)}, nil
	}
	return nil, fmt.Errorf("unknown result format %q: use tsv, csv, jsonl or parquet", format)
}

// Write adds rows. Every call must have the same columns, all of one length. A task without rows should
// still call it once, with empty slices that are not nil, since the names and types come from here.
func (t *TableWriter) Write(columns []Column) error {
	if len(columns) == 0 {
		return nil
	}
	for _, c := range columns {
		if c.Len() != columns[0].Len() {
			return fmt.Errorf("column %s has %d rows, but %s has %d", c.Name, c.Len(), columns[0].Name, columns[0].Len())
		}
		if c.Nulls != nil && len(c.Nulls) != c.Len() {
			return fmt.Errorf("column %s has %d rows, but its Nulls has %d", c.Name, c.Len(), len(c.Nulls))
		}
	}
	return t.part.Write(columns)
}

// Close ends the part. It does not close the underlying writer.
func (t *TableWriter) Close() error { return t.part.Close() }

// Guarded counts the CSV cells that got an apostrophe in front, so that no spreadsheet runs them as formulas.
func (t *TableWriter) Guarded() int64 {
	if text, ok := t.part.(*table.TextWriter); ok {
		return text.Guarded
	}
	return 0
}

// GuardNote tells the user about the given number of guarded cells.
func GuardNote(cells int64) string {
	return fmt.Sprintf("a ' was put before cells that a spreadsheet would run as formulas (%d); .tsv, .jsonl and .parquet are exact", cells)
}
