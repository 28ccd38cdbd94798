package value

import (
	"encoding/binary"
	"fmt"
	"io"
	"reflect"

	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
	"github.com/lockstep-bsp/lockstep/bsp/wire/pack"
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
	origins map[origin]int
	scratch [binary.MaxVarintLen64]byte
	err     error
}

func (e *encoder) value(v reflect.Value, depth int) {
	if depth > maxDepth && e.err == nil {
		e.err = fmt.Errorf("a %v is nested more than %d deep, or points back to itself", v.Type(), maxDepth)
	}
	if e.err != nil {
		return
	}
	switch method := methodOf(v.Type()); {
	case method == asMemory:
		e.write(raw.Memory(v))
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

// reference writes a pointer, a map or a slice. It begins with 0 for nil, or else one more than the
// number of its origin, which is 0 if it has none.
func (e *encoder) reference(v reflect.Value, depth int) {
	if v.IsNil() {
		e.number(0)
		return
	}
	e.number(1 + e.origins[origin{v.Pointer(), v.Type()}])
	switch {
	case v.Kind() == reflect.Pointer:
		e.value(v.Elem(), depth+1)
	case v.Kind() == reflect.Map:
		e.counted(pack.Marshal(v.Interface()))
	case methodOf(v.Type().Elem()) == asMemory:
		e.number(v.Len())
		e.write(raw.Memory(v))
	default:
		e.number(v.Len())
		e.elements(v, depth)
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
