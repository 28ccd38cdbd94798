// Package display writes for a person at a terminal: tables, a job's progress and its summary.
//
// Job names, vertex ids, errors and logs come from users and their files. Whatever is printed here goes
// through [Text] or [Line], so that none of it can act as a terminal escape.
package display

import (
	"encoding/json"
	"fmt"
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
		if invalid || acts(r) && !strings.ContainsRune(kept, r) {
			quoted := strconv.QuoteToASCII(s[:size])
			b.WriteString(quoted[1 : len(quoted)-1])
		} else {
			b.WriteString(s[:size])
		}
		s = s[size:]
	}
	return b.String()
}

// acts reports whether a terminal would obey r, or reorder the text around it, rather than show it.
func acts(r rune) bool {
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

// JSON writes v, indented. It also escapes the characters that JSON allows bare but a terminal obeys.
func JSON(w io.Writer, v any) error { return writeJSON(w, v, "  ") }

func writeJSON(w io.Writer, v any, indent string) error {
	var encoded, safe strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetIndent("", indent)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return err
	}
	for _, r := range encoded.String() {
		if r != '\n' && acts(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	_, err := io.WriteString(w, safe.String())
	return err
}
