package algo

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
)

func vectorsIn(t *testing.T, cells []string) (vectors [][]float64) {
	t.Helper()
	for _, cell := range cells {
		vectors = append(vectors, floatsIn(t, strings.Split(strings.Trim(cell, "[]"), ",")))
	}
	return vectors
}

// randomVectors returns the vectors that a graph's vertices start with, which are those of a graph of self loops.
func randomVectors(t *testing.T, g sample.Graph, flags ...string) [][]float64 {
	t.Helper()
	g.Edges = nil
	for v := range g.IDs {
		g.Edges = append(g.Edges, sample.Edge{From: v, To: v, Weight: 1})
	}
	vectors := vectorsIn(t, split(run(t, "embed", g.Job(t), append(flags, "hop-weights", "1")...).Output)[1])
	for _, vector := range vectors {
		for i, x := range vector {
			if x != 0 {
				vector[i] = math.Copysign(1, x)
			}
		}
	}
	return vectors
}

func TestEmbedAgreesWithSerial(t *testing.T) {
	sample.Each(t, 13, func(t *testing.T, g sample.Graph, job bsptest.Job) {
		const width = 2*laneCount + 3
		weighted, size := len(g.Edges)%2 == 0, strconv.Itoa(width)
		got := columns(t, "embed", g, job, "dimensions", size, "hop-weights", "0.5,0,2", "normalization", "-0.5", "weighted", strconv.FormatBool(weighted))

		g.Undirected = true
		rows, _ := g.Rows(sample.Sum)
		means, want := randomVectors(t, g, "dimensions", size), make([][]float64, len(rows))
		for v, row := range rows {
			floats.Scale(1/math.Sqrt(float64(max(1, len(row)))), means[v])
			want[v] = make([]float64, width)
		}
		for _, hopWeight := range []float64{0.5, 0, 2} {
			next := make([][]float64, len(rows))
			for v, row := range rows {
				next[v] = make([]float64, width)
				strength := 0.0
				for u, weight := range row {
					if !weighted {
						weight = 1
					}
					floats.AddScaled(next[v], weight, means[u])
					strength += weight
				}
				if length := floats.Norm(next[v], 2); length > 0 {
					floats.AddScaled(want[v], hopWeight/length, next[v])
					floats.Scale(1/strength, next[v])
				}
			}
			means = next
		}
		wantNear(t, slices.Concat(vectorsIn(t, got[0])...), slices.Concat(want...), 1e-5)
	})
}

func TestRandomVectorsAreSparseAndUnrelated(t *testing.T) {
	g := numbered(nil, ascending(200))
	one, other := randomVectors(t, g), randomVectors(t, g, "seed", "2")
	all := slices.Concat(one...)
	n := float64(len(all))
	wantNear(t, []float64{
		floats.Sum(all) / n, floats.Dot(all, all) / n,
		floats.Dot(all[1:], all[:len(all)-1]) / n, floats.Dot(all[128:], all[:len(all)-128]) / n, floats.Dot(all, slices.Concat(other...)) / n,
	}, []float64{0, 1.0 / 3, 0, 0, 0}, 0.015)
	wantRefusal(t, "1 2\n", "embed hop-weights 0,0", "at least one")
}
