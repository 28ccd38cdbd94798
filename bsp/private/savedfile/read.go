package savedfile

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
)

// A file is its body, the CRC-32C of each block of that, its [Header] in JSON and a trailer. The body starts with the
// magic and 4 bytes of version, and holds the arrays, each aligned. What describes them comes last, so that a file is
// written in one pass. Numbers are little-endian.
const (
	// Version rises with any change that an earlier reader would get wrong.
	Version = 1
	// BlockSize is small enough for a block to be still in a core's cache after its checksum.
	BlockSize = 256 << 10
	// TrailerSize is the bytes at the end of a file, which hold a checksum that depends on all the others: the size
	// of the body (8), the checksum of all between the body and itself (4), and the end of the magic (4).
	TrailerSize = 16

	magic     = "\x89lockstep graph\n"
	endMagic  = "aph\n"
	alignment = 64
	// mostHeader keeps a damaged size from asking for all memory. With the checksums, it would do for terabytes.
	mostHeader = 256 << 20
)

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	order      = binary.LittleEndian
)

// A File is a part whose header has been checked, but not its body.
type File struct {
	Header
	URL string
	// body is the size of the body, and sums has 4 bytes for each of its blocks.
	body int64
	sums []byte
}

// Read reads the two ends of a file.
func Read(r io.ReaderAt, size int64, url string) (*File, error) {
	f := &File{URL: url}
	at := func(offset, n int64) ([]byte, error) {
		bytes := make([]byte, n)
		if read, err := r.ReadAt(bytes, offset); read < len(bytes) {
			return nil, fmt.Errorf("read %s: %w", url, err)
		}
		return bytes, nil
	}
	start, err := at(0, min(size, alignment))
	switch known := min(len(start), len(magic)); {
	case err != nil:
		return nil, err
	case string(start[:known]) != magic[:known]:
		return nil, fmt.Errorf("%s is not a part of a saved graph, though it is named as one; if it is a table, give it another ending", url)
	case size < alignment+TrailerSize:
		return nil, f.cut()
	case order.Uint32(start[known:]) != Version:
		return nil, fmt.Errorf("%s is a saved graph of format version %d, and this Lockstep opens version %d; upgrade it, or save the graph again",
			url, order.Uint32(start[known:]), Version)
	}
	trailer, err := at(size-TrailerSize, TrailerSize)
	if err != nil {
		return nil, err
	} else if string(trailer[12:]) != endMagic {
		return nil, f.cut()
	}
	f.body = int64(order.Uint64(trailer))
	if f.body < alignment || f.body > size || size-f.body > mostHeader || size-f.body < 4*int64(f.Blocks())+TrailerSize {
		return nil, f.Damaged("its size")
	}
	tail, err := at(f.body, size-f.body-8)
	if err != nil {
		return nil, err
	}
	f.sums = tail[:4*f.Blocks()]
	if crc32.Checksum(tail, castagnoli) != order.Uint32(trailer[8:]) ||
		json.Unmarshal(tail[len(f.sums):len(tail)-8], &f.Header) != nil || !f.sound(f.body) {
		return nil, f.Damaged("its header")
	}
	return f, nil
}

func (f *File) cut() error {
	return fmt.Errorf("%s is a part of a saved graph that was cut short, or has a damaged end; copy it again, or save the graph again", f.URL)
}

// Damaged returns the error for a fault in some place.
func (f *File) Damaged(place string) error {
	return fmt.Errorf("%s is a part of a saved graph that is damaged in %s; copy it again, or save the graph again", f.URL, place)
}

// Label returns what [Whole] compares.
func (f *File) Label() Label {
	described, _ := json.Marshal(f.Graph) // It came from JSON.
	return Label{f.URL, f.Identity, f.Part, f.Graph.Parts(), crc32.Checksum(described, castagnoli)}
}

// Blocks returns the number of blocks in the body.
func (f *File) Blocks() int { return int((f.body + BlockSize - 1) / BlockSize) }

// Block returns the bounds of a block.
func (f *File) Block(i int) (from, to int64) {
	return int64(i) * BlockSize, min(int64(i+1)*BlockSize, f.body)
}

// Intact reports whether the bytes of a block are those that were written.
func (f *File) Intact(block int, bytes []byte) bool {
	return crc32.Checksum(bytes, castagnoli) == order.Uint32(f.sums[4*block:])
}

// Verify reads the whole body, and compares it with its checksums.
func (f *File) Verify(r io.ReaderAt) error {
	const blocksInRead = 16 // A remote file is best read in megabytes.
	buffer := make([]byte, min(f.body, blocksInRead*BlockSize))
	for block := range f.Blocks() {
		from, to := f.Block(block)
		if want := min(int64(len(buffer)), f.body-from); block%blocksInRead == 0 {
			if n, err := r.ReadAt(buffer[:want], from); int64(n) < want {
				return fmt.Errorf("read %s: %w", f.URL, err)
			}
		}
		if !f.Intact(block, buffer[block%blocksInRead*BlockSize:][:to-from]) {
			return f.Damaged(fmt.Sprintf("its bytes %d to %d", from, to))
		}
	}
	return nil
}
