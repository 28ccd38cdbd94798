package value

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"reflect"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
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
	data []byte
	err  error

	// The rest is for a [State]. Each block is a reference to all of its memory.
	state  bool
	blocks []reflect.Value
	// rest has the left bytes that follow data.
	rest io.Reader
	left int
	// large, if set, gives the zeroed memory of a flat array of at least largeSize bytes.
	large func(bytes int) []byte
}

const (
	// window is how much of a stream is read ahead.
	window    = 64 << 10
	largeSize = 64 << 10
)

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
	case method == asMoment:
		var m moment
		d.value(reflect.ValueOf(&m).Elem(), 0)
		*v.Addr().Interface().(*time.Time) = m.time()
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
	mark := d.number()
	switch mark {
	case isNil:
		v.SetZero()
	case isAlone:
		d.allocate(v)
	case inBlock, isRepeat:
		d.locate(v)
	default:
		d.fail(errMalformed)
	}
	switch {
	case mark == isNil || mark == isRepeat || d.err != nil:
	case v.Kind() == reflect.Pointer:
		d.value(v.Elem(), depth+1)
	case v.Kind() == reflect.Map:
		d.entries(v, depth)
	case methodOf(v.Type().Elem()) == asMemory:
		d.fill(raw.Memory(v))
	default:
		d.elements(v, depth)
	}
}

// allocate gives a reference memory of its own.
func (d *decoder) allocate(v reflect.Value) {
	switch t := v.Type(); v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(t.Elem()))
	case reflect.Map:
		v.Set(reflect.MakeMap(t))
	default:
		if length, spare := d.count(t.Elem()), d.spare(); d.err == nil {
			v.Set(d.slice(t, length, length+spare))
		}
	}
}

// slice is make(t, length, capacity).
func (d *decoder) slice(t reflect.Type, length, capacity int) reflect.Value {
	if size := capacity * int(t.Elem().Size()); d.large != nil && size >= largeSize && raw.FlatType(t.Elem()) {
		return raw.Tail(reflect.ValueOf(d.large(size)[:size:size]), 0, t.Elem()).Slice(0, length)
	}
	return reflect.MakeSlice(t, length, capacity)
}

// locate points a reference into a block.
func (d *decoder) locate(v reflect.Value) {
	i, offset, length, spare := d.number(), d.number(), 1, 0
	if v.Kind() == reflect.Slice {
		length, spare = d.number(), d.spare()
	}
	if d.err != nil || i >= len(d.blocks) {
		d.fail(errMalformed)
		return
	}
	switch block := d.blocks[i]; {
	case v.Kind() == reflect.Map && block.CanConvert(v.Type()):
		v.Set(block.Convert(v.Type()))
	case v.Kind() == reflect.Map || block.Kind() == reflect.Map:
		d.fail(errMalformed)
	default:
		switch rest := raw.Tail(block, offset, v.Type().Elem()); {
		case rest.Len() < length:
			d.fail(errMalformed)
		case v.Kind() == reflect.Pointer:
			v.Set(rest.Index(0).Addr())
		default:
			v.Set(rest.Slice3(0, length, min(length+spare, rest.Len())))
		}
	}
}

// count reads how many values of a type follow, and refuses more than the data could hold.
func (d *decoder) count(t reflect.Type) int {
	n, least := d.number(), 1
	if methodOf(t) == asMemory {
		least = int(t.Size())
	}
	if least > 0 && n > (len(d.data)+d.left)/least {
		d.fail(errMalformed)
		return 0
	}
	return n
}

func (d *decoder) spare() int {
	if !d.state {
		return 0
	}
	return d.number()
}

func (d *decoder) entries(v reflect.Value, depth int) {
	v.Clear()
	key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
	for n := d.count(key.Type()); n > 0 && d.err == nil; n-- {
		// An UnmarshalBinary may reuse the memory of the entry before.
		key.SetZero()
		value.SetZero()
		d.value(key, depth+1)
		d.value(value, depth+1)
		v.SetMapIndex(key, value)
	}
}

func (d *decoder) elements(v reflect.Value, depth int) {
	for i := range v.Len() {
		d.value(v.Index(i), depth+1)
	}
}

func (d *decoder) number() int {
	d.readAhead(binary.MaxVarintLen64)
	n, size := binary.Uvarint(d.data)
	if size <= 0 || n > math.MaxInt {
		d.fail(errMalformed)
		return 0
	}
	d.data = d.data[size:]
	return int(n)
}

// fill reads a large array straight from the stream.
func (d *decoder) fill(memory []byte) {
	if len(memory) > window {
		n := copy(memory, d.data)
		d.data = d.data[n:]
		d.read(memory[n:])
		return
	}
	copy(memory, d.take(len(memory)))
}

// readAhead makes data hold n bytes, if so many are left.
func (d *decoder) readAhead(n int) {
	if d.left > 0 && len(d.data) < n {
		d.slide(n)
	}
}

// slide takes new memory, since an UnmarshalBinary may have kept the old.
func (d *decoder) slide(n int) {
	data := make([]byte, min(max(n, window), len(d.data)+d.left))
	d.read(data[copy(data, d.data):])
	d.data = data
}

func (d *decoder) read(into []byte) {
	if len(into) > d.left {
		d.fail(errMalformed)
		return
	}
	_, err := io.ReadFull(d.rest, into)
	d.left -= len(into)
	d.fail(err)
}

func (d *decoder) take(n int) []byte {
	d.readAhead(n)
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
