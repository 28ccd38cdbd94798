package record

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxWindow bounds the text that zstd may look back on. It is what zstd --long=31 asks for.
const maxWindow = 2 << 30

// Text is the content of a file as UTF-8.
type Text struct {
	*bufio.Reader
	// Name is that of the file in a zip archive, without its folder, or "".
	Name string
	// Wrappings names the compression and the encoding that were undone. If there are none, an offset
	// in the text is the same offset in the file.
	Wrappings []string
	// Close frees the decoder.
	Close func()
}

// Unpacked gives a file's name without an ending that stands for compression.
func Unpacked(name string) string {
	if ext := path.Ext(name); slices.Contains([]string{".gz", ".gzip", ".zst", ".zstd", ".bz2", ".xz", ".zip"}, strings.ToLower(ext)) {
		return strings.TrimSuffix(name, ext)
	}
	return name
}

// Decode undoes compression and then UTF-16, as the first bytes of each call for. The stream is the file from
// its start, buffered as suits the caller.
func (f *File) Decode(stream io.Reader) (*Text, error) {
	text := &Text{Close: func() {}}
	magic, err := text.from(stream)
	if err != nil {
		return nil, err
	}
	if kind := compression(magic); kind != "" {
		if stream, err = f.unpack(kind, text); err != nil {
			return nil, archiveError(kind, err)
		}
		text.Wrappings = []string{kind}
		if magic, err = text.from(archive{stream, kind}); err == nil && compression(magic) != "" {
			err = fmt.Errorf("the %s archive holds a workbook or another archive; unpack it", kind)
		}
	}
	if err != nil {
		text.Close()
		return nil, err
	}
	if strings.HasPrefix(magic, "\xff\xfe") || strings.HasPrefix(magic, "\xfe\xff") {
		text.Reader = bufio.NewReaderSize(transform.NewReader(text.Reader, unicode.BOMOverride(transform.Nop)), text.Size())
		text.Wrappings = append(text.Wrappings, "UTF-16")
	}
	return text, nil
}

// from makes a stream the text, and gives its first bytes.
func (t *Text) from(stream io.Reader) (string, error) {
	t.Reader = bufio.NewReaderSize(stream, 32<<10)
	magic, err := t.Peek(10)
	if err == io.EOF { //nolint:errorlint // a wrapped EOF is a broken connection
		err = nil
	}
	return string(magic), err
}

func compression(magic string) string {
	switch starts := func(with string) bool { return strings.HasPrefix(magic, with) }; {
	case starts("\x1f\x8b"):
		return "gzip"
	case starts("\x28\xb5\x2f\xfd") || starts("\x50\x2a\x4d\x18"): // pzstd starts with a skippable frame
		return "zstd"
	case starts("\xfd7zX"):
		return "xz"
	case starts("PK\x03\x04") || starts("PK\x05\x06"):
		return "zip"
	case starts("BZh") && len(magic) >= 4: // which could be text, but for the mark of a block or of the end
		if mark := magic[4:]; mark == "1AY&SY"[:len(mark)] || mark == "\x17rE8P\x90" {
			return "bzip2"
		}
	}
	return ""
}

func (f *File) unpack(kind string, text *Text) (io.Reader, error) {
	switch kind {
	case "gzip":
		return gzip.NewReader(text.Reader)
	case "bzip2":
		return bzip2.NewReader(text.Reader), nil
	case "zip":
		return f.unzip(text)
	case "xz":
		// The library takes a file that stops between two blocks for a whole one.
		tail := make([]byte, min(f.size, 4<<10))
		if n, err := f.ReadAt(tail, f.size-int64(len(tail))); n < len(tail) {
			return nil, err
		}
		if !bytes.HasSuffix(bytes.TrimRight(tail, "\x00"), []byte("YZ")) {
			return nil, io.ErrUnexpectedEOF
		}
		return xz.NewReader(text.Reader)
	}
	unpacked, err := zstd.NewReader(text.Reader, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	if err == nil {
		text.Close = unpacked.Close
	}
	return unpacked, err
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
	switch {
	case errors.Is(err, errWorkbook):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the %s archive is cut short: %w", kind, err)
	case errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return fmt.Errorf("the zstd archive is damaged, or its window is past the limit of %d GiB: %w", maxWindow>>30, err)
	}
	return fmt.Errorf("unpacking the %s archive: %w", kind, err)
}
