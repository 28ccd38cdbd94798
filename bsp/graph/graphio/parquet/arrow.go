package parquet

import (
	"encoding/base64"
	"encoding/binary"

	"github.com/parquet-go/parquet-go"
)

// wideIntegers finds the columns of 128-bit integers, and whether each is signed. Parquet has no such type, so Polars
// writes 16 bytes, least first, and says what they are only in the Arrow schema that it stores beside its own.
func wideIntegers(f *parquet.File) map[string]bool {
	// The numbers of fields in Arrow's Message.fbs and Schema.fbs.
	const (
		messageHeader                  = 2
		schemaFields                   = 1
		fieldName, fieldTag, fieldType = 0, 2, 3
		intTag                         = 2
		intWidth, intSigned            = 0, 1
	)
	encoded, _ := f.Lookup("ARROW:schema")
	message, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(message) < 8 {
		return nil
	}
	if b := flatBuffer(message); b.uint(0) == 0xffffffff { // Older writers have only the length in front.
		message = message[4:]
	}
	b, signs := flatBuffer(message[4:]), map[string]bool{}
	fields := b.follow(b.field(b.follow(b.field(b.follow(0), messageHeader)), schemaFields))
	for i := range b.uint(fields) {
		field := b.follow(fields + 4 + 4*i)
		if tag := b.field(field, fieldTag); tag == 0 || b[tag] != intTag {
			continue
		}
		if t := b.follow(b.field(field, fieldType)); b.uint(b.field(t, intWidth)) == 128 {
			name, sign := b.follow(b.field(field, fieldName)), b.field(t, intSigned)
			signs[string(b[name+4:][:b.uint(name)])] = sign != 0 && b[sign] != 0
		}
	}
	return signs
}

// flatBuffer panics at an offset that is out of bounds, as the library does; see [damaged].
type flatBuffer []byte

func (b flatBuffer) uint(at int) int { return int(binary.LittleEndian.Uint32(b[at:])) }

func (b flatBuffer) follow(at int) int { return at + b.uint(at) }

// field gives the place of a table's field, or 0 if it has its default.
func (b flatBuffer) field(table, number int) int {
	offsets := b[table-int(int32(b.uint(table))):]
	if at := 4 + 2*number; at < int(binary.LittleEndian.Uint16(offsets)) {
		if offset := int(binary.LittleEndian.Uint16(offsets[at:])); offset != 0 {
			return table + offset
		}
	}
	return 0
}
