package vertex

import (
	"cmp"
	"iter"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// Out is [Vertex.Out] with the properties from [graph.LoadProperties] in place of the weight. Repeated edges are kept
// apart, in the order of their fields. An edge that the program has removed is left out, and one that it has added
// has no row in the input, so it is left out too.
func Out[V, M, E, P any](v *Vertex[V, M], properties *graph.Properties[E, P]) iter.Seq2[Key, E] {
	return func(yield func(Key, E) bool) { along(v, outward, properties, yield) }
}

// In is [Out] for the edges to the vertex, and yields their sources.
func In[V, M, E, P any](v *Vertex[V, M], properties *graph.Properties[E, P]) iter.Seq2[Key, E] {
	return func(yield func(Key, E) bool) { along(v, v.edges.back, properties, yield) }
}

// Properties returns the properties of the vertex itself, or the zero value if it was not in the input.
func Properties[V, M, E, P any](v *Vertex[V, M], properties *graph.Properties[E, P]) (own P) {
	if v.at < v.job.directory.g.Owned() {
		own = properties.Vertex(v.at)
	}
	return own
}

func along[V, M, E, P any](v *Vertex[V, M], way direction, properties *graph.Properties[E, P], yield func(Key, E) bool) {
	r, edits := v.job.directory, &v.sides[way].edits
	if v.at >= r.g.Owned() {
		return
	}
	if r.partitioned == nil && !edits.has(v.at) {
		// A loop over each iterator by name is compiled in place, where one over a variable costs two more calls an edge.
		if way == outward {
			for other, e := range properties.Out(v.at) {
				if !yield(r.g.Key(other), e) {
					return
				}
			}
			return
		}
		for other, e := range properties.In(v.at) {
			if !yield(r.g.Key(other), e) {
				return
			}
		}
		return
	}
	loaded := properties.Out(v.at)
	if way == inward {
		loaded = properties.In(v.at)
	}
	// A partitioner gives the graph keys of its own, and so another order.
	var kept []graph.Message[E]
	for other, e := range loaded {
		key, present := r.key(other), true
		if edits.has(v.at) {
			_, present = slices.BinarySearchFunc(edits.row(v.at), key, func(e edge, k Key) int { return cmp.Compare(e.Other, k) })
		}
		if present {
			kept = append(kept, graph.Message[E]{To: key, Value: e})
		}
	}
	slices.SortStableFunc(kept, func(a, b graph.Message[E]) int { return cmp.Compare(a.To, b.To) })
	for _, e := range kept {
		if !yield(e.To, e.Value) {
			return
		}
	}
}
