// Package raw views pointer-free values as bytes, and has the unchecked reads and the prefetches of the edge loops.
// It is the one home of package unsafe.
//
// The bytes are in the machine's own layout. Every platform that Lockstep builds for is 64-bit and
// little-endian, so they mean the same on all of them.
package raw

import (
	"reflect"
	"unsafe"
)

// Flat reports whether values of T hold no pointers, so that their bytes are all there is to them.
func Flat[T any]() bool { return FlatType(reflect.TypeFor[T]()) }

// FlatType is [Flat] for a type known only at run time.
func FlatType(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Bool, reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64,
		reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64,
		reflect.Float32, reflect.Float64, reflect.Complex64, reflect.Complex128:
		return true
	case reflect.Array:
		return FlatType(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if !FlatType(field.Type) {
				return false
			}
		}
		return true
	default:
		return false
	}
}

// Array is [Large] for any type.
func Array[T any](n int) []T {
	if Flat[T]() {
		return Large[T](n)
	}
	return make([]T, n)
}

// Size returns the number of bytes in a T.
func Size[T any]() int {
	var v T
	return int(unsafe.Sizeof(v))
}

// Bytes returns the memory of s. T must be flat.
func Bytes[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*Size[T]())
}

// Slice views b as values of T, which must be flat and not empty. The bytes must be aligned for T, as
// those from [Bytes] and [Aligned] are.
func Slice[T any](b []byte) []T {
	if len(b) == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/Size[T]())
}

// Aligned allocates n bytes that can be viewed as any flat type.
func Aligned(n int) []byte {
	return Bytes(make([]uint64, (n+7)/8))[:n]
}

// Memory returns the memory of an addressable flat value, or of the elements of a slice of them.
func Memory(v reflect.Value) []byte {
	if v.Kind() == reflect.Slice {
		return unsafe.Slice((*byte)(v.UnsafePointer()), v.Len()*int(v.Type().Elem().Size()))
	}
	return unsafe.Slice((*byte)(v.Addr().UnsafePointer()), v.Type().Size())
}

// Tail views the memory of a pointer or a slice, from an offset in bytes to the end of its capacity, as a slice
// of elem, which must not be empty. The caller may use only the elements that are laid out as an elem is.
func Tail(v reflect.Value, offset int, elem reflect.Type) reflect.Value {
	size := int(v.Type().Elem().Size())
	if v.Kind() == reflect.Slice {
		size *= v.Cap()
	}
	if offset >= size {
		return reflect.Zero(reflect.SliceOf(elem))
	}
	return reflect.SliceAt(elem, unsafe.Add(v.UnsafePointer(), offset), (size-offset)/int(elem.Size()))
}

// Exposed returns an addressable value without the mark that reflect puts on unexported fields.
func Exposed(v reflect.Value) reflect.Value {
	return reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem()
}

// Field returns the field of *s at an offset that reflect gave. T must have the layout of that field's type.
func Field[T, S any](s *S, offset uintptr) *T { return (*T)(unsafe.Add(unsafe.Pointer(s), offset)) }

// Address returns where b starts, for telling which mapping holds it.
func Address(b []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(b))) }

// TextAddress is [Address] for a string.
func TextAddress(s string) uintptr { return uintptr(unsafe.Pointer(unsafe.StringData(s))) }
