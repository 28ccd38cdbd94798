package graph

import "github.com/lockstep-bsp/lockstep/bsp/internal/raw"

// Lanes are a vertex's values in eight computations that run side by side. They fill one cache line, so an edge
// costs little more for all of them than for one.
type Lanes [8]float64

// SumLanes sets sums[i] to the sum of the values in the row of vertices[i], times its weights if it has them.
func (r *Rows) SumLanes(vertices []Vertex, values, sums []Lanes) {
	const rowsAhead, edgesAhead = 8, 32
	for i, v := range vertices {
		// Short rows end before the processor has looked far enough ahead to overlap their cache misses.
		if i+rowsAhead < len(vertices) {
			later := r.Of(vertices[i+rowsAhead])
			raw.PrefetchAt(values, raw.Slice[uint32](raw.Bytes(later[:min(len(later), edgesAhead)])))
		}
		var a, b, c, d, e, f, g, h float64 // An array would not stay in registers.
		if row := r.Of(v); r.Weighted() {
			for j, w := range r.Weights(v) {
				x := &values[row[j]] // The conversions keep arm64 from fusing, and so from rounding differently.
				a, b, c, d = a+float64(w*x[0]), b+float64(w*x[1]), c+float64(w*x[2]), d+float64(w*x[3])
				e, f, g, h = e+float64(w*x[4]), f+float64(w*x[5]), g+float64(w*x[6]), h+float64(w*x[7])
			}
		} else {
			for _, u := range row {
				x := &values[u]
				a, b, c, d, e, f, g, h = a+x[0], b+x[1], c+x[2], d+x[3], e+x[4], f+x[5], g+x[6], h+x[7]
			}
		}
		s := &sums[i]
		s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7] = a, b, c, d, e, f, g, h
	}
}
