package vertex

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

var selfPrinting sync.Map // reflect.Type to bool, since it is asked of every cell

// printsItself reports whether a value is written by its String method. A struct that may only have inherited
// the method is not, if that would leave fields out.
func printsItself(t reflect.Type) bool {
	known, ok := selfPrinting.Load(t)
	if !ok {
		known = t.Implements(reflect.TypeFor[fmt.Stringer]()) && !hidesFields(t, nil)
		selfPrinting.Store(t, known)
	}
	return known.(bool)
}

func hidesFields(t reflect.Type, within []reflect.Type) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || slices.Contains(within, t) {
		return false
	}
	fields := written(t)
	return slices.ContainsFunc(fields, func(f reflect.StructField) bool {
		return f.Anonymous && hasString(f.Type) && (len(fields) > 1 || hidesFields(f.Type, append(within, t)))
	})
}

func hasString(t reflect.Type) bool {
	stringer := reflect.TypeFor[fmt.Stringer]()
	return t.Implements(stringer) || reflect.PointerTo(t).Implements(stringer)
}

// written returns the fields of a struct that are exported, or embedded with something exported of their own.
func written(t reflect.Type) []reflect.StructField {
	return slices.DeleteFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool {
		promotes := f.Anonymous && (hasString(f.Type) || f.Type.Kind() == reflect.Struct && len(written(f.Type)) > 0)
		return !f.IsExported() && !promotes
	})
}

// fieldOf returns a field from [written], which reflect alone does not give out if its type is unexported.
func fieldOf(v reflect.Value, field reflect.StructField) reflect.Value {
	if field.IsExported() {
		return v.Field(field.Index[0])
	}
	addressable := reflect.New(v.Type()).Elem()
	addressable.Set(v)
	return raw.Exposed(addressable.Field(field.Index[0]))
}

// unwritable returns a struct within t whose content would be missing from the output, or nil.
func unwritable(t reflect.Type, seen map[reflect.Type]bool) reflect.Type {
	if seen[t] || printsItself(t) {
		return nil
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return unwritable(t.Elem(), seen)
	case reflect.Map:
		return cmp.Or(unwritable(t.Key(), seen), unwritable(t.Elem(), seen))
	case reflect.Struct:
		fields := written(t)
		if len(fields) == 0 && t.NumField() > 0 {
			return t
		}
		for _, field := range fields {
			if inner := unwritable(field.Type, seen); inner != nil {
				return inner
			}
		}
	}
	return nil
}
