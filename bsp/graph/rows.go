package graph

import "github.com/lockstep-bsp/lockstep/bsp/internal/raw"

// Rows holds a list of vertices for each vertex, in compressed form. The slices that its methods return
// must not be changed, but can be appended to.
type Rows struct {
	offsets []int64
	targets []Vertex // all below Graph.Known, which the unchecked edge loops rely on
	weights []float64

	// Rows made by loading also have:
	heads     []Vertex  // a copy of the first of each row
	strengths []float64 // the sum of each row's weights
}

// Of returns the row of v. The rows of [Graph.Out] and [Graph.In] ascend, so mirrors come last.
func (r *Rows) Of(v Vertex) []Vertex {
	from, to := r.offsets[v], r.offsets[v+1]
	return r.targets[from:to:to] // An append must not reach the next row.
}

// Degree returns the length of v's row.
func (r *Rows) Degree(v Vertex) int { return int(r.offsets[v+1] - r.offsets[v]) }

// Strength returns the sum of the weights in v's row, or its length if there are no weights.
func (r *Rows) Strength(v Vertex) float64 {
	if r.weights == nil {
		return float64(r.Degree(v))
	}
	return r.strengths[v]
}

// Weighted reports whether the graph was loaded with weights.
func (r *Rows) Weighted() bool { return r.weights != nil }

// Weights returns the weight of each edge in v's row, or nil if there are no weights.
func (r *Rows) Weights(v Vertex) []float64 {
	if r.weights == nil {
		return nil
	}
	from, to := r.offsets[v], r.offsets[v+1]
	return r.weights[from:to:to]
}

// prefetch starts to load the head of v's row. The processor fetches the rest of a long one by itself.
func (r *Rows) prefetch(v Vertex) {
	from := r.offsets[v]
	to := min(r.offsets[v+1], from+64)
	if raw.Prefetch(r.targets[from:to]); r.Weighted() {
		raw.Prefetch(r.weights[from:to])
	}
}

// Derive makes unweighted rows from a function that appends the known vertices of v's row to a slice.
// It is called for each owned vertex, on all cores.
func (g *Graph) Derive(appendRow func(row []Vertex, v Vertex) []Vertex) *Rows {
	r := &Rows{offsets: raw.Large[int64](int(g.Owned()) + 1)}
	scratch := make([][]Vertex, g.Cores())
	parts := perChunk(g, func(core int, from, to Vertex) []Vertex {
		part := scratch[core][:0]
		for v := from; v < to; v++ {
			part = append(part, appendRow(part[len(part):], v)...)
			r.offsets[v+1] = int64(len(part))
		}
		scratch[core] = part
		return append([]Vertex(nil), part...)
	})
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	r.targets = raw.Large[Vertex](size)[:0]
	for i, part := range parts {
		for v := g.chunks[i]; v < g.chunks[i+1]; v++ {
			r.offsets[v+1] += int64(len(r.targets))
		}
		r.targets = append(r.targets, part...)
	}
	return r
}
