package vertex

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// unwritable returns a struct within t whose content would be missing from the output, or nil.
func unwritable(t reflect.Type, seen map[reflect.Type]bool) reflect.Type {
	if seen[t] || t.Implements(reflect.TypeFor[fmt.Stringer]()) {
		return nil
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return unwritable(t.Elem(), seen)
	case reflect.Map:
		return cmp.Or(unwritable(t.Key(), seen), unwritable(t.Elem(), seen))
	case reflect.Struct:
		exported := slices.DeleteFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool { return !f.IsExported() })
		if len(exported) == 0 && t.NumField() > 0 {
			return t
		}
		for _, field := range exported {
			if inner := unwritable(field.Type, seen); inner != nil {
				return inner
			}
		}
	}
	return nil
}

// column picks the kind of column for cells of a type, one for each vertex of g. It is collective.
func (r *roster) column(g *graph.Graph, name string, t reflect.Type, cell func(int) reflect.Value) graph.Column {
	anywhere := func(here bool) bool { return slices.Contains(bsp.AllGather(g.Peer(), here), true) }
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[Key]():
		// Once vertices have come or gone, g does not have this job's keys. And a preview of labels shows the
		// sizes of their groups, which says nothing about keys such as partners or parents.
		if len(r.Added) == 0 && r.Gone == 0 && g.Peer().OutputFormat() != "" {
			return graph.Labels(name, cells(g, cell, func(v reflect.Value) graph.Key { return graph.Key(v.Uint()) }))
		}
	case t.Implements(reflect.TypeFor[fmt.Stringer]()):
	case zero.CanFloat():
		numbers := cells(g, cell, reflect.Value.Float)
		if anywhere(slices.Contains(numbers, math.Inf(1))) {
			return graph.Distances(name, numbers)
		}
		return graph.Scores(name, numbers)
	case zero.CanInt():
		return graph.Scores(name, cells(g, cell, reflect.Value.Int))
	case zero.CanUint():
		numbers := cells(g, cell, reflect.Value.Uint)
		if !anywhere(slices.ContainsFunc(numbers, func(n uint64) bool { return n > math.MaxInt64 })) {
			return graph.Scores(name, numbers)
		}
	}
	return graph.Texts(name, r.texts(int(g.Owned()), cell))
}

func cells[T any](g *graph.Graph, cell func(int) reflect.Value, read func(reflect.Value) T) []T {
	values := make([]T, g.Owned())
	g.Each(func(at graph.Vertex) { values[at] = read(cell(int(at))) })
	return values
}

// texts prints n cells, with ids for the keys in them. It is collective.
func (r *roster) texts(n int, cell func(int) reflect.Value) []string {
	var keys []Key
	for i := range n {
		printable(cell(i), func(k Key) ID { keys = append(keys, k); return "" })
	}
	slices.Sort(keys)
	keys = slices.Compact(keys)
	ids, texts := r.ids(keys), make([]string, n)
	for i := range texts {
		texts[i] = fmt.Sprint(printable(cell(i), func(k Key) ID {
			at, _ := slices.BinarySearch(keys, k)
			return ids[at]
		}))
	}
	return texts
}

// printable returns what fmt should print for v. Fmt itself would show keys as numbers, and pointers as addresses.
func printable(v reflect.Value, id func(Key) ID) any {
	if v.Kind() == reflect.Pointer && v.IsNil() {
		return ""
	}
	switch value := v.Interface().(type) {
	case Key:
		return id(value)
	case fmt.Stringer:
		return value
	}
	var parts []any
	switch v.Kind() {
	case reflect.Pointer:
		return printable(v.Elem(), id)
	case reflect.Map:
		entries := map[string]any{}
		for key, value := range v.Seq2() {
			entries[fmt.Sprint(printable(key, id))] = printable(value, id)
		}
		return entries
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			parts = append(parts, printable(v.Index(i), id))
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				parts = append(parts, printable(value, id))
			}
		}
	default:
		return v.Interface()
	}
	return parts
}
