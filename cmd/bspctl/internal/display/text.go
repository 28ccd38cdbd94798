// Package display writes for a person at a terminal: tables, a job's progress and its summary.
//
// Job names, vertex ids, errors and logs come from users and their files. Whatever is printed here goes
// through [Text] or [Line], so that none of it can act as a terminal escape.
package display

import (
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
