// Package number parses the ids and weights of graph files.
package number

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// Slack is how many readable bytes the functions that take a position need beyond the end of a number.
const Slack = 32

const ones = 0x0101010101010101

var powers = [...]uint64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
}

// Word loads eight bytes, the first of them lowest.
func Word(data []byte, at int) uint64 { return binary.LittleEndian.Uint64(data[at : at+8]) }

// count gives the number of decimal digits that word starts with. A carry out of one byte can only
// spoil the bytes after it, and comes only from a byte that is no digit.
func count(word uint64) int {
	word ^= '0' * ones
	return bits.TrailingZeros64((word+0x76*ones|word)&(0x80*ones)) >> 3
}

// combine makes one number of eight digits, each a byte from 0 to 9, in three multiplications.
func combine(word uint64) uint64 {
	word = word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return word * (10000<<32 + 1) >> 32
}

// Exactly gives the value of the first n bytes of word, if they are from 1 to 8 digits.
func Exactly(word uint64, n uint) (value uint64, ok bool) {
	word = (word ^ '0'*ones) << ((64 - 8*n) & 63)
	return combine(word), n-1 < 8 && (word+0x76*ones|word)&(0x80*ones) == 0
}

// digits reads up to 24 digits. The value is right for up to 19.
func digits(data []byte, at int) (value uint64, n int) {
	for range 3 {
		word := Word(data, at+n)
		more := count(word)
		if more == 0 {
			break
		}
		part, _ := Exactly(word, uint(more))
		value, n = value*powers[more]+part, n+more
		if more < 8 {
			break
		}
	}
	return value, n
}

// IntAt reads the plain, unsigned integer at data[at:] and gives its length, which is 0 if there is none.
func IntAt(data []byte, at int) (value int64, n int) {
	u, n := digits(data, at)
	if n > 19 || u > math.MaxInt64 || n > 1 && data[at] == '0' {
		return 0, 0
	}
	return int64(u), n
}

// Int parses text that strconv.FormatInt would write back unchanged.
func Int(text []byte) (value int64, ok bool) {
	negative := len(text) > 1 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	if len(text) == 0 || len(text) > 19 || text[0] == '0' && (negative || len(text) > 1) {
		return 0, false
	}
	var u uint64
	for _, c := range text {
		if c-'0' > 9 {
			return 0, false
		}
		u = u*10 + uint64(c-'0')
	}
	if negative {
		return -int64(u), u <= 1<<63
	}
	return int64(u), u <= math.MaxInt64
}

// WithoutZeroFraction cuts 2.0 down to 2. It leaves alone what is no whole number, or so large that it may be rounded.
func WithoutZeroFraction(text []byte) []byte {
	point := len(text) - 1
	for point > 0 && text[point] == '0' {
		point--
	}
	if point <= 0 || point == len(text)-1 || text[point] != '.' {
		return text
	}
	whole := text[:point]
	if value, ok := Int(whole); !ok || value <= -1<<53 || value >= 1<<53 {
		return text
	}
	return whole
}

// FloatAt reads digits with an optional fraction after the mark, and gives their length. That is 0 unless
// both the digits and the power of ten are exact in a float64, so that one division rounds correctly.
func FloatAt(data []byte, at int, mark byte) (value float64, n int) {
	whole, n := digits(data, at)
	if n == 0 || n > 15 {
		return 0, 0
	}
	if data[at+n] != mark {
		return float64(int64(whole)), n
	}
	fraction, places := digits(data, at+n+1)
	if n+places > 19 {
		return 0, 0
	}
	if whole = whole*powers[places] + fraction; whole > 1<<53 {
		return 0, 0
	}
	return float64(int64(whole)) / float64(powers[places]), n + 1 + places
}
