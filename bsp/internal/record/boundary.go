package record

import (
	"bytes"
	"errors"
	"io"
)

// Boundary gives the start of the first record at or after offset, in a file whose records fill
// [start, size).
//
// Neighbouring ranges both ask it where one ends and the other starts, so every byte is read once. And the
// answer checks itself: were it inside a quoted field, the earlier range would end in an open quote and fail.
func (s Syntax) Boundary(file io.ReaderAt, start, size, offset int64) (int64, error) {
	if offset <= start || offset >= size {
		return min(max(offset, start), size), nil
	}
	line, err := s.lineStart(file, size, offset)
	if err != nil || line == size || !s.multiline() {
		return line, err
	}
	inside, err := s.insideQuotes(file, start, line)
	if err != nil || !inside {
		return line, err
	}
	ahead, err := readRange(file, line, min(line+int64(s.Limit), size))
	if err != nil {
		return 0, err
	}
	for at := 0; at < len(ahead); {
		next := NextLine(ahead, at)
		if inside = s.walk(ahead[at:next], inside).open >= 0; !inside {
			return line + int64(next), nil
		}
		at = next
	}
	return line, nil
}

// lineStart gives the start of the first line at or after offset. In a line past the limit it gives up
// far enough in for the line's own range to refuse it.
func (s Syntax) lineStart(file io.ReaderAt, size, offset int64) (int64, error) {
	at := offset - 1
	for step := int64(4 << 10); at < size && at-offset <= int64(s.Limit); step = min(4*step, 4<<20) {
		data, err := readRange(file, at, min(at+step+1, size))
		if err != nil {
			return 0, err
		}
		// The extra byte tells CRLF from CR.
		if n := bytes.IndexAny(data[:min(int(step), len(data))], "\r\n"); n >= 0 {
			return at + int64(NextLine(data, n)), nil
		}
		at += step
	}
	return min(at, size), nil
}

// insideQuotes reports whether the line that starts at offset goes on with a quoted field. It reads the
// text before it both ways, as if that began outside quotes and inside, and looks further back until only
// one reading is well formed or both agree. A record's length limit makes one step enough in practice.
func (s Syntax) insideQuotes(file io.ReaderAt, start, offset int64) (bool, error) {
	for back := int64(s.Limit) + 2; ; back *= 2 {
		from := max(offset-back, start)
		data, err := readRange(file, from, offset)
		if err != nil || bytes.IndexByte(data, '"') < 0 {
			return false, err
		}
		if from == start {
			return s.walk(data, false).open >= 0, nil
		}
		data = data[NextLine(data, 0):]
		out, in := s.walk(data, false), s.walk(data, true)
		switch {
		case in.malformed:
			return out.open >= 0, nil
		case out.malformed || (in.open >= 0) == (out.open >= 0):
			return in.open >= 0, nil
		}
	}
}

// quoting is what a walk over some lines found.
type quoting struct {
	// open is the start of the record whose quoted field is still open at the end, or -1.
	open      int
	malformed bool
}

// walk steps from quote to quote through data, which starts a line.
func (s Syntax) walk(data []byte, inside bool) quoting {
	found := quoting{open: -1}
	record, outside := 0, 0
	for at := 0; ; {
		if !inside {
			n := bytes.IndexByte(data[at:], '"')
			if n < 0 {
				return found
			}
			before := s.trimEnd(data[:at+n])
			at += n + 1
			if n := len(before); n > 0 && before[n-1] != s.Separator && !IsLineEnd(before[n-1]) {
				continue
			}
			if n := lastLineEnd(data[outside:at]); n >= 0 {
				record = outside + n + 1
			}
		}
		closed := s.closingQuote(data, at)
		if closed < 0 {
			found.open = record
			found.malformed = found.malformed || len(data)-record > s.Limit
			return found
		}
		at, inside = s.skipPadding(data, closed+1), false
		outside = at
		if at < len(data) && data[at] != s.Separator && !IsLineEnd(data[at]) {
			found.malformed = true
		}
	}
}

func lastLineEnd(data []byte) int {
	n := len(data) - 1
	for n >= 0 && !IsLineEnd(data[n]) {
		n--
	}
	return n
}

func readRange(file io.ReaderAt, from, to int64) ([]byte, error) {
	data := make([]byte, to-from)
	if n, err := file.ReadAt(data, from); n < len(data) {
		return nil, err
	}
	return data, nil
}

// lineNumber gives the number of the line that holds the byte at offset. Only an error needs one, so
// nobody counts lines until then.
func lineNumber(text io.Reader, offset int64) (int64, error) {
	text = io.LimitReader(text, offset)
	buffer := make([]byte, 1<<20)
	line, afterCR := int64(1), false
	for {
		n, err := text.Read(buffer)
		if data := buffer[:n]; n > 0 {
			line += int64(bytes.Count(data, []byte("\n")) + bytes.Count(data, []byte("\r")) - bytes.Count(data, []byte("\r\n")))
			if afterCR && data[0] == '\n' {
				line--
			}
			afterCR = data[n-1] == '\r'
		}
		if errors.Is(err, io.EOF) {
			return line, nil
		} else if err != nil {
			return 0, err
		}
	}
}
