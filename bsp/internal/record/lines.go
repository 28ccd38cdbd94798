package record

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"unicode/utf8"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// Lines calls yield with each line that starts in a range, and with its offset in the file's text, until
// yield returns false. A line has neither its end nor a byte order mark, is UTF-8, and is good for the call.
func Lines(ctx context.Context, fs storage.FS, r storage.Range, limit int, yield func(line []byte, offset int64) bool) error {
	file, err := Open(ctx, fs, r.File)
	if err != nil {
		return err
	}
	defer file.Close()
	syntax := Syntax{Limit: limit}
	text, start, err := syntax.textOf(file, r)
	if err != nil || text == nil {
		return err
	}
	defer text.Close()
	blocks := NewCutter(text, start, syntax, 256<<10)
	for block := (Block{}); ctx.Err() == nil; {
		if block, err = blocks.Next(block.Data); err == io.EOF { //nolint:errorlint // a wrapped EOF is a broken connection
			return nil
		} else if err != nil {
			return err
		}
		if more, err := block.lines(limit, yield); !more {
			return err
		}
	}
	return context.Cause(ctx)
}

// textOf returns the text of a range's lines, or nil if it has none, and where that starts.
func (s Syntax) textOf(file *File, r storage.Range) (*Text, int64, error) {
	head, err := file.Decode(io.NewSectionReader(file, 0, file.size))
	if err != nil {
		return nil, 0, err
	}
	defer head.Close()
	start, err := io.ReadAll(io.LimitReader(head, 512))
	if err == nil {
		err = Binary(start)
	}
	switch wrapped := len(head.Wrappings) > 0; {
	case err != nil || wrapped && r.Offset > 0 || string(start) == ByteOrderMark:
		return nil, 0, err
	case wrapped: // It can only be read from its start, so its first range has all of it.
		text, err := file.Decode(file.Section(0, file.size))
		return text, 0, err
	}
	from, err := s.Boundary(file, 0, file.size, r.Offset)
	if err != nil {
		return nil, 0, err
	}
	to, err := s.Boundary(file, 0, file.size, r.Offset+r.Length)
	if err != nil || from >= to {
		return nil, 0, err
	}
	return &Text{Reader: bufio.NewReader(file.Section(from, to)), Close: func() {}}, from, nil
}

func (b Block) lines(limit int, yield func([]byte, int64) bool) (more bool, err error) {
	clean := IsText(b.Data)
	for at, next := 0, 0; at < len(b.Data); at = next {
		next = NextLine(b.Data, at)
		line, offset := bytes.TrimRight(b.Data[PastMark(b.Data, at):next], "\r\n"), b.Offset+int64(at)
		switch {
		case len(line) > limit:
			return false, TooLong(offset, limit)
		case !clean && !IsText(line):
			return false, Errorf(offset, "the line %s is not UTF-8 text; save the file in that encoding", Quote(line))
		case !yield(line, offset):
			return false, nil
		}
	}
	return true, nil
}

// IsText reports whether data is UTF-8 without a NUL.
func IsText(data []byte) bool { return utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 }
