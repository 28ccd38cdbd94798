package value

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
)

// State is the variables that a program declared for its checkpoints.
//
// A resumed program has built its variables afresh, and may hold other references to their memory. So
// State notes the slices, maps and pointers that the variables hold at first. One that is still held
// at a checkpoint is restored in place, so that other references see the saved content. One that was
// replaced is left alone: it may be part of the input.
//
// References that share memory at a checkpoint, wholly or in part, share it in the same way once restored.
// So the bytes begin with a table of such blocks of memory, and the variables follow.
type State struct {
	// Shape identifies the types of the variables.
	Shape    uint64
	pointers []any
	origins  []origin
	// references has each type of reference in the variables. The table names a block's type by its index here.
	references []reflect.Type
}

// NewState returns the state that pointers point to, or says what part of it could not be saved.
func NewState(pointers ...any) (*State, error) {
	var c checker
	for _, pointer := range pointers {
		v := reflect.ValueOf(pointer)
		if v.Kind() != reflect.Pointer || v.IsNil() {
			return nil, fmt.Errorf("got a %T, want a pointer to the variable, such as &state", pointer)
		}
		c.references = append(c.references, v.Type())
		if err := c.add(v.Type().Elem()); err != nil {
			return nil, err
		}
	}
	s := &State{Shape: Hash(c.shape.String()), pointers: pointers, references: c.references}
	s.eachOrigin(func(v reflect.Value, at path) { s.origins = append(s.origins, origin{spanOf(v), at}) })
	s.origins = sortOrigins(s.origins)
	return s, nil
}

func (s *State) eachOrigin(found func(reflect.Value, path)) {
	w := walker{found: found, repeatable: true}
	_ = w.walk(s.pointers) // What is nested too deep matters only if a checkpoint meets it.
}

// Encode writes the variables. It makes many small writes, so w should be buffered.
func (s *State) Encode(w io.Writer) error {
	blocks, err := s.blocks()
	if err != nil {
		return err
	}
	e := encoder{w: w, state: true, blocks: blocks, written: map[view]bool{}}
	e.number(len(blocks))
	for _, b := range blocks {
		e.number(slices.IndexFunc(s.references, func(t reflect.Type) bool { return unitOf(t) == b.unit }))
		e.number(int(b.size))
		e.number(int(b.used))
		e.number(int(b.origin))
	}
	for _, pointer := range s.pointers {
		e.value(reflect.ValueOf(pointer), 0)
	}
	return e.err
}

func (s *State) blocks() (blocks, error) {
	spans := make([]span, 0, len(s.origins))
	w := walker{found: func(v reflect.Value, _ path) {
		if at := spanOf(v); at.size > 0 {
			spans = append(spans, at)
		}
	}}
	if err := w.walk(s.pointers); err != nil {
		return nil, err
	}
	blocks := join(spans, s.origins)
	for _, pointer := range s.pointers {
		if i, found := blocks.find(reflect.ValueOf(pointer), 0); found && blocks[i].origin == 0 {
			return nil, fmt.Errorf("the state refers to a value of which only a part was declared, as a %T: declare the whole", pointer)
		}
	}
	return blocks, nil
}

// Decode restores the variables, which must be as they were at [NewState], from a stream of size bytes.
// Those must be what Encode wrote, since they decide how much is allocated and how that is viewed.
// Large, unless it is nil, gives the zeroed memory of each large flat array that the variables have no place for.
func (s *State) Decode(r io.Reader, size int, large func(bytes int) []byte) error {
	origins := map[path]reflect.Value{}
	s.eachOrigin(func(v reflect.Value, at path) { origins[at] = reflect.ValueOf(v.Interface()) })
	d := decoder{state: true, rest: r, left: size, large: large}
	for n := d.number(); n > 0; n-- {
		kind, size, used, at := d.number(), d.number(), d.number(), path(d.number())
		if d.err != nil || kind >= len(s.references) {
			return errMalformed
		}
		d.blocks = append(d.blocks, d.memoryFor(s.references[kind], size, used, origins[at]))
	}
	for _, pointer := range s.pointers {
		restored := reflect.New(reflect.TypeOf(pointer)).Elem()
		d.value(restored, 0)
		if d.err == nil && restored.Interface() != pointer && restored.Type().Elem().Size() > 0 {
			d.fail(errors.New("the program set its state up in another way than when it was saved"))
		}
	}
	if len(d.data)+d.left > 0 {
		d.fail(errMalformed)
	}
	return d.err
}

// memoryFor returns the origin of a block if it fits, and else new memory. Spare capacity need not fit,
// since it can depend on the number of cores.
func (d *decoder) memoryFor(reference reflect.Type, size, used int, origin reflect.Value) reflect.Value {
	switch {
	case origin.IsValid() && unitOf(origin.Type()) == unitOf(reference) && spanOf(origin).size >= uintptr(used):
		return origin
	case reference.Kind() == reflect.Map:
		return reflect.MakeMap(reference)
	}
	unit := unitOf(reference).of
	n := size / max(1, int(unit.Size()))
	return d.slice(reflect.SliceOf(unit), n, n)
}
