package record

import (
	"bytes"
	"fmt"
)

// ByteOrderMark may start a file, and turns up inside files that were joined.
const ByteOrderMark = "\ufeff"

// PastMark steps over a byte order mark at data[at:], if there is one.
func PastMark(data []byte, at int) int {
	return len(data) - len(bytes.TrimPrefix(data[at:], []byte(ByteOrderMark)))
}

var packings = []struct {
	at          int
	magic, what string
}{
	{0, "\xd0\xcf\x11\xe0", "a workbook; save the sheet as CSV"},
	{0, "7z\xbc\xaf", "a 7z archive; unpack it"},
	{0, "Rar!\x1a", "a RAR archive; unpack it"},
	{0, "\x04\x22\x4d\x18", "an LZ4 archive; unpack it"},
	{0, "\x89lockstep graph", "a part of a saved graph; only a graph program opens that, and only under a name that ends in .lockstep"},
	{257, "ustar\x00", "a tar archive; unpack it"},
	{257, "ustar  \x00", "a tar archive; unpack it"},
}

// Binary says what a file is, if its first bytes show that it is not text.
func Binary(start []byte) error {
	for _, p := range packings {
		if len(start) > p.at && bytes.HasPrefix(start[p.at:], []byte(p.magic)) {
			return fmt.Errorf("the file is %s", p.what)
		}
	}
	if at := bytes.IndexByte(start[:min(len(start), 512)], 0); at >= 0 {
		return Errorf(int64(at), "a NUL byte: the file is binary, or UTF-16 without a byte order mark; save it as UTF-8 text")
	}
	return nil
}
