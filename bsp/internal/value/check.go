// Package value turns a program's messages and state into bytes and back, and refuses the types that
// would not come back whole.
//
// Flat values and slices of them are copied as memory. Everything else is walked to find those,
// because msgpack is slow on bulk data, and can neither restore a slice in place nor keep what is shared.
package value

import (
	"encoding"
	"fmt"
	"hash/fnv"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// maxDepth bounds nesting, so that a cycle of pointers in a message is an error and not a stack overflow.
const maxDepth = 1000

func tooDeep(t reflect.Type) error {
	return fmt.Errorf("a %v is nested more than %d deep, or points back to itself: use indices into a slice", t, maxDepth)
}

// method is how the values of a type are coded.
type method uint8

const (
	byKind method = iota
	asMemory
	asMoment
	byItself
)

type binaryValue interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

var methods sync.Map // reflect.Type to method

func methodOf(t reflect.Type) method {
	if m, ok := methods.Load(t); ok {
		return m.(method)
	}
	m := byKind
	switch {
	case raw.FlatType(t):
		m = asMemory
	case t == reflect.TypeFor[time.Time]():
		m = asMoment
	case marshalsItself(t):
		m = byItself
	}
	methods.Store(t, m)
	return m
}

// marshalsItself is false for a struct that may only have inherited the methods: one that embeds
// time.Time would save the time and nothing else.
func marshalsItself(t reflect.Type) bool {
	marshals := func(t reflect.Type) bool {
		return reflect.PointerTo(t).Implements(reflect.TypeFor[binaryValue]()) || t.Implements(reflect.TypeFor[binaryValue]())
	}
	if t.Kind() == reflect.Pointer || t.Kind() == reflect.Interface || !marshals(t) {
		return false
	}
	isEmbedded := func(f reflect.StructField) bool { return f.Anonymous && marshals(f.Type) }
	return t.Kind() != reflect.Struct || !slices.ContainsFunc(slices.Collect(t.Fields()), isEmbedded)
}

// Shape returns a hash of how values of t are laid out, or an error that names the part of t that
// would be lost. Names of types do not count, so renaming one keeps its checkpoints.
func Shape(t reflect.Type) (uint64, error) {
	var c checker
	if err := c.add(t); err != nil {
		return 0, err
	}
	return Hash(c.shape.String()), nil
}

// Hash returns the same number for a text in every process.
func Hash(text string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(text))
	return h.Sum64()
}

type checker struct {
	shape strings.Builder
	open  map[reflect.Type]bool
	// references lists the types of pointers, slices and maps, in an order that follows from the shape.
	references []reflect.Type
}

func (c *checker) add(t reflect.Type) error {
	c.open = map[reflect.Type]bool{}
	if t.Kind() == reflect.Struct && t.Name() == "" {
		return c.check(t, "struct")
	}
	return c.check(t, t.String())
}

func (c *checker) check(t reflect.Type, path string) error {
	if c.open[t] {
		c.shape.WriteString("^")
		return nil
	}
	c.open[t] = true
	defer delete(c.open, t)
	if marshalsItself(t) {
		c.shape.WriteString("binary;")
		return nil
	}
	fmt.Fprintf(&c.shape, "%v;", t.Kind())
	switch t.Kind() {
	case reflect.Func, reflect.Chan, reflect.Interface, reflect.UnsafePointer, reflect.Uintptr:
		return fmt.Errorf("%s is of kind %v, which cannot be sent or saved: use a concrete data type", path, t.Kind())
	case reflect.Array:
		fmt.Fprint(&c.shape, t.Len())
		return c.check(t.Elem(), path+"[]")
	case reflect.Slice:
		c.references = append(c.references, t)
		return c.check(t.Elem(), path+"[]")
	case reflect.Pointer:
		c.references = append(c.references, t)
		return c.check(t.Elem(), path)
	case reflect.Map:
		c.references = append(c.references, t)
		if err := c.check(t.Key(), path+" key"); err != nil {
			return err
		}
		return c.check(t.Elem(), path+"[]")
	case reflect.Struct:
		return c.checkFields(t, path)
	default:
		return nil
	}
}

func (c *checker) checkFields(t reflect.Type, path string) error {
	whole := raw.FlatType(t)
	for field := range t.Fields() {
		name := path + "." + field.Name
		if !field.IsExported() && !whole {
			return fmt.Errorf("%s is unexported and would be lost: start its name with a capital letter", name)
		}
		c.shape.WriteString(field.Name + ":")
		if err := c.check(field.Type, name); err != nil {
			return err
		}
	}
	c.shape.WriteString("}")
	return nil
}
