package vertex

import (
	"cmp"
	"fmt"
	"iter"
	"reflect"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// Write writes the job's result as [graph.Graph.Write] does: a row for each vertex with its id and its
// value, in id order and in the output's format. The value's column has the given name, but a struct gets a
// column for each exported field, under the field's name. A [Key] is written as its id, and a
// [fmt.Stringer] by its method, unless it is a struct that embeds one beside other fields. It is collective.
func (j *Job[V, M]) Write(name string) error {
	if t := unwritable(reflect.TypeFor[V](), map[reflect.Type]bool{}); t != nil {
		return fmt.Errorf("the type %v has no exported field to write; export some, give it a String method, or write it with All", t)
	}
	g, values, err := j.result(graph.WritesEdges(j.directory.g.Peer()))
	if err != nil {
		return err
	}
	all, columns := reflect.ValueOf(values), []graph.Column(nil)
	if t := reflect.TypeFor[V](); t.Kind() == reflect.Struct && !printsItself(t) {
		for _, field := range written(t) {
			cell := func(i int) reflect.Value { return fieldOf(all.Index(i), field) }
			columns = append(columns, j.directory.column(g, field.Name, field.Type, cell))
		}
	}
	if columns == nil {
		columns = append(columns, j.directory.column(g, name, reflect.TypeFor[V](), all.Index))
	}
	return g.Write(columns[0], columns[1:]...)
}

// All is for a program's own writer. It yields this task's share of the vertices with their values, in
// id order, and the shares follow each other by rank. The call is collective, and the loop is not.
func (j *Job[V, M]) All() iter.Seq2[ID, V] {
	g, values, err := j.result(false)
	j.directory.g.Peer().Fail(err)
	return func(yield func(ID, V) bool) {
		if err != nil {
			return
		}
		vertices := g.Select(func(graph.Vertex) bool { return true })
		slices.SortFunc(vertices, func(a, b graph.Vertex) int { return cmp.Compare(g.Key(a), g.Key(b)) })
		for _, at := range vertices {
			if !yield(ID(g.ID(at)), values[at]) {
				return
			}
		}
	}
}

// IDs returns the id of each key, and "" for [NoKey]. It is collective, so it cannot be called by a compute
// function, and each task may ask for different keys.
func (j *Job[V, M]) IDs(keys []Key) []ID { return j.directory.ids(keys) }

// result returns a graph of the vertices that are left, shared out in id order, with their values. It has the
// edges that are left only if they are asked for.
func (j *Job[V, M]) result(withEdges bool) (*graph.Graph, []V, error) {
	r := j.directory
	if err := r.g.Peer().Err(); err != nil {
		return nil, nil, err
	}
	r.g.Peer().Phase(bsp.Write)
	rewired := withEdges && slices.Contains(bsp.AllGather(r.g.Peer(), len(j.edges.edits[outward].Rows) > 0), true)
	if r.sorted == r.g && len(r.Added) == 0 && r.Gone == 0 && !rewired {
		return r.g, j.values, nil
	}
	vertices := r.everyone()
	ids := make([]ID, len(vertices))
	for i, at := range vertices {
		ids[i] = r.id(at)
	}
	var ends []ID
	var weights []float64
	if withEdges {
		ends, weights = j.edges.list(vertices)
	}
	g, keys, err := sortIDs(r.g, ids, ends, weights)
	if err != nil {
		return nil, nil, err
	}
	moving, values := make([]graph.Message[V], len(vertices)), make([]V, g.Owned())
	for i, at := range vertices {
		moving[i] = graph.Message[V]{To: keys[i], Value: j.values[at]}
	}
	for at, value := range graph.Deliver(g, moving) {
		values[at] = value
	}
	return g, values, nil
}
