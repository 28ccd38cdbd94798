package value

import (
	"cmp"
	"hash/crc32"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// Digest sums up the values that pointers point to. Equal values have one digest in every process, whatever
// their addresses, their capacities, the padding between their fields and the order of their maps.
// Their types must have passed [Shape].
func Digest(pointers ...any) (sum uint64) {
	d := digester{known: map[view]uint64{}}
	for _, pointer := range pointers {
		sum = Mix(sum, d.value(reflect.ValueOf(pointer).Elem(), 0))
	}
	return sum
}

// Mix adds a term to a digest. The order of terms matters.
func Mix(sum, term uint64) uint64 { return uint64(path(sum).child(int(term))) }

type digester struct {
	// known has the digest of each reference that may lead to others. It is 0 while that is being found,
	// which ends a cycle.
	known map[view]uint64
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Checksum returns the digest of some bytes.
func Checksum(data []byte) uint64 {
	return uint64(len(data))<<32 | uint64(crc32.Checksum(data, castagnoli))
}

func (d digester) value(v reflect.Value, depth int) (sum uint64) {
	switch method := methodOf(v.Type()); {
	case depth > maxDepth: // Encoding it will fail.
	case method == asMemory:
		return flatDigest(raw.Memory(v), v.Type())
	case method == asMoment:
		return uint64(v.Addr().Interface().(*time.Time).UnixNano())
	case method == byItself:
		data, _ := v.Addr().Interface().(binaryValue).MarshalBinary() // Encoding it will report an error.
		return Checksum(data)
	case v.Kind() == reflect.String:
		return Checksum([]byte(v.String()))
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			sum = Mix(sum, d.value(v.Field(i), depth+1))
		}
	case v.Kind() == reflect.Array:
		return d.content(v, depth)
	case v.Kind() == reflect.Slice && methodOf(v.Type().Elem()) == asMemory:
		return flatDigest(raw.Memory(v), v.Type().Elem())
	case !v.IsNil():
		var met bool
		if sum, met = d.known[viewOf(v)]; !met {
			d.known[viewOf(v)] = 0
			sum = d.content(v, depth)
			d.known[viewOf(v)] = sum
		}
	}
	return sum
}

func (d digester) content(v reflect.Value, depth int) (sum uint64) {
	switch v.Kind() {
	case reflect.Pointer:
		return Mix(1, d.value(v.Elem(), depth+1))
	case reflect.Map:
		return d.entries(v, depth)
	}
	for i := range v.Len() {
		sum = Mix(sum, d.value(v.Index(i), depth+1))
	}
	return sum
}

// entries goes in an order that follows from the keys, so that a cycle is always entered at the same place.
func (d digester) entries(m reflect.Value, depth int) (sum uint64) {
	type entry struct {
		key   uint64
		index int
	}
	order := make([]entry, 0, m.Len())
	key, values := reflect.New(m.Type().Key()).Elem(), reflect.MakeSlice(reflect.SliceOf(m.Type().Elem()), m.Len(), m.Len())
	for next := m.MapRange(); next.Next(); {
		key.SetIterKey(next)
		values.Index(len(order)).SetIterValue(next)
		order = append(order, entry{d.value(key, depth+1), len(order)})
	}
	slices.SortFunc(order, func(a, b entry) int { return cmp.Compare(a.key, b.key) })
	for _, e := range order {
		sum += Mix(e.key, d.value(values.Index(e.index), depth+1)) // Two keys may have one digest.
	}
	return sum
}

// flatDigest sums up the memory of some values of a flat type.
func flatDigest(memory []byte, t reflect.Type) uint64 {
	mask := maskOf(t)
	if mask == nil {
		return Checksum(memory)
	}
	var sum uint64
	scratch := make([]byte, min(len(memory), len(mask)))
	for piece := range slices.Chunk(memory, len(mask)) {
		for i, b := range piece {
			scratch[i] = b & mask[i]
		}
		sum = Mix(sum, Checksum(scratch[:len(piece)]))
	}
	return sum
}

var masks sync.Map // reflect.Type to []byte

// maskOf returns, for a run of values of a flat type, a byte that is 0 for each byte of padding, which holds
// whatever was there before. It is nil if there is no padding.
func maskOf(t reflect.Type) []byte {
	known, ok := masks.Load(t)
	if !ok {
		mask := make([]byte, t.Size())
		cover(mask, t)
		if slices.Contains(mask, 0) {
			mask = slices.Repeat(mask, 1+4096/len(mask))
		} else {
			mask = nil
		}
		known, _ = masks.LoadOrStore(t, mask)
	}
	return known.([]byte)
}

func cover(mask []byte, t reflect.Type) {
	switch t.Kind() {
	case reflect.Struct:
		for field := range t.Fields() {
			if field.Name != "_" {
				cover(mask[field.Offset:], field.Type)
			}
		}
	case reflect.Array:
		for i := range t.Len() {
			cover(mask[uintptr(i)*t.Elem().Size():], t.Elem())
		}
	default:
		for i := range t.Size() {
			mask[i] = 0xff
		}
	}
}
