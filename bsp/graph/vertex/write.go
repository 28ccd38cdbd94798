package vertex

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"reflect"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// Write writes the job's result as [graph.Graph.Write] does: a row for each vertex with its id and its
// value, in id order and in the output's format. The value's column has the given name, but a struct gets a
// column for each exported field, under the field's name. A [Key] is written as its id. It is collective.
func (j *Job[V, M]) Write(name string) error {
	g, values, err := j.result()
	if err != nil {
		return err
	}
	all, columns := reflect.ValueOf(values), []graph.Column(nil)
	if t := reflect.TypeFor[V](); t.Kind() == reflect.Struct && !t.Implements(reflect.TypeFor[fmt.Stringer]()) {
		for field := range t.Fields() {
			if field.IsExported() {
				cell := func(i int) reflect.Value { return all.Index(i).Field(field.Index[0]) }
				columns = append(columns, j.roster.column(g, field.Name, field.Type, cell))
			}
		}
	}
	if columns == nil {
		columns = append(columns, j.roster.column(g, name, reflect.TypeFor[V](), all.Index))
	}
	return g.Write(columns[0], columns[1:]...)
}

// All is for a program's own writer. It yields this task's share of the vertices with their values, in
// id order, and the shares follow each other by rank. The call is collective, and the loop is not.
func (j *Job[V, M]) All() iter.Seq2[ID, V] {
	g, values, err := j.result()
	j.roster.g.Peer().Fail(err)
	return func(yield func(ID, V) bool) {
		if err != nil {
			return
		}
		places := g.Select(func(graph.Vertex) bool { return true })
		slices.SortFunc(places, func(a, b graph.Vertex) int { return cmp.Compare(g.Key(a), g.Key(b)) })
		for _, at := range places {
			if !yield(ID(g.ID(at)), values[at]) {
				return
			}
		}
	}
}

// IDs returns the id of each key, and "" for [NoKey]. It is collective, so it cannot be called by a compute
// function, and each task may ask for different keys.
func (j *Job[V, M]) IDs(keys []Key) []ID { return j.roster.ids(keys) }

// result returns a graph of the vertices that are left, shared out in id order, with their values.
func (j *Job[V, M]) result() (*graph.Graph, []V, error) {
	r := j.roster
	if err := r.g.Peer().Err(); err != nil {
		return nil, nil, err
	}
	r.g.Peer().Phase(bsp.Write)
	if r.sorted == r.g && len(r.Added) == 0 && r.Gone == 0 {
		return r.g, j.values, nil
	}
	places := r.everyone()
	ids := make([]ID, len(places))
	for i, at := range places {
		ids[i] = r.id(at)
	}
	g, keys, err := lineUp(r.g, ids)
	if err != nil {
		return nil, nil, err
	}
	moving, values := make([]graph.Message[V], len(places)), make([]V, g.Owned())
	for i, at := range places {
		moving[i] = graph.Message[V]{To: keys[i], Value: j.values[at]}
	}
	for at, value := range graph.Deliver(g, moving) {
		values[at] = value
	}
	return g, values, nil
}

// column picks the kind of column for cells of a type, one for each vertex of g. It is collective.
func (r *roster) column(g *graph.Graph, name string, t reflect.Type, cell func(int) reflect.Value) graph.Column {
	anywhere := func(here bool) bool { return slices.Contains(bsp.AllGather(g.Peer(), here), true) }
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[Key]():
		labels := cells(g, cell, func(v reflect.Value) graph.Key { return graph.Key(v.Uint()) })
		// Otherwise g does not have this job's keys.
		if len(r.Added) == 0 && r.Gone == 0 {
			return graph.Labels(name, labels)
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
