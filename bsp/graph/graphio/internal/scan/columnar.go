package scan

import (
	"io"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/layout"
)

// Columnar is a file of typed columns, stored in groups of rows.
type Columnar interface {
	Layout() *layout.Layout
	// Rows reads the groups that start in the bytes [from, to).
	Rows(from, to int64) (Rows, error)
}

// Rows is a run of a columnar file's rows.
type Rows interface {
	// Next fills an empty batch with some rows, or gives io.EOF.
	Next(batch *Builder) (Tally, error)
	Close()
}

// OpenParquet is nil unless the program imports the parquet package.
var OpenParquet func(data io.ReaderAt, size int64, req layout.Request) (Columnar, error)
