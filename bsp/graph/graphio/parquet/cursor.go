package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/parquet-go/parquet-go"

	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// cursor reads one column of one row group, a run of rows at a time.
type cursor struct {
	*column
	reader parquet.ColumnChunkValueReader
	values []parquet.Value

	// A run is in ints if the column is signed, in floats if it is of floats, and otherwise in letters.
	ints    []int64
	floats  []float64 // NaN for a null, since a data frame means the same by both
	letters []byte
	ends    []int  // of each cell in letters, after a 0
	nulls   []bool // of ints; empty if the run has none

	scratch []byte
}

func newCursor(c *column) *cursor { return &cursor{column: c, values: make([]parquet.Value, 512)} }

func (c *cursor) open(group parquet.RowGroup) {
	c.reader = parquet.NewColumnChunkValueReader(group.ColumnChunks()[c.Index()])
}

func (c *cursor) close() {
	if c.reader != nil {
		c.reader.Close()
		c.reader = nil
	}
}

// load decodes the next n rows.
func (c *cursor) load(n int) error {
	c.ints, c.floats, c.letters, c.ends, c.nulls = c.ints[:0], c.floats[:0], c.letters[:0], append(c.ends[:0], 0), c.nulls[:0]
	for left := n; left > 0 && c.form != null; {
		got, err := c.reader.ReadValues(c.values[:min(left, len(c.values))])
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return fmt.Errorf("reading the Parquet column %q: %w", c.Name(), err)
		}
		c.keep(c.values[:got], n)
		left -= got
	}
	return nil
}

// keep adds values to a run of n, since they last only until the next page is read.
func (c *cursor) keep(values []parquet.Value, n int) {
	switch c.form {
	case signed:
		for _, v := range values {
			if v.IsNull() {
				c.nulls = append(c.nulls, make([]bool, n-len(c.nulls))...)
				c.nulls[len(c.ints)] = true
			}
			c.ints = append(c.ints, integer(v))
		}
	case float:
		for _, v := range values {
			x := math.NaN()
			if !v.IsNull() {
				x = c.float(v)
			}
			c.floats = append(c.floats, x)
		}
	default:
		for _, v := range values {
			if !v.IsNull() {
				c.letters = c.appendText(c.letters, v)
			}
			c.ends = append(c.ends, len(c.letters))
		}
	}
}

// cell gives a row of the run as a text file would have it, or nothing for a null. It is valid until the next call.
func (c *cursor) cell(i int) []byte {
	switch {
	case c.form == null, len(c.nulls) > 0 && c.nulls[i], c.form == float && math.IsNaN(c.floats[i]):
		return nil
	case c.form == signed:
		c.scratch = strconv.AppendInt(c.scratch[:0], c.ints[i], 10)
	case c.form != float:
		return c.letters[c.ends[i]:c.ends[i+1]]
	case c.isExact(c.floats[i]):
		c.scratch = strconv.AppendInt(c.scratch[:0], int64(c.floats[i]), 10)
	default:
		// The fewest digits of a float's own width, so that a stored 0.1 equals the 0.1 of a condition.
		c.scratch = strconv.AppendFloat(c.scratch[:0], c.floats[i], 'f', -1, max(c.bits, 32))
	}
	return c.scratch
}

// checkID refuses a number that cannot be trusted to name one vertex.
func (c *cursor) checkID(i int) error {
	if c.form == float && !c.isExact(c.floats[i]) && !math.IsNaN(c.floats[i]) || c.scale > 0 && bytes.IndexByte(c.cell(i), '.') >= 0 {
		return fmt.Errorf("the id %s in the column %q is a fraction, or may have been rounded; store ids as integers, decimals or text",
			record.Quote(c.cell(i)), c.Name())
	}
	return nil
}
