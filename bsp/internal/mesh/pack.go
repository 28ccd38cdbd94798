package mesh

import (
	"bufio"
	"encoding/binary"
	"io"
	"math/bits"

	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// The arrays of a collective are mostly numbers that are close together: vertices of one range, whole weights, labels.
// So they cross a link without the bits that their neighbours share. That needs no knowledge of their type, takes a
// few cycles for eight bytes, and costs under 2% where it finds nothing.
//
// An array is cut into groups of blockWords records, a record being the fewest elements that fill whole 64-bit
// words. A block holds the same word of each record in a group: first that of the first record, then a mask of the bits
// in which any differs from it, and then those bits of each. What is left after the last group goes as it is.
const (
	blockWords = 128
	blockHead  = 16
	// blockRoom leaves space for a word to be written or read at the last byte.
	blockRoom = blockHead + 8*blockWords + 8
	// longestRecord is in words.
	longestRecord = 16
	// widestPacked bits and the seven before them fit in a word. Wider ones go whole.
	widestPacked = 56
)

// recordBytes returns the size of a record, in an array of some bytes and elements.
func recordBytes(size, count int) int {
	element := max(size/max(count, 1), 1)
	if words := element >> min(bits.TrailingZeros(uint(element)), 3); words <= longestRecord {
		return 8 * words
	}
	return 8
}

// A span is the run of bits that covers one half of a mask.
type span struct{ shift, width uint }

func spansOf(mask uint64) (low, high span) {
	cover := func(half uint32, first uint) span {
		shift := bits.TrailingZeros32(half) % 32
		return span{first + uint(shift), uint(bits.Len32(half >> shift))}
	}
	if low, high = cover(uint32(mask), 0), cover(uint32(mask>>32), 32); low.width+high.width > widestPacked {
		return span{0, 32}, span{32, 32}
	}
	return low, high
}

func (s span) ones() uint64 { return 1<<s.width - 1 }

// pack writes an array, and returns the bytes that this took. Any error stays in the writer.
func pack(out *bufio.Writer, data []byte, count int) (written int) {
	var words [blockWords]uint64
	var block [blockRoom]byte
	record := recordBytes(len(data), count)
	for ; len(data) >= record*blockWords; data = data[record*blockWords:] {
		for first := 0; first < record; first += 8 {
			if record == 8 {
				copy(raw.Bytes(words[:]), data)
			} else {
				for i := range words {
					words[i] = binary.LittleEndian.Uint64(data[first+i*record:])
				}
			}
			n, _ := out.Write(block[:packWords(&block, &words)])
			written += n
		}
	}
	n, _ := out.Write(data)
	return written + n
}

// packWords fills a block, and returns its size.
func packWords(block *[blockRoom]byte, words *[blockWords]uint64) int {
	base, mask := words[0], uint64(0)
	for i := 0; i < blockWords; i += 4 {
		mask |= (words[i] ^ base) | (words[i+1] ^ base) | (words[i+2] ^ base) | (words[i+3] ^ base)
	}
	binary.LittleEndian.PutUint64(block[:], base)
	binary.LittleEndian.PutUint64(block[8:], mask)
	low, high := spansOf(mask)
	width, lowBits, highBits := low.width+high.width, low.ones()<<low.shift, high.ones()<<high.shift
	if width == 64 {
		return blockHead + copy(block[blockHead:], raw.Bytes(words[:]))
	}
	var pending uint64
	var filled uint
	at := uint(blockHead)
	for _, word := range words {
		pending |= (word&lowBits>>(low.shift%64) | word&highBits>>((high.shift-low.width)%64)) << (filled % 64)
		binary.LittleEndian.PutUint64(block[at%(8*blockWords):], pending)
		filled += width
		at, pending, filled = at+filled/8, pending>>(filled&56), filled%8
	}
	return int(at)
}

// unpack fills data with what pack wrote of it.
func unpack(in io.Reader, data []byte, count int) error {
	var words [blockWords]uint64
	var block [blockRoom]byte
	record := recordBytes(len(data), count)
	for ; len(data) >= record*blockWords; data = data[record*blockWords:] {
		for first := 0; first < record; first += 8 {
			if err := unpackWords(in, &block, &words); err != nil {
				return err
			}
			if record == 8 {
				copy(data, raw.Bytes(words[:]))
				continue
			}
			for i := range words {
				binary.LittleEndian.PutUint64(data[first+i*record:], words[i])
			}
		}
	}
	_, err := io.ReadFull(in, data)
	return err
}

// unpackWords reads a block.
func unpackWords(in io.Reader, block *[blockRoom]byte, words *[blockWords]uint64) error {
	if _, err := io.ReadFull(in, block[:blockHead]); err != nil {
		return err
	}
	low, high := spansOf(binary.LittleEndian.Uint64(block[8:]))
	width, lowBits, highBits := low.width+high.width, low.ones()<<low.shift, high.ones()<<high.shift
	if width == 64 {
		_, err := io.ReadFull(in, raw.Bytes(words[:]))
		return err
	}
	shared := binary.LittleEndian.Uint64(block[:]) &^ (lowBits | highBits)
	if _, err := io.ReadFull(in, block[:width*blockWords/8]); err != nil {
		return err
	}
	for i := range words {
		bit := uint(i) * width
		packed := binary.LittleEndian.Uint64(block[bit/8%(8*blockWords):]) >> (bit % 8)
		words[i] = shared | packed<<(low.shift%64)&lowBits | packed<<((high.shift-low.width)%64)&highBits
	}
	return nil
}
