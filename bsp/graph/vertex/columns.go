package vertex

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
)

// column picks the kind of column for cells of a type, one for each vertex of g. It is collective.
func (r *directory) column(g *graph.Graph, name string, t reflect.Type, cell func(int) reflect.Value) graph.Column {
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[Key]():
		// A preview of labels shows the sizes of their groups, which says nothing about keys such as partners or parents.
		if g.Peer().OutputFormat() != "" {
			return r.keyColumn(g, name, cells(g, cell, func(v reflect.Value) Key { return Key(v.Uint()) }))
		}
	case printsItself(t):
	case t.Kind() == reflect.Float32:
		return floats(g, name, cells(g, cell, func(v reflect.Value) float32 { return float32(v.Float()) }))
	case zero.CanFloat():
		return floats(g, name, cells(g, cell, reflect.Value.Float))
	case zero.CanInt():
		return graph.Scores(name, cells(g, cell, reflect.Value.Int))
	case zero.CanUint() && t.Bits() < 64:
		return graph.Scores(name, cells(g, cell, func(v reflect.Value) int64 { return int64(v.Uint()) }))
	case zero.CanUint():
		return graph.Scores(name, cells(g, cell, reflect.Value.Uint))
	}
	return graph.Texts(name, r.texts(int(g.Owned()), cell))
}

// keyColumn writes keys as their ids, which are integers if all of the job's are. It is collective.
func (r *directory) keyColumn(g *graph.Graph, name string, keys []Key) graph.Column {
	if len(r.Added) == 0 && r.Gone == 0 { // Only then does g have this job's keys.
		return graph.Labels(name, keys)
	}
	ids, column := r.ids(keys), graphio.Column{Name: name, Nulls: make([]bool, len(keys))}
	numbers := make([]int64, len(keys))
	for i, key := range keys {
		numbers[i], _ = ids[i].Int()
		column.Nulls[i] = key == NoKey
	}
	if r.g.TextIDs() || slices.ContainsFunc(r.Added, func(id ID) bool { _, whole := id.Int(); return !whole }) {
		column.Texts = convert[string](ids)
	} else {
		column.Ints = numbers
	}
	return graph.Stored(column)
}

// floats takes numbers for distances if any is infinite. It is collective.
func floats[T float32 | float64](g *graph.Graph, name string, numbers []T) graph.Column {
	if slices.Contains(bsp.AllGather(g.Peer(), slices.Contains(numbers, graph.Infinity[T]())), true) {
		return graph.Distances(name, numbers)
	}
	return graph.Scores(name, numbers)
}

func cells[T any](g *graph.Graph, cell func(int) reflect.Value, read func(reflect.Value) T) []T {
	values := make([]T, g.Owned())
	g.Each(func(at graph.Vertex) { values[at] = read(cell(int(at))) })
	return values
}

// texts prints n cells, with ids for the keys in them. It is collective.
func (r *directory) texts(n int, cell func(int) reflect.Value) []string {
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
		if printsItself(v.Type()) {
			return value
		}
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
		for _, field := range written(v.Type()) {
			parts = append(parts, printable(fieldOf(v, field), id))
		}
	default:
		return v.Interface()
	}
	return parts
}
