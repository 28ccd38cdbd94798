package value

import (
	"encoding/binary"
	"io"
	"reflect"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// Encode writes the value that pointer points to. Its type must have passed [Shape].
// It makes many small writes, so w should be buffered.
func Encode(w io.Writer, pointer any) error {
	e := encoder{w: w}
	e.value(reflect.ValueOf(pointer).Elem(), 0)
	return e.err
}

type encoder struct {
	w       io.Writer
	scratch [binary.MaxVarintLen64]byte
	err     error

	// The rest is for a [State], whose references keep their capacity and what they share.
	state   bool
	blocks  blocks
	next    int
	written map[view]bool
}

func (e *encoder) value(v reflect.Value, depth int) {
	if depth > maxDepth && e.err == nil {
		e.err = tooDeep(v.Type())
	}
	if e.err != nil {
		return
	}
	switch method := methodOf(v.Type()); {
	case method == asMemory:
		e.write(raw.Memory(v))
	case method == asMoment:
		e.value(reflect.ValueOf(momentOf(*v.Addr().Interface().(*time.Time))).Elem(), 0)
	case method == byItself:
		e.counted(v.Addr().Interface().(binaryValue).MarshalBinary())
	case v.Kind() == reflect.String:
		e.counted([]byte(v.String()), nil)
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			e.value(v.Field(i), depth+1)
		}
	case v.Kind() == reflect.Array:
		e.elements(v, depth)
	default:
		e.reference(v, depth)
	}
}

// A reference begins with one of these marks.
const (
	isNil = iota
	// isAlone has memory of its own.
	isAlone
	// inBlock is followed by the index of a block and an offset into it.
	inBlock
	// isRepeat is like inBlock, but its content has been written before.
	isRepeat
)

// reference writes a pointer, a map or a slice: its mark, a slice's length and capacity, and its content.
func (e *encoder) reference(v reflect.Value, depth int) {
	mark := e.mark(v)
	if mark != isNil && v.Kind() == reflect.Slice {
		e.number(v.Len())
		if e.state {
			e.number(v.Cap() - v.Len())
		}
	}
	switch {
	case mark == isNil || mark == isRepeat:
	case v.Kind() == reflect.Pointer:
		e.value(v.Elem(), depth+1)
	case v.Kind() == reflect.Map:
		e.entries(v, depth)
	case methodOf(v.Type().Elem()) == asMemory:
		e.write(raw.Memory(v))
	default:
		e.elements(v, depth)
	}
}

func (e *encoder) mark(v reflect.Value) int {
	if v.IsNil() {
		e.number(isNil)
		return isNil
	}
	i, found := e.blocks.find(v, e.next)
	if !found {
		e.number(isAlone)
		return isAlone
	}
	e.next = i + 1
	mark := inBlock
	if e.blocks[i].shared {
		if e.written[viewOf(v)] {
			mark = isRepeat
		}
		e.written[viewOf(v)] = true
	}
	e.number(mark)
	e.number(i)
	e.number(int(v.Pointer() - e.blocks[i].start))
	return mark
}

func (e *encoder) entries(v reflect.Value, depth int) {
	e.number(v.Len())
	key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
	for entry := v.MapRange(); entry.Next(); {
		key.SetIterKey(entry)
		value.SetIterValue(entry)
		e.value(key, depth+1)
		e.value(value, depth+1)
	}
}

func (e *encoder) elements(v reflect.Value, depth int) {
	for i := range v.Len() {
		e.value(v.Index(i), depth+1)
	}
}

func (e *encoder) counted(data []byte, err error) {
	e.err = err
	e.number(len(data))
	e.write(data)
}

func (e *encoder) number(n int) {
	e.write(binary.AppendUvarint(e.scratch[:0], uint64(n)))
}

func (e *encoder) write(data []byte) {
	if e.err == nil {
		_, e.err = e.w.Write(data)
	}
}
