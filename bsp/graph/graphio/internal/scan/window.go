package scan

import (
	"math/bits"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/number"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// windowSize is a power of two, so that a mask proves an index to be in range.
const (
	windowSize = 4 << 10
	inWindow   = windowSize - 1
)

// window is a copy of some text, with the places where its fields start.
//
// Finding all the places first is what makes the scanner fast. A loop that parses a field to learn where the
// next begins waits on one load after another; here no field depends on the one before it.
type window struct {
	_    [32]byte // vectorInts reads this far before the end of a field
	text [windowSize + 64 + number.Slack]byte
	// starts holds 0, and then the place after each separator or control character.
	starts [2 * windowSize]uint16
}

// load copies text, which must fit, and gives the number of fields that end in it.
func (w *window) load(text []byte, separator byte) (fields int) {
	size := copy(w.text[:windowSize], text)
	if vectors {
		return vectorStops(w, size, separator)
	}
	separators := uint64(separator) * ones
	n := 1
	for at := 0; at < size; at += 64 {
		chunk := (*[64]byte)(w.text[at&inWindow:])
		found := stops(chunk, 0, separators) | stops(chunk, 8, separators)<<8 |
			stops(chunk, 16, separators)<<16 | stops(chunk, 24, separators)<<24 |
			stops(chunk, 32, separators)<<32 | stops(chunk, 40, separators)<<40 |
			stops(chunk, 48, separators)<<48 | stops(chunk, 56, separators)<<56
		if size-at < 64 {
			found &= 1<<(size-at) - 1
		}
		// Places are written four at a time whether or not there are as many, which spares a branch for each.
		next, after := n+bits.OnesCount64(found), uint16(at+1)
		for ; n < next; n += 4 {
			four := (*[4]uint16)(w.starts[n&inWindow:])
			four[0], found = after+uint16(bits.TrailingZeros64(found|1<<63)), found&(found-1)
			four[1], found = after+uint16(bits.TrailingZeros64(found|1<<63)), found&(found-1)
			four[2], found = after+uint16(bits.TrailingZeros64(found|1<<63)), found&(found-1)
			four[3], found = after+uint16(bits.TrailingZeros64(found|1<<63)), found&(found-1)
		}
		if n = next; n > windowSize-64 {
			break // so many fields that they are not plain rows anyway
		}
	}
	return n - 1
}

const ones, lows, highs = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f, 0x8080808080808080

// stops gives a bit for each of eight bytes that is the separator or a control character.
func stops(chunk *[64]byte, at int, separators uint64) uint64 {
	word := number.Word(chunk[:], at)
	low := word & lows
	plain := ((low^separators)+lows)&(low+(0x80-' ')*ones) | word
	return (^plain & highs) * 0x0002040810204081 >> 56
}

// column is one field of each of some rows in a window, which all have the same number of fields.
type column struct {
	*window
	first, stride int
	// end is the byte that must follow the field.
	end byte
}

// field gives the place and length of a row's field, and whether the right byte follows it.
func (c column) field(row int) (at, n int, ok bool) {
	i := (c.first + row*c.stride) & inWindow
	at, end := int(c.starts[i]), int(c.starts[i+1])-1
	return at & inWindow, end - at, c.text[end&inWindow] == c.end
}

// The methods that read a column fill values, and give the number of rows before the first doubtful one.

// ints reads plain integers and, if floats is set, the likes of 2.0.
func (c column) ints(values []int64, floats bool) int {
	for row := c.manyInts(values); ; row++ {
		if row = c.shortInts(values, row); row == len(values) {
			return row
		}
		// This loop may call functions, and stays with the long numbers for as long as they come.
		for ; row < len(values); row++ {
			at, n, ok := c.field(row)
			sign := raw.OneIf(c.text[at] == '-') // Hashes are as often negative as not.
			value, length := number.IntAt(c.text[:], at+sign)
			if value = value ^ int64(-sign) + int64(sign); ok && (length+sign != n || value == 0) {
				text := c.text[at : at+n]
				if floats {
					text = number.WithoutZeroFraction(text)
				}
				value, ok = number.Int(text)
			}
			if !ok {
				return row
			}
			if values[row] = value; n < 7 {
				break
			}
		}
		if row == len(values) {
			return row
		}
	}
}

// manyInts reads plain integers four rows at a time, if the processor can, at twice the speed of shortInts.
// It stops at the first four with anything else among them.
func (c column) manyInts(values []int64) int {
	if !vectors || len(values) < 4 {
		return 0
	}
	_ = c.starts[c.first+(len(values)-1)*c.stride+1]
	return vectorInts(values, c)
}

// shortInts reads integers of up to eight digits, from the given row on. It calls nothing, so that its
// variables stay in registers.
func (c column) shortInts(values []int64, row int) int {
	w, end := c.window, c.end
	for i := c.first + row*c.stride; uint(row) < uint(len(values)); row, i = row+1, i+c.stride {
		at, after := uint(w.starts[i&inWindow]), uint(w.starts[i&inWindow+1])
		word, n := number.Word(w.text[:], int(at&inWindow)), after-at-1
		value, ok := number.Exactly(word, n)
		if !ok || w.text[(after-1)&inWindow] != end || byte(word) == '0' && n > 1 {
			break
		}
		values[row] = int64(value)
	}
	return row
}

// weights reads numbers that are not negative.
func (c column) weights(values []float64, notation number.Notation, mark byte) int {
	wholes := raw.Slice[int64](raw.Bytes(values))
	wholes = wholes[:c.manyInts(wholes)]
	for row, whole := range wholes {
		if whole < 0 {
			return row
		}
		values[row] = float64(whole)
	}
	for row := len(wholes); row < len(values); row++ {
		at, n, ok := c.field(row)
		if !ok {
			return row
		}
		if whole, ok := number.Exactly(number.Word(c.text[:], at), uint(n)); ok {
			values[row] = float64(int64(whole))
			continue
		}
		value, length := number.FloatAt(c.text[:], at, mark)
		if length != n || n == 0 {
			var err error
			if value, err = notation.Weight(c.text[at : at+n]); err != nil {
				return row
			}
		}
		values[row] = value
	}
	return len(values)
}

// literals passes over fields that are exactly the given text.
func (c column) literals(rows int, text string) int {
	for row := range rows {
		if at, n, ok := c.field(row); !ok || string(c.text[at:at+n]) != text {
			return row
		}
	}
	return rows
}
