package filter

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"strconv"
)

// The faults of a cell. Each completes a sentence that starts with the cell.
var (
	errNotNumber = errors.New("is not a number; if it stands for no value, pass it to --missing")
	errComma     = errors.New("is not a number with a decimal point; remove any marks for thousands, or for decimal commas pass --decimal comma")
	errPoint     = errors.New("is not a number with a decimal comma; remove any marks for thousands, or for decimal points pass --decimal point")
	errNotBool   = errors.New("is neither true nor false")
)

// number keeps its text, since integers above 2^53 may differ and yet round to one value.
type number struct {
	value float64
	text  []byte
}

var powers = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14}

// shortNumber reads up to 15 digits and a mark. They and the power of ten are exact, so one division rounds correctly.
func shortNumber(text []byte, mark byte) (float64, bool) {
	if len(text) == 0 || len(text) > len(powers) {
		return 0, false
	}
	var digits int64
	places := 0
	for i, c := range text {
		switch {
		case c-'0' <= 9:
			digits = digits*10 + int64(c-'0')
		case c == mark && places == 0 && i < len(text)-1:
			places = len(text) - 1 - i
		default:
			return 0, false
		}
	}
	return float64(digits) / powers[places], true
}

// parseNumber keeps out what else ParseFloat takes: hexadecimal, underscores and NaN.
func parseNumber(text []byte, mark byte) (number, bool) {
	unsigned, sign := text, 1.0
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		if unsigned = text[1:]; text[0] == '-' {
			sign = -1
		}
	}
	if value, ok := shortNumber(unsigned, mark); ok {
		return number{sign * value, unsigned}, true
	}
	if bytes.EqualFold(unsigned, []byte("inf")) || bytes.EqualFold(unsigned, []byte("infinity")) {
		return number{math.Inf(int(sign)), unsigned}, true
	}
	if !wellFormed(unsigned, mark) {
		return number{}, false
	}
	var room [48]byte
	clean := append(room[:0], unsigned...)
	if at := bytes.IndexByte(clean, mark); at >= 0 {
		clean[at] = '.'
	}
	value, _ := strconv.ParseFloat(string(clean), 64) // Out of range, it gives infinity.
	return number{sign * value, unsigned}, true
}

// wellFormed accepts digits with an optional fraction and exponent. Asking ParseFloat would allocate for each refusal.
func wellFormed(text []byte, mark byte) bool {
	whole, rest := cutDigits(text)
	var fraction []byte
	if len(rest) > 0 && rest[0] == mark {
		fraction, rest = cutDigits(rest[1:])
	}
	if len(rest) > 1 && rest[0]|0x20 == 'e' {
		if rest = rest[1:]; len(rest) > 1 && (rest[0] == '-' || rest[0] == '+') {
			rest = rest[1:]
		}
		_, rest = cutDigits(rest)
	}
	return len(whole)+len(fraction) > 0 && len(rest) == 0
}

func cutDigits(text []byte) (digits, rest []byte) {
	n := 0
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return text[:n], text[n:]
}

func compareNumbers(a, b number) int {
	if a.value != b.value || math.Abs(a.value) < 1<<53 {
		return cmp.Compare(a.value, b.value)
	}
	var roomA, roomB [48]byte
	x, y := a.whole(roomA[:0]), b.whole(roomB[:0])
	order := cmp.Or(cmp.Compare(len(x), len(y)), bytes.Compare(x, y))
	if a.value < 0 {
		return -order
	}
	return order
}

// whole gives the digits before the mark: those that were written, unless there is an exponent.
func (n number) whole(room []byte) []byte {
	if math.IsInf(n.value, 0) || bytes.ContainsAny(n.text, "eE") {
		return strconv.AppendFloat(room, math.Abs(n.value), 'f', -1, 64)
	}
	digits, _ := cutDigits(bytes.TrimLeft(n.text, "0"))
	return digits
}

// notNumber blames the marks if a cell has nothing else but digits.
func notNumber(text []byte, mark byte) error {
	unsigned := bytes.TrimLeft(text, "+-")
	switch digits, _ := cutDigits(unsigned); {
	case len(digits) == 0 || len(bytes.Trim(unsigned, "0123456789.,' \u00a0\u202f\u2019")) > 0:
		return errNotNumber
	case mark == '.':
		return errComma
	}
	return errPoint
}

var truths = [2][]string{{"false", "0", "f", "no", "n", "0.0"}, {"true", "1", "t", "yes", "y", "1.0"}}

// Bool reads a cell as 0 or 1. The error completes a sentence that starts with the cell.
func Bool(text []byte) (int64, error) {
	for i := range truths[0] {
		for value, words := range truths {
			if len(text) == len(words[i]) && bytes.EqualFold(text, []byte(words[i])) {
				return int64(value), nil
			}
		}
	}
	return 0, errNotBool
}
