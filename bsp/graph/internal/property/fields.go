package property

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// Fields are those of a struct S, each of which stands for a column. Reflection looks at S once, and never at a row.
type Fields[S any] []field

type field struct {
	graphio.Property
	name    string
	offset  uintptr
	pointer bool
	of      reflect.Type // without the pointer
	kind    reflect.Kind
}

// FieldsOf returns the fields of S, but for those with the tag column:"-".
func FieldsOf[S any]() (fields Fields[S], err error) {
	t := reflect.TypeFor[S]()
	if _, cell := typeOf(t); cell || t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("properties are read into a struct with a field for each column, or struct{} for none, but not into %v", t)
	}
	for declared := range t.Fields() {
		f := field{name: declared.Name, offset: declared.Offset, of: declared.Type}
		if f.Name = cmp.Or(declared.Tag.Get("column"), f.name); f.Name == "-" || f.name == "_" {
			continue
		}
		if f.pointer = f.of.Kind() == reflect.Pointer; f.pointer {
			f.of = f.of.Elem()
		}
		var ok bool
		if f.Type, ok = typeOf(f.of); !ok {
			return nil, fmt.Errorf("the field %s of %v is a %v, but a property is an integer, a float, a string, a bool, a time.Time "+
				"or a pointer to one; the tag `column:\"-\"` leaves a field out", f.name, t, declared.Type)
		}
		if i := slices.IndexFunc(fields, func(other field) bool { return other.Name == f.Name }); i >= 0 {
			return nil, fmt.Errorf("the fields %s and %s of %v both name the column %q", fields[i].name, f.name, t, f.Name)
		}
		f.kind, f.Required = f.of.Kind(), !f.pointer && f.Type != graphio.Text
		fields = append(fields, f)
	}
	return fields, nil
}

func typeOf(t reflect.Type) (_ graphio.Type, ok bool) {
	switch zero := reflect.Zero(t); {
	case zero.CanInt() || zero.CanUint():
		return graphio.Int, true
	case zero.CanFloat():
		return graphio.Float, true
	case t.Kind() == reflect.String:
		return graphio.Text, true
	case t.Kind() == reflect.Bool:
		return graphio.Bool, true
	}
	return graphio.Time, t.Kind() == reflect.Struct && t.ConvertibleTo(reflect.TypeFor[time.Time]())
}

// Asked returns the columns to ask a reader for.
func (fields Fields[S]) Asked() (asked []graphio.Property) {
	for _, f := range fields {
		asked = append(asked, f.Property)
	}
	return asked
}

// Headings returns the names and types that those columns are kept under.
func (fields Fields[S]) Headings() []graphio.Property {
	headings := make([]graphio.Property, len(fields))
	for i, f := range fields {
		if headings[i] = (graphio.Property{Name: f.Name, Type: f.Type}); f.Type == graphio.Bool || f.Type == graphio.Time {
			headings[i].Type = graphio.Int
		}
	}
	return headings
}

// Check refuses columns with a cell that its field cannot hold. Subject says whose row that is.
func (fields Fields[S]) Check(columns []Column, subject func(row int) string) error {
	for i, f := range fields {
		c := &columns[i]
		if row := slices.Index(c.Nulls, true); row >= 0 && f.Required {
			return fmt.Errorf("%s has no value in the column %q; give it a row in --vertices, or make the field %s a *%v, which is then nil", subject(row), f.Name, f.name, f.of)
		}
		if f.kind == reflect.Int || f.kind == reflect.Int64 || f.kind == reflect.Float64 || f.Type != graphio.Int && f.Type != graphio.Float {
			continue
		}
		for row := range c.Words {
			if !c.Null(row) && !f.holds(c, row) {
				return fmt.Errorf("%s has %s in the column %q, which does not fit the field %s, a %v", subject(row), c.Quote(row), f.Name, f.name, f.of)
			}
		}
	}
	return nil
}

func (f *field) holds(c *Column, row int) bool {
	switch word := c.Words[row]; {
	case f.Type == graphio.Float:
		return !f.of.OverflowFloat(c.Float(row))
	case f.kind < reflect.Uint:
		return !f.of.OverflowInt(word)
	default:
		return word >= 0 && !f.of.OverflowUint(uint64(word))
	}
}

// Row returns a row of columns that have passed [Fields.Check].
func (fields Fields[S]) Row(columns []Column, row int) (s S) {
	for i := range fields {
		f, c := &fields[i], &columns[i]
		if c.Null(row) {
			continue
		}
		switch word := c.Words[row]; f.kind {
		case reflect.String:
			set(&s, f, c.Texts[word])
		case reflect.Struct:
			set(&s, f, time.UnixMicro(word).UTC())
		case reflect.Float32:
			set(&s, f, float32(math.Float64frombits(uint64(word))))
		case reflect.Bool, reflect.Int8, reflect.Uint8:
			set(&s, f, uint8(word))
		case reflect.Int16, reflect.Uint16:
			set(&s, f, uint16(word))
		case reflect.Int32, reflect.Uint32:
			set(&s, f, uint32(word))
		default: // The word has the field's bits.
			set(&s, f, word)
		}
	}
	return s
}

func set[S, T any](s *S, f *field, value T) {
	if f.pointer {
		*raw.Field[*T](s, f.offset) = new(value)
	} else {
		*raw.Field[T](s, f.offset) = value
	}
}
