package graphio

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/layout"
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

const (
	// headSize is how much of a file is read to learn its layout. It grows to maxHead while that holds too few rows.
	headSize = 64 << 10
	maxHead  = 16 << 20
)

// detect gives [layout.Detect] ever more of the text until it has enough.
func detect(text io.Reader, req layout.Request) (*layout.Layout, error) {
	var read bytes.Buffer
	for size := headSize; ; size *= 4 {
		_, err := io.CopyN(&read, text, int64(size-read.Len()))
		head := layout.Head{Data: read.Bytes(), Whole: err == io.EOF, Last: size >= maxHead} //nolint:errorlint // CopyN does not wrap it
		if err != nil && !head.Whole {
			return nil, err
		}
		if err := record.Binary(head.Data); err != nil {
			return nil, err
		}
		exhausted := fmt.Errorf("no row comes within the first %d MiB, which is the limit for comments at the top", maxHead>>20)
		switch whole := record.WholeLines(head.Data); {
		case head.Whole && whole < len(head.Data):
			head.Data = append(head.Data, '\n')
		case len(head.Data)-whole > 2*layout.MaxRow:
			// Only a list of neighbours may be this long, and its first words will do to judge it by.
			words := bytes.LastIndexAny(head.Data[whole:], " \t,;|") + 1
			if exhausted = record.TooLong(int64(whole), layout.MaxRow); words <= layout.MaxRow {
				return nil, exhausted
			}
			head.Data, head.Last = append(head.Data[:whole+words], '\n'), true
		default:
			head.Data = head.Data[:whole]
		}
		l, err := layout.Detect(head, req)
		switch {
		case !errors.Is(err, layout.ErrShortHead):
			return l, err
		case head.Last:
			return nil, exhausted
		}
	}
}
