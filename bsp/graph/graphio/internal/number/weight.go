package number

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"regexp"
	"strconv"
)

// Notation is what is known of how a file writes fractions.
type Notation struct {
	// Mark is the decimal mark, '.' or ',', or 0 if nothing shows which it is.
	Mark byte
	// Usual is the mark to expect while Mark is 0. If it is 0 too, the point is.
	Usual byte
	// Stated is set when the user named the mark. The other one then groups thousands.
	Stated bool
}

// The faults of a weight. Each completes a sentence that starts "the weight X".
var (
	errNotNumber = errors.New("is not a number")
	errNegative  = errors.New("is negative")
	errInfinite  = errors.New("is not finite")
	errAmbiguous = errors.New("could be a fraction or thousands; pass --decimal comma or --decimal point")
)

var (
	// eitherWay matches the numbers that mean one thing in London and another in Berlin.
	eitherWay = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)
	grouped   = map[byte]*regexp.Regexp{
		'.': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([,' \x{a0}\x{202f}\x{2019}]\d{3})+(\.\d+)?$`),
		',': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([.' \x{a0}\x{202f}\x{2019}]\d{3})+(,\d+)?$`),
	}
)

// Weight parses a finite number that is not negative.
func (n Notation) Weight(text []byte) (float64, error) {
	value, err := n.parse(text)
	if err != nil {
		return 0, err
	}
	return Weight(value)
}

// Float parses any number, and infinity as results spell it.
func (n Notation) Float(text []byte) (float64, error) {
	var padded [16 + Slack]byte
	if size := copy(padded[:16], text); size == len(text) {
		if value, length := FloatAt(padded[:], 0, n.Decimal()); length == size && size > 0 {
			return value, nil
		}
	}
	value, err := n.parse(text)
	if err != nil {
		if value, err := strconv.ParseFloat(string(text), 64); err == nil && math.IsInf(value, 0) {
			return value, nil
		}
	}
	return value, err
}

// Weight checks that a number is finite and not negative.
func Weight(value float64) (float64, error) {
	switch {
	case math.IsNaN(value):
		return 0, errNotNumber
	case value < 0:
		return 0, errNegative
	case math.IsInf(value, 0):
		return 0, errInfinite
	}
	return math.Abs(value), nil // -0 is 0
}

// Decimal is the mark that is read as the decimal one without question.
func (n Notation) Decimal() byte { return cmp.Or(n.Mark, n.Usual, '.') }

func (n Notation) parse(text []byte) (float64, error) {
	mark := n.Decimal()
	if value, ok := plain(text, mark); ok {
		return value, nil
	}
	if !n.Stated {
		if eitherWay.Match(text) {
			return 0, errAmbiguous
		}
		if shown := MarkOf(text); shown != 0 {
			mark = shown
		}
		if value, ok := plain(text, mark); ok {
			return value, nil
		}
	}
	if value, ok := ungroup(text, mark); ok {
		return value, nil
	}
	return 0, errNotNumber
}

// plain parses a decimal number without grouping. It keeps out what else ParseFloat takes: hexadecimal,
// underscores and NaN.
func plain(text []byte, mark byte) (float64, bool) {
	var room [32]byte
	clean := room[:0]
	for _, c := range text {
		switch {
		case c == mark:
			c = '.'
		case c-'0' > 9 && c != '-' && c != '+' && c|0x20 != 'e':
			return 0, false
		}
		clean = append(clean, c)
	}
	value, err := strconv.ParseFloat(string(clean), 64)
	return value, err == nil || errors.Is(err, strconv.ErrRange)
}

func ungroup(text []byte, mark byte) (float64, bool) {
	if !grouped[mark].Match(text) {
		return 0, false
	}
	return plain(bytes.Map(func(r rune) rune {
		if r == rune(mark) || r == '-' || '0' <= r && r <= '9' {
			return r
		}
		return -1
	}, text), mark)
}

// MarkOf gives the decimal mark that text proves its file to use, or 0.
func MarkOf(text []byte) byte {
	point, comma := readable(text, '.'), readable(text, ',')
	switch {
	case point == comma:
		return 0
	case point:
		return '.'
	}
	return ','
}

// Is reports whether text is a number in some notation.
func Is(text []byte) bool { return readable(text, '.') || readable(text, ',') }

func readable(text []byte, mark byte) bool {
	if _, ok := plain(text, mark); ok {
		return true
	}
	return grouped[mark].Match(text)
}
