// Package record finds the records and fields of a text file, starting from any byte of it.
//
// A record is a line, ended by LF, CRLF or CR, unless a quoted field carries it on to the next.
package record

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"
)

// Blanks is the separator that stands for any run of spaces and tabs.
const Blanks = ' '

// Syntax is how a file marks off its fields.
type Syntax struct {
	Separator byte
	// Quotes makes a quote at the start of a field open a quoted field. Anywhere else it is a letter.
	Quotes bool
	// Backslash escapes a quote or itself in a quoted field, as in Spark's CSV. Otherwise a quote is doubled.
	Backslash bool
	// Limit is the length of the longest record, in bytes.
	Limit int
}

// multiline reports whether a record may hold a line break.
func (s Syntax) multiline() bool { return s.Quotes && s.Separator != Blanks }

// Error is a fault of the record at an offset in a file's text.
type Error struct {
	Offset int64
	// Line, unless it is 0, is where the record is, and Offset is not used.
	Line  int64
	Cause error
}

func (e *Error) Error() string { return e.Cause.Error() }
func (e *Error) Unwrap() error { return e.Cause }

// Errorf describes a fault of the record at offset.
func Errorf(offset int64, format string, args ...any) error {
	return &Error{Offset: offset, Cause: fmt.Errorf(format, args...)}
}

var (
	errUnclosed   = errors.New("a quote is never closed; if quotes are part of the ids, pass --literal-quotes")
	errAfterQuote = errors.New("text follows a closing quote; if quotes are part of the ids, pass --literal-quotes")
	errBackslash  = errors.New("a quote seems to be escaped by a backslash, as Spark writes it; if so, pass --backslash-quotes")
)

// Splitter cuts records into fields.
type Splitter struct {
	Syntax
	stops  [256]bool
	fields [][]byte

	escaped  bytes.Reader
	buffered *bufio.Reader
	unquoter *csv.Reader
}

// NewSplitter returns a splitter for one goroutine.
func NewSplitter(syntax Syntax) *Splitter {
	s := &Splitter{Syntax: syntax}
	s.stops['\n'], s.stops['\r'], s.stops[syntax.Separator] = true, true, true
	if syntax.Separator == Blanks {
		s.stops['\t'] = true
	}
	return s
}

// Split gives the fields of the record at data[at:], without padding or empty fields at its end, and the
// start of the next record. Data must end with a line end. The next call reuses the list but not the fields.
func (s *Splitter) Split(data []byte, at int) (fields [][]byte, next int, err error) {
	fields, next, _, err = s.SplitSome(data, at, math.MaxInt)
	return fields, next, err
}

// SplitSome is Split for no more than most fields. If the record has more, next is where those start.
func (s *Splitter) SplitSome(data []byte, at, most int) (fields [][]byte, next int, more bool, err error) {
	fields = s.fields[:0]
	for len(fields) < most {
		at = s.skipPadding(data, at)
		var field []byte
		if field, at, err = s.field(data, at); err != nil {
			return nil, NextLine(data, at), false, err
		}
		fields = append(fields, field)
		if more = !IsLineEnd(data[at]); !more {
			break
		}
		at++
	}
	if s.fields = fields; more {
		return fields, at, true, nil
	}
	for len(fields) > 0 && len(fields[len(fields)-1]) == 0 {
		fields = fields[:len(fields)-1]
	}
	return fields, NextLine(data, at), false, nil
}

// field reads the field at data[at:] and gives the place of the separator or line end that follows it.
func (s *Splitter) field(data []byte, at int) (field []byte, end int, err error) {
	if data[at] == '"' && s.Quotes {
		// Between blanks quoting is no convention, so what is not well quoted is just a word.
		if field, end, err = s.quoted(data, at); err == nil || s.Separator != Blanks {
			return field, end, err
		}
	}
	end = at
	for !s.stops[data[end]] {
		end++
	}
	return s.trimEnd(data[at:end]), end, nil
}

func (s *Splitter) quoted(data []byte, at int) (field []byte, end int, err error) {
	if s.Separator == Blanks {
		data = data[:NextLine(data, at)]
	}
	closed := s.closingQuote(data, at+1)
	if closed < 0 {
		return nil, at, s.blame(data[at:], errUnclosed)
	}
	if end = closed + 1; s.Separator != Blanks {
		end = s.skipPadding(data, end)
	}
	if !s.stops[data[end]] {
		return nil, at, s.blame(data[at:], errAfterQuote)
	}
	if field = data[at+1 : closed]; s.Backslash && bytes.IndexByte(field, '\\') >= 0 {
		return []byte(unescape.Replace(string(field))), end, nil
	}
	if bytes.IndexByte(field, '"') < 0 && bytes.IndexByte(field, '\r') < 0 {
		return field, end, nil
	}
	field, err = s.unquote(data[at : closed+1])
	return field, end, err
}

var unescape = strings.NewReplacer(`\"`, `"`, `\\`, `\`, "\r\n", "\n")

// blame gives the likely cause of bad quoting in the line that text starts with.
func (s Syntax) blame(text []byte, fault error) error {
	if !s.Backslash && bytes.Contains(text[:NextLine(text, 0)], []byte(`\"`)) {
		return errBackslash
	}
	return fault
}

// unquote has encoding/csv decode one quoted field.
func (s *Splitter) unquote(field []byte) ([]byte, error) {
	s.escaped.Reset(field)
	if s.unquoter == nil {
		s.buffered = bufio.NewReader(&s.escaped)
		s.unquoter = csv.NewReader(s.buffered)
		s.unquoter.ReuseRecord = true
	}
	s.buffered.Reset(&s.escaped)
	row, err := s.unquoter.Read()
	if err != nil {
		return nil, err
	}
	return []byte(row[0]), nil
}

// closingQuote finds the quote that ends the field whose text starts at data[at:], or gives -1.
func (s Syntax) closingQuote(data []byte, at int) int {
	for {
		n := bytes.IndexByte(data[at:], '"')
		if n < 0 {
			return -1
		}
		if s.Backslash && (n-len(bytes.TrimRight(data[at:at+n], `\`)))%2 == 1 {
			at += n + 1
			continue
		}
		if at += n + 1; at == len(data) || data[at] != '"' {
			return at - 1
		}
		at++
	}
}

// noBreakSpace pads cells that were pasted from a web page.
const noBreakSpace = "\u00a0"

func (s Syntax) pads(c byte) bool { return c == ' ' || c == '\t' && s.Separator != '\t' }

func (s Syntax) skipPadding(data []byte, at int) int {
	for at < len(data) {
		switch c := data[at]; {
		case s.pads(c):
			at++
		case c == noBreakSpace[0] && bytes.HasPrefix(data[at:], []byte(noBreakSpace)):
			at += len(noBreakSpace)
		default:
			return at
		}
	}
	return at
}

func (s Syntax) trimEnd(text []byte) []byte {
	for len(text) > 0 {
		switch c := text[len(text)-1]; {
		case s.pads(c):
			text = text[:len(text)-1]
		case c == noBreakSpace[1] && bytes.HasSuffix(text, []byte(noBreakSpace)):
			text = text[:len(text)-len(noBreakSpace)]
		default:
			return text
		}
	}
	return text
}

// IsLineEnd reports whether c is LF or CR.
func IsLineEnd(c byte) bool { return c == '\n' || c == '\r' }

// NextLine gives the start of the line after the one that holds data[at], or len(data).
func NextLine(data []byte, at int) int {
	for at < len(data) && !IsLineEnd(data[at]) {
		at++
	}
	if at+1 < len(data) && data[at] == '\r' && data[at+1] == '\n' {
		at++
	}
	return min(at+1, len(data))
}

// Quote shows a piece of a file in a message: short, and with nothing in it that a terminal would obey.
func Quote[T string | []byte](text T) string {
	const most = 60
	if start := string(text[:min(len(text), utf8.UTFMax*most+1)]); utf8.RuneCountInString(start) > most {
		return fmt.Sprintf("%.*q...", most, start)
	}
	return fmt.Sprintf("%q", text)
}
