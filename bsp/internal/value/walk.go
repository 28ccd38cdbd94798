package value

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
)

// view identifies what a pointer, a slice or a map shows. Two with the same view have the same content.
type view struct {
	address uintptr
	length  int
	of      reflect.Type
}

func viewOf(v reflect.Value) view {
	if v.Kind() == reflect.Slice {
		return view{v.Pointer(), v.Len(), v.Type()}
	}
	return view{v.Pointer(), 1, v.Type()}
}

// path names a place in the variables by the way that leads to it, so it does not shift when a slice before it
// is longer. The variables themselves count from 1, and all else is a larger hash.
type path int

// child mixes as SplitMix64 does.
func (p path) child(i int) path {
	x := uint64(p)*0x9e3779b97f4a7c15 + uint64(i)
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return path((x^x>>31)>>1 | 1<<62)
}

// walker finds the references in values: the pointers, slices and maps that are not nil.
type walker struct {
	found func(reflect.Value, path)
	// repeatable asks for the same paths in every process, and leaves out what has none.
	repeatable bool
	entered    map[view]bool
	err        error
}

func (w *walker) walk(pointers []any) error {
	w.entered = map[view]bool{}
	for i, pointer := range pointers {
		w.value(reflect.ValueOf(pointer), path(i+1), 0)
	}
	return w.err
}

func (w *walker) value(v reflect.Value, at path, depth int) {
	switch {
	case isLeaf(v.Type()):
	case depth > maxDepth:
		w.err = tooDeep(v.Type())
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			w.value(v.Field(i), at.child(i), depth+1)
		}
	case v.Kind() == reflect.Array:
		w.elements(v, at, depth)
	case !v.IsNil():
		w.found(v, at)
		w.enter(v, at, depth)
	}
}

func (w *walker) enter(v reflect.Value, at path, depth int) {
	if isLeaf(v.Type().Elem()) && (v.Kind() != reflect.Map || isLeaf(v.Type().Key())) || w.entered[viewOf(v)] {
		return
	}
	w.entered[viewOf(v)] = true
	switch {
	case v.Kind() == reflect.Pointer:
		w.value(v.Elem(), at.child(0), depth+1)
	case v.Kind() == reflect.Slice:
		w.elements(v, at, depth)
	case !w.repeatable:
		for key, value := range v.Seq2() {
			w.value(key, at, depth+1)
			w.value(value, at, depth+1)
		}
	case !hasPointer(v.Type().Key()):
		for i, value := range valuesByKey(v) {
			w.value(value, at.child(i), depth+1)
		}
	}
}

func (w *walker) elements(v reflect.Value, at path, depth int) {
	if !isLeaf(v.Type().Elem()) {
		for i := range v.Len() {
			w.value(v.Index(i), at.child(i), depth+1)
		}
	}
}

func isLeaf(t reflect.Type) bool { return t.Kind() == reflect.String || methodOf(t) != byKind }

// hasPointer reports whether a type of map key holds an address.
func hasPointer(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return hasPointer(t.Elem())
	case reflect.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool { return hasPointer(f.Type) })
	default:
		return t.Kind() == reflect.Pointer
	}
}

// valuesByKey returns the values of a map in an order that depends only on its keys.
func valuesByKey(m reflect.Value) []reflect.Value {
	type entry struct {
		key   string
		value reflect.Value
	}
	entries := make([]entry, 0, m.Len())
	for key, value := range m.Seq2() {
		entries = append(entries, entry{fmt.Sprintf("%#v", key), value})
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.key, b.key) })
	values := make([]reflect.Value, len(entries))
	for i, e := range entries {
		values[i] = e.value
	}
	return values
}
