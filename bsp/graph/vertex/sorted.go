package vertex

import (
	"math/bits"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/radix"
)

// sortedRows holds the loaded rows as a program sees them: as keys, in order. A row is sorted when its vertex first asks
// for it, by the core that is computing that vertex.
type sortedRows struct {
	starts  []int // by vertex, and complemented until the row is sorted
	keys    []Key
	weights []float64 // nil if the graph has none
}

// lazyRows makes sorted rows on the first call of get, from whichever core.
type lazyRows struct {
	get  func() *sortedRows
	made *sortedRows
}

// newSortedRows lays the rows out in the order of visits, so that a superstep reads them from start to end.
func (j *Job[V, M]) newSortedRows(way direction) *sortedRows {
	r, rows := j.directory, j.edges.loaded[way]
	s, size := &sortedRows{starts: make([]int, r.g.Owned())}, 0
	for at := range r.g.Owned() {
		if j.inbox.combine == nil {
			at = r.vertexAt(uint32(at))
		}
		s.starts[at], size = ^size, size+rows.Degree(at)
	}
	s.keys = graph.Large[Key](r.g, size)
	if rows.Weighted() {
		s.weights = graph.Large[float64](r.g, size)
	}
	j.sorted[way].made = s
	return s
}

// A rowSorter is one core's scratch space for rows.
type rowSorter struct {
	radix.Sorter[uint64]
	order []uint64
}

// row returns the keys at the other ends of the vertex's edges, ascending, and the weights, which are nil if all are 1.
func (v *Vertex[V, M]) row(way direction) (keys []Key, weights []float64) {
	w, at := &v.sides[way], v.at
	if w.edits.has(at) {
		w.keys, w.weights = w.keys[:0], w.weights[:0]
		for _, e := range w.edits.row(at) {
			w.keys, w.weights = append(w.keys, e.Other), append(w.weights, e.Weight)
		}
		return w.keys, w.weights
	}
	if w.sorted == nil {
		w.sorted = v.job.sorted[way].get()
	}
	s, start := w.sorted, w.sorted.starts[at]
	from := max(start, ^start)
	to := from + w.loaded.Degree(at)
	keys = s.keys[from:to]
	if s.weights != nil {
		weights = s.weights[from:to]
	}
	if start < 0 {
		s.starts[at] = from
		v.sorter.sort(v.job.directory, keys, weights, w.loaded.Of(at), w.loaded.Weights(at))
	}
	return keys, weights
}

func (s *rowSorter) sort(r *directory, keys []Key, weights []float64, row []graph.Vertex, loaded []float64) {
	s.order = slices.Grow(s.order[:0], len(row))[:len(row)]
	for i, other := range row {
		s.order[i] = uint64(r.key(other))<<32 | uint64(i)
	}
	s.Sort(s.order, 32, bits.Len(uint(r.g.Vertices())))
	for i, o := range s.order {
		keys[i] = Key(o >> 32)
		if weights != nil {
			weights[i] = loaded[uint32(o)]
		}
	}
}
