package number

import (
	"strconv"
	"testing"
)

var seeds = []string{
	"0", "7", "-0", "007", "12345678", "123456789", "1234567890123456", "9223372036854775807", "9223372036854775808",
	"-9223372036854775808", "-9223372036854775809", "18446744073709551617", "1234567890123456789012345", "", "-", "1/", "1:",
	"0.1", "5.", "9007199254740993", "0.9007199254740993", "123456.789012345", "1.0000000000000000001", "1\xb0", "1e5",
}

func padded(text string) []byte { return append([]byte(text+"\n"), make([]byte, Slack)...) }

// FuzzNumbers holds the tuned parsers against strconv.
func FuzzNumbers(f *testing.F) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		want, err := strconv.ParseInt(text, 10, 64)
		plain := err == nil && strconv.FormatInt(want, 10) == text
		if got, ok := Int([]byte(text)); ok != plain || ok && got != want {
			t.Errorf("Int(%q) = %d, %v", text, got, ok)
		}
		got, n := IntAt(padded(text), 0)
		if n > 0 && strconv.FormatInt(got, 10) != text[:n] || plain && want >= 0 && n != len(text) {
			t.Errorf("IntAt(%q) = %d, %d", text, got, n)
		}
		if got, n := FloatAt(padded(text), 0, '.'); n > 0 {
			if want, err := strconv.ParseFloat(text[:n], 64); err != nil || got != want {
				t.Errorf("FloatAt(%q) = %v, want %v", text, got, want)
			}
		}
	})
}

func TestNotation(t *testing.T) {
	const refused = -1
	unknown, point, comma := Notation{}, Notation{Mark: '.'}, Notation{Mark: ','}
	for _, c := range []struct {
		notation Notation
		text     string
		want     float64
	}{
		{unknown, "1.250", 1.25}, {unknown, "1,250", refused}, {unknown, "0,250", 0.25}, {unknown, "1,25", 1.25},
		{unknown, "1,250.5", 1250.5}, {unknown, "1.250,5", 1250.5}, {unknown, "1,250,000", 1250000}, {unknown, "1 250", 1250},
		{unknown, "1,2,3", refused}, {unknown, "1_000", refused}, {unknown, "inf", refused}, {unknown, "1,5E+3", 1500},
		{point, "1,250", refused}, {comma, "1,250", 1.25}, {comma, "1.250", refused}, {comma, "1.25", 1.25},
		{Notation{Mark: ',', Stated: true}, "1.250", 1250}, {Notation{Mark: ',', Stated: true}, "1.25", refused}, {Notation{Mark: '.', Stated: true}, "1,250", 1250},
	} {
		got, err := c.notation.Weight([]byte(c.text))
		if err != nil {
			got = refused
		}
		if got != c.want {
			t.Errorf("%+v reads %q as %v, %v; want %v", c.notation, c.text, got, err, c.want)
		}
	}
}
