package savedfile

import (
	"crypto/sha256"
	"encoding/json"
	"hash/crc32"
	"io"
	"slices"
)

// A Writer writes one part. It keeps its first error for [Writer.Close].
type Writer struct {
	to     io.Writer
	err    error
	arrays map[string]Span
	// block has the end of the body, which is size bytes long, and sums the checksums of the blocks before it.
	block, sums []byte
	size        int64
}

// NewWriter starts a part.
func NewWriter(to io.Writer) *Writer {
	w := &Writer{to: to, arrays: map[string]Span{}}
	w.add(order.AppendUint32([]byte(magic), Version))
	return w
}

// Array writes an array, whose bytes fill passes to add in any pieces.
func (w *Writer) Array(name string, fill func(add func([]byte))) {
	w.add(make([]byte, -w.size&(alignment-1)))
	start := w.size
	fill(w.add)
	w.arrays[name] = Span{start, w.size - start}
}

func (w *Writer) add(bytes []byte) {
	for w.size += int64(len(bytes)); len(bytes) > 0; {
		n := min(len(bytes), BlockSize-len(w.block))
		if w.block, bytes = append(w.block, bytes[:n]...), bytes[n:]; len(w.block) == BlockSize {
			w.flush()
		}
	}
}

func (w *Writer) flush() {
	if len(w.block) > 0 && w.err == nil {
		w.sums = order.AppendUint32(w.sums, crc32.Checksum(w.block, castagnoli))
		_, w.err = w.to.Write(w.block)
	}
	w.block = w.block[:0]
}

// Digest ends the body, and sums it up.
func (w *Writer) Digest() [sha256.Size]byte {
	w.flush()
	return sha256.Sum256(w.sums)
}

// Close ends the part with a header, whose Arrays it fills in.
func (w *Writer) Close(h Header) error {
	if w.flush(); w.err != nil {
		return w.err
	}
	h.Arrays = w.arrays
	text, err := json.Marshal(h)
	if err != nil {
		return err
	}
	tail := order.AppendUint64(slices.Concat(w.sums, text), uint64(w.size))
	_, err = w.to.Write(append(order.AppendUint32(tail, crc32.Checksum(tail, castagnoli)), endMagic...))
	return err
}
