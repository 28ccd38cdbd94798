// Package terminal keeps what comes from users and their files from acting as a terminal escape.
//
// It is not for users, and may change in any release.
package terminal

import (
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text spells out every control character in s but line feeds and tabs, as \x1b for an escape.
func Text(s string) string { return escape(s, "\n\t") }

// Line is [Text] for what must stay within one cell or line: it also spells out line feeds and tabs.
func Line(s string) string { return escape(s, "") }

func escape(s, kept string) string {
	var b strings.Builder
	b.Grow(len(s))
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		invalid := r == utf8.RuneError && size == 1
		if invalid || Obeys(r) && !strings.ContainsRune(kept, r) {
			quoted := strconv.QuoteToASCII(s[:size])
			b.WriteString(quoted[1 : len(quoted)-1])
		} else {
			b.WriteString(s[:size])
		}
		s = s[size:]
	}
	return b.String()
}

// Obeys reports whether a terminal would obey r, or reorder the text around it, rather than show it.
func Obeys(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r)
}

// Writer applies [Text] to a stream, whose pieces may end in the middle of a character.
type Writer struct {
	to      io.Writer
	partial []byte
}

// NewWriter returns a writer that must be flushed at the end.
func NewWriter(to io.Writer) *Writer { return &Writer{to: to} }

func (w *Writer) Write(p []byte) (int, error) {
	w.partial = append(w.partial, p...)
	whole := len(w.partial)
	for i := max(0, whole-utf8.UTFMax+1); i < whole; i++ {
		if !utf8.FullRune(w.partial[i:]) {
			whole = i
		}
	}
	return len(p), w.emit(whole)
}

// Flush writes what is left of an unfinished character.
func (w *Writer) Flush() error { return w.emit(len(w.partial)) }

func (w *Writer) emit(n int) error {
	if n == 0 {
		return nil
	}
	_, err := io.WriteString(w.to, Text(string(w.partial[:n])))
	w.partial = append(w.partial[:0], w.partial[n:]...)
	return err
}
