package parquet

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"strconv"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/layout"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/number"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/scan"
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// form is how a column's values are to be understood.
type form uint8

const (
	unusable form = iota
	signed
	unsigned
	float
	decimal
	text
	uuid
)

type column struct {
	*parquet.Column
	form  form
	scale int // of a decimal
}

func newColumn(node *parquet.Column) *column {
	c := &column{Column: node}
	if !node.Leaf() || node.Repeated() {
		return c
	}
	var logical format.LogicalTypeValue
	if annotation := node.Type().LogicalType(); annotation != nil {
		logical = annotation.Value
	}
	switch t := logical.(type) {
	case nil:
		c.form = map[parquet.Kind]form{
			parquet.Int32: signed, parquet.Int64: signed, parquet.Float: float, parquet.Double: float,
			parquet.ByteArray: text, parquet.FixedLenByteArray: text,
		}[node.Type().Kind()]
	case *format.IntType:
		if c.form = unsigned; t.IsSigned {
			c.form = signed
		}
	case *format.DecimalType:
		c.form, c.scale = decimal, int(t.Scale)
	case *format.StringType, *format.EnumType:
		c.form = text
	case *format.UUIDType:
		c.form = uuid
	}
	return c
}

func (c *column) kind() layout.Kind {
	if c.form == unusable || c.form == text || c.form == uuid {
		return layout.Words
	}
	return layout.Numbers
}

// appendText writes a value as a text file would have it.
func (c *column) appendText(to []byte, v parquet.Value) []byte {
	narrow := v.Kind() == parquet.Int32
	switch {
	case c.form == text:
		return append(to, v.ByteArray()...)
	case c.form == uuid:
		b := v.ByteArray()
		return fmt.Appendf(to, "%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
	case c.form == unsigned && narrow:
		return strconv.AppendUint(to, uint64(v.Uint32()), 10)
	case c.form == unsigned:
		return strconv.AppendUint(to, v.Uint64(), 10)
	case v.Kind() == parquet.Float:
		return strconv.AppendFloat(to, float64(v.Float()), 'f', -1, 32)
	case v.Kind() == parquet.Double:
		return strconv.AppendFloat(to, v.Double(), 'f', -1, 64)
	case narrow || v.Kind() == parquet.Int64:
		to = strconv.AppendInt(to, integer(v), 10)
	default: // a decimal in big-endian two's complement
		b := v.ByteArray()
		n := new(big.Int).SetBytes(b)
		if len(b) > 0 && b[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
		}
		to = n.Append(to, 10)
	}
	if c.scale != 0 {
		to = strconv.AppendInt(append(to, 'e'), -int64(c.scale), 10)
	}
	return to
}

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

// exact reports whether a value can be trusted as an id: a large float may be the rounding of several.
func (c *column) exact(v parquet.Value) bool {
	if c.form != float {
		return c.scale == 0
	}
	x, limit := v.Double(), float64(1<<53)
	if v.Kind() == parquet.Float {
		x, limit = float64(v.Float()), 1<<24
	}
	return x == math.Trunc(x) && math.Abs(x) < limit
}

// cursor reads one column of one row group.
type cursor struct {
	*column
	reader  parquet.ColumnChunkValueReader
	values  []parquet.Value
	scratch []byte
	last    ids
}

func (c *cursor) open(column *column, group parquet.RowGroup) {
	if column == nil {
		return
	}
	if c.column == nil {
		c.column, c.values = column, make([]parquet.Value, 512)
	}
	c.reader = parquet.NewColumnChunkValueReader(group.ColumnChunks()[column.Index()])
}

func (c *cursor) close() {
	if c.reader != nil {
		c.reader.Close()
		c.reader = nil
	}
}

// each visits the next n values, which start after the given number of rows. A value is valid only during its visit.
func (c *cursor) each(done int64, n int, visit func(parquet.Value) error) error {
	for n > 0 {
		got, err := c.reader.ReadValues(c.values[:min(n, len(c.values))])
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return fmt.Errorf("reading the Parquet column %q: %w", c.Name(), err)
		}
		for _, v := range c.values[:got] {
			if done++; v.IsNull() {
				err = errors.New("the value is null")
			} else {
				err = visit(v)
			}
			if err != nil {
				return fmt.Errorf("row %d, column %q: %w", done, c.Name(), err)
			}
		}
		n -= got
	}
	return nil
}

// ids is a run of ids, as numbers or else as names.
type ids struct {
	numbers []int64
	names   [][]byte
}

func (run ids) name(batch *scan.Builder, i int) []byte {
	if len(run.names) > 0 {
		return run.names[i]
	}
	var room [20]byte
	return batch.Keep(strconv.AppendInt(room[:0], run.numbers[i], 10))
}

func (c *cursor) ids(batch *scan.Builder, done int64, n int) (ids, error) {
	c.last = ids{c.last.numbers[:0], c.last.names[:0]}
	err := c.each(done, n, func(v parquet.Value) error {
		if c.form == signed {
			c.last.numbers = append(c.last.numbers, integer(v))
			return nil
		}
		if c.scratch = c.appendText(c.scratch[:0], v); !c.exact(v) {
			return fmt.Errorf("the id %s is a fraction, or may have been rounded; store ids as integers or text", record.Quote(c.scratch))
		}
		c.last.names = append(c.last.names, batch.Keep(c.scratch))
		return scan.CheckID(c.scratch)
	})
	return c.last, err
}

func (c *cursor) weights(batch *scan.Builder, done int64, n int) error {
	return c.each(done, n, func(v parquet.Value) (err error) {
		var weight float64
		switch {
		case v.Kind() == parquet.Double:
			weight, err = number.Weight(v.Double())
		case v.Kind() == parquet.Float:
			weight, err = number.Weight(float64(v.Float()))
		case c.form == signed:
			weight, err = number.Weight(float64(integer(v)))
		default:
			c.scratch = c.appendText(c.scratch[:0], v)
			weight, err = number.Notation{}.Weight(c.scratch)
		}
		if err != nil {
			return fmt.Errorf("the weight %s %w", record.Quote(c.appendText(nil, v)), err)
		}
		batch.Weights = append(batch.Weights, weight)
		return nil
	})
}
