package parquet

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/table"
)

// form is how a column's values are to be understood.
type form uint8

const (
	unusable form = iota // nested, or of a type that has no text
	// Numbers:
	signed
	unsigned
	float
	decimal
	wide // 16 bytes that hold an integer
	// Text:
	text
	raw // bytes that may be text
	uuid
	null // the type of a column without any value
	// Neither ids nor weights:
	boolean
	instant
)

func (f form) isNumber() bool { return signed <= f && f <= wide }

func (f form) isInteger() bool { return f == signed || f == unsigned }

func (f form) isText() bool { return text <= f && f <= null }

// maxScale is far above that of any database, and bounds the zeros that a damaged footer can ask for.
const maxScale = 400

type column struct {
	*parquet.Column
	form form
	// stored is the type that holds every value that the column could have.
	stored table.Type

	scale int // of a decimal
	// bits is the width of a float.
	bits int
	// These describe a wide integer.
	littleEndian, negatives bool
	// An instant counts units from 1970, and is written by a layout of package time.
	unit   time.Duration
	layout string
}

const (
	clockLayout = "15:04:05.999999999"
	localLayout = time.DateOnly + "T" + clockLayout
)

// newColumn needs the schema's element too, since the library's node does not show half floats and intervals.
func newColumn(node *parquet.Column, element *format.SchemaElement) *column {
	c := &column{Column: node, stored: table.Text}
	logical := element.LogicalType.Value
	if annotation := node.Type().LogicalType(); annotation != nil {
		logical = annotation.Value
	}
	switch t := logical.(type) {
	case nil:
		if !element.ConvertedType.Valid {
			c.unannotated()
		}
	case *format.IntType:
		if c.form = unsigned; t.IsSigned {
			c.form = signed
		}
		if t.IsSigned || t.BitWidth < 64 {
			c.stored = table.Int
		}
	case *format.DecimalType:
		if c.scale = int(t.Scale); 0 <= c.scale && c.scale <= maxScale {
			c.form = decimal
		}
		if c.scale > 0 {
			c.stored = table.Float
		} else if t.Precision <= 18 {
			c.stored = table.Int
		}
	case *format.Float16Type:
		c.form, c.stored, c.bits = float, table.Float, 16
	case *format.StringType, *format.EnumType, *format.JsonType:
		c.form = text
	case *format.UUIDType:
		c.form = uuid
	case *format.NullType:
		c.form = null
	case *format.DateType:
		c.form, c.unit, c.layout = instant, 24*time.Hour, time.DateOnly
	case *format.TimeType:
		c.form, c.unit, c.layout = instant, t.Unit.Value.Duration(), clockLayout
	case *format.TimestampType:
		if c.form, c.unit, c.layout = instant, t.Unit.Value.Duration(), localLayout; t.IsAdjustedToUTC {
			c.layout = time.RFC3339Nano
		}
	}
	return c
}

func (c *column) unannotated() {
	switch c.Type().Kind() {
	case parquet.Int32, parquet.Int64:
		c.form, c.stored = signed, table.Int
	case parquet.Float, parquet.Double:
		c.form, c.stored, c.bits = float, table.Float, c.Type().Length()
	case parquet.Boolean:
		c.form = boolean
	case parquet.Int96:
		c.form, c.layout = instant, localLayout
	default:
		c.form = raw
	}
}

// appendText writes a value as a text file would have it, unless it is a null, an integer or a float.
func (c *column) appendText(to []byte, v parquet.Value) []byte {
	switch c.form {
	case decimal:
		if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
			return scaled(strconv.AppendInt(to, integer(v), 10), len(to), c.scale)
		}
		return scaled(appendBig(to, v.ByteArray(), true), len(to), c.scale)
	case wide:
		b := [16]byte(v.ByteArray())
		if c.littleEndian {
			slices.Reverse(b[:])
		}
		return appendBig(to, b[:], c.negatives)
	case uuid:
		b := v.ByteArray()
		return fmt.Appendf(to, "%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
	case boolean:
		return strconv.AppendBool(to, v.Boolean())
	case instant:
		return c.time(v).UTC().AppendFormat(to, c.layout)
	}
	return append(to, v.ByteArray()...)
}

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

// appendBig writes a big-endian integer, which is in two's complement if it may be negative.
func appendBig(to, b []byte, negatives bool) []byte {
	negative := negatives && len(b) > 0 && b[0] >= 0x80
	var small int64
	if negative {
		small = -1
	}
	for _, next := range b {
		if small<<8>>8 != small {
			n := new(big.Int).SetBytes(b)
			if negative {
				n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
			}
			return n.Append(to, 10)
		}
		small = small<<8 | int64(next)
	}
	return strconv.AppendInt(to, small, 10)
}

// scaled divides the integer at text[start:] by a power of ten. A whole result has no point.
func scaled(text []byte, start, scale int) []byte {
	if scale == 0 {
		return text
	}
	if text[start] == '-' {
		start++
	}
	for len(text)-start <= scale {
		text = slices.Insert(text, start, '0')
	}
	text = bytes.TrimRight(slices.Insert(text, len(text)-scale, '.'), "0")
	return bytes.TrimSuffix(text, []byte("."))
}

func (c *column) time(v parquet.Value) time.Time {
	switch {
	case v.Kind() == parquet.Int96: // nanoseconds and a Julian day, as Spark writes
		const day1970 = 2440588
		parts := v.Int96()
		return time.Unix((int64(parts[2])-day1970)*86400, int64(parts[1])<<32|int64(parts[0]))
	case c.unit > time.Second:
		return time.Unix(integer(v)*int64(c.unit/time.Second), 0)
	}
	perSecond := int64(time.Second / c.unit)
	return time.Unix(integer(v)/perSecond, integer(v)%perSecond*int64(c.unit))
}

func (c *column) float(v parquet.Value) float64 {
	switch c.bits {
	case 64:
		return v.Double()
	case 32:
		return float64(v.Float())
	}
	half := binary.LittleEndian.Uint16(v.ByteArray())
	sign, exponent, fraction := 1-2*float64(half>>15), int(half>>10&31), float64(half&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	}
	return math.NaN()
}

// isExact reports whether a float is an integer, and too small to be the rounding of another.
func (c *column) isExact(x float64) bool {
	limit := float64(1 << 53)
	switch c.bits {
	case 32:
		limit = 1 << 24
	case 16:
		limit = 1 << 11
	}
	return x == math.Trunc(x) && math.Abs(x) < limit
}
