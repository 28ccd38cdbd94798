package record

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text is the content of a file as UTF-8.
type Text struct {
	io.Reader
	// Wrappings names the compression and the encoding that were undone. If there are none, an offset
	// in the text is the same offset in the file.
	Wrappings []string
	// Close frees the decoder.
	Close func()
}

// Decode undoes gzip or zstd, and then UTF-16, as the first bytes of each call for.
func Decode(file io.Reader) (*Text, error) {
	text := &Text{Reader: file, Close: func() {}}
	magic, err := text.peek()
	if err != nil {
		return nil, err
	}
	switch {
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		unzipped, err := gzip.NewReader(text.Reader)
		if err != nil {
			return nil, archiveError("gzip", err)
		}
		text.Reader, text.Wrappings = archive{unzipped, "gzip"}, []string{"gzip"}
	case string(magic) == "\x28\xb5\x2f\xfd" || string(magic) == "\x50\x2a\x4d\x18": // pzstd starts with a skippable frame
		unzipped, err := zstd.NewReader(text.Reader, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, archiveError("zstd", err)
		}
		text.Reader, text.Wrappings, text.Close = archive{unzipped, "zstd"}, []string{"zstd"}, unzipped.Close
	}
	if magic, err = text.peek(); err != nil {
		text.Close()
		return nil, err
	}
	if bytes.HasPrefix(magic, []byte("\xff\xfe")) || bytes.HasPrefix(magic, []byte("\xfe\xff")) {
		text.Reader = transform.NewReader(text.Reader, unicode.BOMOverride(transform.Nop))
		text.Wrappings = append(text.Wrappings, "UTF-16")
	}
	return text, nil
}

func (t *Text) peek() ([]byte, error) {
	buffered := bufio.NewReaderSize(t.Reader, 32<<10)
	t.Reader = buffered
	magic, err := buffered.Peek(4)
	if err == io.EOF {
		err = nil
	}
	return magic, err
}

// archive names the compression in the errors of a decompressor.
type archive struct {
	io.Reader
	kind string
}

func (a archive) Read(p []byte) (int, error) {
	n, err := a.Reader.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // a wrapped EOF is a broken connection
		err = archiveError(a.kind, err)
	}
	return n, err
}

func archiveError(kind string, err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the %s archive is cut short: %w", kind, err)
	}
	return fmt.Errorf("unpacking the %s archive: %w", kind, err)
}
