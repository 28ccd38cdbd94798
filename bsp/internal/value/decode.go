package value

import (
	"encoding/binary"
	"errors"
	"math"
	"reflect"

	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
	"github.com/lockstep-bsp/lockstep/bsp/wire/pack"
)

var errMalformed = errors.New("the bytes do not fit the type")

// Decode overwrites the value that pointer points to from the front of data, and returns the rest.
// The value shares no memory with data or with what it held before.
func Decode(data []byte, pointer any) ([]byte, error) {
	d := decoder{data: data}
	d.value(reflect.ValueOf(pointer).Elem(), 0)
	return d.data, d.err
}

type decoder struct {
	data    []byte
	origins []reflect.Value
	err     error
}

func (d *decoder) value(v reflect.Value, depth int) {
	if depth > maxDepth {
		d.fail(errMalformed)
	}
	if d.err != nil {
		return
	}
	switch method := methodOf(v.Type()); {
	case method == asMemory:
		d.fill(raw.Memory(v))
	case method == byItself:
		d.fail(v.Addr().Interface().(binaryValue).UnmarshalBinary(d.take(d.number())))
	case v.Kind() == reflect.String:
		v.SetString(string(d.take(d.number())))
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			d.value(v.Field(i), depth+1)
		}
	case v.Kind() == reflect.Array:
		d.elements(v, depth)
	default:
		d.reference(v, depth)
	}
}

func (d *decoder) reference(v reflect.Value, depth int) {
	v.SetZero()
	mark := d.number()
	if mark == 0 {
		return
	}
	if i := mark - 2; i >= 0 && i < len(d.origins) && d.origins[i].Type() == v.Type() {
		v.Set(d.origins[i])
	}
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		d.value(v.Elem(), depth+1)
	case reflect.Map:
		v.Clear() // msgpack merges into what is there.
		d.fail(pack.Unmarshal(d.take(d.number()), v.Addr().Interface()))
	default:
		d.slice(v, d.number(), depth)
	}
}

func (d *decoder) slice(v reflect.Value, n, depth int) {
	flat, least := methodOf(v.Type().Elem()) == asMemory, 1
	if flat {
		least = int(v.Type().Elem().Size())
	}
	if least > 0 && n > len(d.data)/least {
		d.fail(errMalformed)
		return
	}
	if v.IsNil() || v.Cap() < n {
		v.Set(reflect.MakeSlice(v.Type(), n, n))
	}
	v.SetLen(n)
	if flat {
		d.fill(raw.Memory(v))
	} else {
		d.elements(v, depth)
	}
}

func (d *decoder) elements(v reflect.Value, depth int) {
	for i := range v.Len() {
		d.value(v.Index(i), depth+1)
	}
}

func (d *decoder) number() int {
	n, size := binary.Uvarint(d.data)
	if size <= 0 || n > math.MaxInt {
		d.fail(errMalformed)
		return 0
	}
	d.data = d.data[size:]
	return int(n)
}

func (d *decoder) fill(memory []byte) { copy(memory, d.take(len(memory))) }

func (d *decoder) take(n int) []byte {
	if n > len(d.data) {
		d.fail(errMalformed)
		return nil
	}
	taken := d.data[:n]
	d.data = d.data[n:]
	return taken
}

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}
