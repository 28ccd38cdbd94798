package algo

import (
	"math"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// Lanczos's method, for a symmetric matrix. Multiplying by it again and again gives orthogonal vectors, each from the
// two before it. In their terms the matrix is tridiagonal and small, and its best eigenvector says how to add them up.
// They are not kept: a second pass makes them again. So the memory is that of the power method, however long it runs.

func (m matrix) lanczos(until stop) (r Eigenpair) {
	until.tolerance = max(until.tolerance, 1e-14) // Past that, rounding brings back what has converged.
	b := basis{Last: graph.Fill(m.Graph, 0.0), Older: graph.Fill(m.Graph, 0.0)}
	b.restart(m)
	var t tridiagonal
	r.Convergence = until.iterate(m.Graph, func(done int) float64 {
		diagonal := b.extend(m)
		t.Diagonal, t.Beside = append(t.Diagonal, diagonal), append(t.Beside, b.Length)
		// A look costs as much as there are vectors, so looks get rarer. A short vector means that no more exist.
		if done%(1+done/64) != 0 && done+1 < until.limit && b.Length > t.Diagonal[0]/1e4 {
			return math.Inf(1)
		}
		value, vector := t.dominant()
		return b.Length * vector[done] / value
	}, &b, &t)
	if m.Peer().Err() != nil {
		return r
	}
	value, parts := t.dominant()
	score := make([]float64, m.Owned())
	b.restart(m)
	stop{len(parts), noTolerance}.iterate(m.Graph, func(done int) float64 {
		if done > 0 {
			b.extend(m)
		}
		part := parts[done] / b.Length
		m.Each(func(v graph.Vertex) { score[v] += float64(part * b.Last[v]) })
		return 0
	}, &b, &score)
	m.Each(func(v graph.Vertex) { score[v] = max(score[v], 0) }) // A score of 0 is approached from both sides.
	r.Score, r.Eigenvalue = toUnitLength(m.Graph, score), value
	return r
}

// A basis has the last two vectors. They are not scaled to length 1, which would take another pass.
type basis struct {
	Last, Older         []float64
	Length, OlderLength float64
}

func (b *basis) restart(m matrix) {
	m.Each(func(v graph.Vertex) { b.Last[v], b.Older[v] = 1, 0 })
	b.Length, b.OlderLength = math.Sqrt(float64(m.Vertices())), 1
}

// extend makes the next vector, and returns how much of the last one the matrix maps onto itself. It is collective.
func (b *basis) extend(m matrix) (diagonal float64) {
	last, next, per, back := b.Last, b.Older, 1/b.Length, b.Length/b.OlderLength
	diagonal = per * m.edges.SendAllAndSum(last, func(v graph.Vertex, received float64) float64 {
		next[v] = float64(received/m.unit*per) - float64(back*next[v])
		return float64(next[v] * last[v])
	})
	along := diagonal * per
	squares := m.Sum(func(v graph.Vertex) float64 {
		next[v] -= float64(along * last[v])
		return float64(next[v] * next[v])
	})
	*b = basis{next, last, math.Sqrt(squares), b.Length}
	return diagonal
}

// A tridiagonal is a symmetric matrix whose eigenvalues are at most 1. Beside[i] joins rows i and i+1, and is positive.
type tridiagonal struct{ Diagonal, Beside []float64 }

// dominant returns the greatest eigenvalue, by bisection, and its vector of length 1, by inverse iteration.
func (t tridiagonal) dominant() (value float64, vector []float64) {
	pivots := make([]float64, len(t.Diagonal))
	low, high := t.Diagonal[0], 2.0
	for high-low > high*0x1p-50 {
		if middle := (low + high) / 2; t.factor(middle, pivots) {
			high = middle
		} else {
			low = middle
		}
	}
	t.factor(high, pivots)
	vector = make([]float64, len(pivots))
	vector[0] = 1
	for range 2 { // Every term is positive, so even the tiny last entry is accurate.
		for i := 1; i < len(vector); i++ {
			vector[i] += float64(t.Beside[i-1] / pivots[i-1] * vector[i-1])
		}
		after, squares := 0.0, 0.0
		for i := range slices.Backward(vector) {
			vector[i] = (vector[i] + float64(t.Beside[i]*after)) / pivots[i]
			after, squares = vector[i], squares+float64(vector[i]*vector[i])
		}
		for i := range vector {
			vector[i] /= math.Sqrt(squares)
		}
	}
	return low, vector
}

// factor eliminates shift − t, and reports whether all pivots are positive, as they are if shift exceeds every eigenvalue.
func (t tridiagonal) factor(shift float64, pivots []float64) bool {
	taken := 0.0
	for i, diagonal := range t.Diagonal {
		if pivots[i] = shift - diagonal - taken; pivots[i] <= 0 {
			return false
		}
		taken = t.Beside[i] * t.Beside[i] / pivots[i]
	}
	return true
}
