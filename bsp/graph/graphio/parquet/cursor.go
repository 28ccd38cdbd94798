package parquet

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"

	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// cursor reads one column of one row group, a run of rows at a time.
type cursor struct {
	*column
	pages parquet.Pages
	// The rows of page from taken on are yet to be read. Reader is nil if they can be copied in bulk.
	page   parquet.Page
	taken  int
	reader parquet.ValueReader
	values []parquet.Value

	// A run is in ints if the column is of integers, in floats if it is of floats, and otherwise in letters.
	ints    []int64
	floats  []float64 // NaN for a null, since a data frame means the same by both
	letters []byte
	ends    []int  // of each cell in letters, after a 0
	nulls   []bool // of ints; empty if the run has none

	scratch []byte
}

func newCursor(c *column) *cursor { return &cursor{column: c, values: make([]parquet.Value, 512)} }

func (c *cursor) open(group parquet.RowGroup) { c.pages = group.ColumnChunks()[c.Index()].Pages() }

func (c *cursor) close() {
	if c.dropPage(); c.pages != nil {
		c.pages.Close()
		c.pages = nil
	}
}

func (c *cursor) dropPage() {
	parquet.Release(c.page)
	c.page, c.taken, c.reader = nil, 0, nil
}

// load decodes the next n rows.
func (c *cursor) load(n int) error {
	c.ints, c.floats, c.letters, c.ends, c.nulls = c.ints[:0], c.floats[:0], c.letters[:0], append(c.ends[:0], 0), c.nulls[:0]
	for left := n; left > 0 && c.form != null; {
		got, err := c.read(left, n)
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return fmt.Errorf("reading the Parquet column %q: %w", c.Name(), err)
		}
		left -= got
	}
	if c.form == unsigned && c.Type().Kind() == parquet.Int32 {
		for i := range c.ints {
			c.ints[i] &= math.MaxUint32
		}
	}
	return nil
}

// read adds some rows of one page to a run of n, which lacks left.
func (c *cursor) read(left, n int) (got int, err error) {
	if c.page == nil || int64(c.taken) >= c.page.NumValues() {
		c.dropPage()
		if c.page, err = c.pages.ReadPage(); err == nil && (c.page.NumNulls() > 0 || !c.form.isInteger() && c.bits < 32) {
			c.reader = c.page.Values()
		}
		return 0, err
	}
	if got = min(left, int(c.page.NumValues())-c.taken); c.reader == nil {
		c.copyNumbers(got)
	} else if got, err = c.reader.ReadValues(c.values[:min(got, len(c.values))]); got == 0 {
		return 0, cmp.Or(err, io.ErrNoProgress)
	} else {
		c.keep(c.values[:got], n)
	}
	c.taken += got
	return got, nil
}

// copyNumbers adds rows of a page without nulls, several times faster than as values.
func (c *cursor) copyNumbers(rows int) {
	data, indices := c.page.Data(), []int32(nil)
	if dictionary := c.page.Dictionary(); dictionary != nil {
		indices = data.Int32()
		data = dictionary.Page().Data()
	}
	switch from, to := c.taken, c.taken+rows; data.Kind() {
	case encoding.Int32:
		c.ints = appendRows(c.ints, data.Int32(), indices, from, to)
	case encoding.Int64:
		c.ints = appendRows(c.ints, data.Int64(), indices, from, to)
	case encoding.Float:
		c.floats = appendRows(c.floats, data.Float(), indices, from, to)
	default:
		c.floats = appendRows(c.floats, data.Double(), indices, from, to)
	}
}

// appendRows appends a range of values or, if there are indices, the values at a range of those.
func appendRows[To int64 | float64, From int32 | int64 | float32 | float64](list []To, values []From, indices []int32, from, to int) []To {
	list = slices.Grow(list, to-from)
	room := list[len(list):][:to-from]
	if indices == nil {
		for i, value := range slices.Clip(values)[from:to] {
			room[i] = To(value)
		}
	} else {
		for i, index := range slices.Clip(indices)[from:to] {
			room[i] = To(values[index])
		}
	}
	return list[:len(list)+len(room)]
}

// keep adds values to a run of n, since they last only until the next page is read.
func (c *cursor) keep(values []parquet.Value, n int) {
	switch c.form {
	case signed, unsigned:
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
	case c.form == unsigned:
		c.scratch = strconv.AppendUint(c.scratch[:0], uint64(c.ints[i]), 10)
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
