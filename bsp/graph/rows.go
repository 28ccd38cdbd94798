package graph

import (
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/internal/memory"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// Rows holds a list of vertices for each vertex, in compressed form. The slices that its methods return
// must not be changed, but can be appended to.
type Rows struct{ data data.Rows }

// Of returns the row of v. The rows of [Graph.Out] and [Graph.In] ascend, so mirrors come last.
func (r *Rows) Of(v Vertex) []Vertex { return r.data.Of(v) }

// Degree returns the length of v's row.
func (r *Rows) Degree(v Vertex) int { return r.data.Degree(v) }

// Strength returns the sum of the weights in v's row, or its length if there are no weights.
func (r *Rows) Strength(v Vertex) float64 {
	if !r.Weighted() {
		return float64(r.Degree(v))
	}
	return r.data.Strengths[v]
}

// Weighted reports whether the graph was loaded with weights.
func (r *Rows) Weighted() bool { return r.data.Weights != nil }

// Weights returns the weight of each edge in v's row, or nil if there are no weights.
func (r *Rows) Weights(v Vertex) []float64 { return r.data.WeightsOf(v) }

// Prefetch starts to load the head of v's row, for a loop that will come to it soon. The processor fetches the rest of a long one by itself.
func (r *Rows) Prefetch(v Vertex) {
	from := r.data.Offsets[v]
	to := min(r.data.Offsets[v+1], from+64)
	raw.Prefetch(r.data.Targets[from:to])
	if r.Weighted() {
		raw.Prefetch(r.data.Weights[from:to])
	}
}

// Derive makes unweighted rows from a function that appends the known vertices of v's row to a slice.
// It is called for each owned vertex, on all cores.
func (g *Graph) Derive(appendRow func(row []Vertex, v Vertex) []Vertex) *Rows {
	const round = 32 // chunks, whose rows are in memory at once
	offsets, targets := raw.Large[int64](int(g.Owned())+1), memory.NewList[Vertex](g.budget())
	scratch, parts := make([][]Vertex, g.Cores()), make([][]Vertex, round)
	for first := 0; first < len(g.chunks)-1; first += round {
		cuts := g.chunks[first:min(first+round+1, len(g.chunks))]
		g.Parallel(len(cuts)-1, func(core, i int) {
			part := scratch[core][:0]
			for v := cuts[i]; v < cuts[i+1]; v++ {
				part = append(part, appendRow(part[len(part):], v)...)
				offsets[v+1] = int64(len(part))
			}
			scratch[core], parts[i] = part, slices.Clone(part)
		})
		for i, part := range parts[:len(cuts)-1] {
			for v := cuts[i]; v < cuts[i+1]; v++ {
				offsets[v+1] += int64(targets.Len())
			}
			targets.Add(part)
		}
	}
	return &Rows{data.Rows{Offsets: offsets, Targets: targets.Join()}}
}
