package record

import (
	"bytes"
	"io"
	"slices"
)

// Block is a run of whole records. Data ends with a line end.
type Block struct {
	Data   []byte
	Offset int64
}

// Cutter cuts a stream into blocks. Where it cuts depends on the bytes alone.
type Cutter struct {
	syntax Syntax
	text   io.Reader
	size   int
	offset int64
	rest   []byte // the start of the record that the last block left out
	ended  bool
}

// NewCutter cuts text, whose first record is at offset in its file, into blocks of about size bytes.
func NewCutter(text io.Reader, offset int64, syntax Syntax, size int) *Cutter {
	return &Cutter{syntax: syntax, text: text, size: size, offset: offset}
}

// Next reads a block into buffer, or into a larger one if a record needs it. After the last it gives io.EOF.
func (c *Cutter) Next(buffer []byte) (Block, error) {
	data := buffer[:0]
	data = append(data, c.rest...)
	most := c.syntax.Limit + len("\r\n")
	end := 0
	for want := max(c.size, 2*len(data)); end == 0; want *= 2 {
		var err error
		if data, err = c.fill(data, min(want, most)); err != nil {
			return Block{}, err
		}
		if c.ended {
			return c.last(data)
		}
		var quoted bool
		if end, quoted = c.wholeRecords(data); end == 0 && len(data) == most {
			if quoted {
				return Block{}, Errorf(c.offset, "%w (within the limit of %d MiB for a row)", errUnclosed, c.syntax.Limit>>20)
			}
			return Block{}, TooLong(c.offset, c.syntax.Limit)
		}
	}
	c.rest = append(c.rest[:0], data[end:]...)
	block := Block{data[:end], c.offset}
	c.offset += int64(end)
	return block, nil
}

// TooLong is the error for a line past the limit.
func TooLong(offset int64, limit int) error {
	return Errorf(offset, "the line is longer than the limit of %d MiB", limit>>20)
}

// fill is not io.ReadFull, which would hide the difference between a stream's end and an archive cut short.
func (c *Cutter) fill(data []byte, want int) ([]byte, error) {
	data = slices.Grow(data, want+1-len(data))
	for len(data) < want && !c.ended {
		n, err := c.text.Read(data[len(data):want])
		data = data[:len(data)+n]
		if c.ended = err == io.EOF; err != nil && !c.ended {
			return nil, err
		}
	}
	return data, nil
}

func (c *Cutter) last(data []byte) (Block, error) {
	if len(data) == 0 {
		return Block{}, io.EOF
	}
	if !IsLineEnd(data[len(data)-1]) {
		data = append(data, '\n')
	}
	c.rest = nil
	return Block{data, c.offset}, nil
}

// wholeRecords gives the length of the whole records in data, and whether an open quote cut it shorter.
func (c *Cutter) wholeRecords(data []byte) (n int, quoted bool) {
	data = data[:WholeLines(data)]
	if c.syntax.multiline() {
		if open := c.syntax.walk(data, false).open; open >= 0 {
			return open, true
		}
	}
	return len(data), false
}

// WholeLines gives the length of the whole lines in data. A CR at its very end is not yet a line end: LF may follow.
func WholeLines(data []byte) int { return lastLineEnd(bytes.TrimSuffix(data, []byte("\r"))) + 1 }
