package value

import (
	"fmt"
	"io"
	"reflect"
)

// State is the variables that a program declared for its checkpoints.
//
// A resumed program has built its variables afresh, and may hold other references to their memory. So
// State numbers the slices, maps and pointers that the variables hold at first. One that is still held
// at a checkpoint is restored in place, so that other references see the saved content. One that was
// replaced is left alone: it may be part of the input.
type State struct {
	// Shape identifies the types of the variables.
	Shape    uint64
	pointers []any
	origins  map[origin]int
}

// origin identifies memory without keeping it alive.
type origin struct {
	address uintptr
	of      reflect.Type
}

// NewState returns the state that pointers point to, or says what part of it could not be saved.
func NewState(pointers ...any) (*State, error) {
	s := &State{pointers: pointers}
	var shapes []uint64
	for _, pointer := range pointers {
		v := reflect.ValueOf(pointer)
		if v.Kind() != reflect.Pointer || v.IsNil() {
			return nil, fmt.Errorf("got a %T, want a pointer to the variable, such as &state", pointer)
		}
		shape, err := Shape(v.Type().Elem())
		if err != nil {
			return nil, err
		}
		shapes = append(shapes, shape)
	}
	s.Shape = Hash(fmt.Sprint(shapes))
	s.number()
	return s, nil
}

// Encode writes the variables. It makes many small writes, so w should be buffered.
func (s *State) Encode(w io.Writer) error {
	e := encoder{w: w, origins: s.origins}
	for _, pointer := range s.pointers {
		e.value(reflect.ValueOf(pointer).Elem(), 0)
	}
	return e.err
}

// Decode restores the variables, which must be as they were at [NewState], from the whole of data.
func (s *State) Decode(data []byte) error {
	d := decoder{data: data, origins: s.number()}
	for _, pointer := range s.pointers {
		d.value(reflect.ValueOf(pointer).Elem(), 0)
	}
	if len(d.data) > 0 {
		d.fail(errMalformed)
	}
	return d.err
}

// number numbers the references in the variables from 1, and returns them in that order.
func (s *State) number() []reflect.Value {
	s.origins = map[origin]int{}
	var found []reflect.Value
	var visit func(v reflect.Value)
	visit = func(v reflect.Value) {
		if methodOf(v.Type()) != byKind {
			return
		}
		switch v.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			o := origin{v.Pointer(), v.Type()}
			if v.IsNil() || s.origins[o] != 0 {
				return
			}
			found = append(found, reflect.ValueOf(v.Interface()))
			s.origins[o] = len(found)
		}
		switch v.Kind() {
		case reflect.Pointer:
			visit(v.Elem())
		case reflect.Struct:
			for i := range v.NumField() {
				visit(v.Field(i))
			}
		case reflect.Slice, reflect.Array:
			for i := 0; methodOf(v.Type().Elem()) == byKind && i < v.Len(); i++ {
				visit(v.Index(i))
			}
		}
	}
	for _, pointer := range s.pointers {
		visit(reflect.ValueOf(pointer).Elem())
	}
	return found
}
