package algo

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
)

// serialShares returns each vertex's share of the shortest paths from a source, which must meet no cycle of no length.
func serialShares(out, in []sample.Neighbours, source int) []float64 {
	distance := serialDistances(out, []int{source})
	memoize := func(f func(self func(int) float64, v int) float64) (self func(int) float64) {
		known := map[int]float64{}
		self = func(v int) float64 {
			if _, ok := known[v]; !ok {
				known[v] = f(self, v)
			}
			return known[v]
		}
		return self
	}
	paths := memoize(func(paths func(int) float64, v int) (sum float64) {
		if v == source {
			return 1
		}
		for u, weight := range in[v] {
			if distance[u]+weight == distance[v] {
				sum += paths(u)
			}
		}
		return sum
	})
	share := memoize(func(share func(int) float64, v int) (sum float64) {
		for u, weight := range out[v] {
			if distance[v]+weight == distance[u] {
				sum += paths(v) / paths(u) * (1 + share(u))
			}
		}
		return sum
	})
	shares := make([]float64, len(out))
	for v, d := range distance {
		if v != source && !math.IsInf(d, 1) {
			shares[v] = share(v)
		}
	}
	return shares
}

// The program gets tenths, whose sums round, and must find the ties that whole numbers have.
func TestWeightedBetweennessAgreesWithSerial(t *testing.T) {
	sample.Each(t, 28, func(t *testing.T, g sample.Graph, job bsptest.Job) {
		r := rand.New(rand.NewPCG(uint64(len(g.Edges)), 9))
		n, most, unit := len(g.IDs), []int{2, 4, 1000}[r.IntN(3)], 10.0
		zeros := !g.Undirected && r.IntN(2) == 0
		for i, e := range g.Edges {
			if g.Edges[i].Weight = float64(1 + r.IntN(most)); zeros && e.From < e.To {
				g.Edges[i].Weight--
			}
		}
		out, in := lengthRows(g, true)
		for i := range g.Edges {
			g.Edges[i].Weight /= unit
		}
		job.Inputs = g.Job(t).Inputs
		samples := n
		if n > 1000 || r.IntN(3) == 0 {
			samples = 1 + r.IntN(min(n, 9))
		}
		want, sources := make([]float64, n), sampleKeys(n, samples, 1)
		for source := range sources {
			for v, share := range serialShares(out, in, int(source)) {
				if others := samples; share > 0 {
					if sources[graph.Key(v)] {
						others--
					}
					want[v] += share / float64(others*(n-2))
				}
			}
		}
		got := columns(t, "betweenness", g, job, "weighted", "true", "normalize", "true", "samples", fmt.Sprint(samples))
		wantNumbers(t, got[0], want, 1e-9)
	})
}

func TestBetweennessRefusesACycleOfNoLength(t *testing.T) {
	for _, c := range []struct{ edges, undirected, vertex string }{
		{"1 2 1\n2 3 0\n3 4 0\n4 2 0\n4 5 1\n", "false", `"2"`},
		{"1 2 1\n2 3 0\n3 1 5\n", "true", `"2"`},
		{"1 2 1e30\n2 3 1\n3 2 1\n", "false", `"2"`},
	} {
		_, err := try(t, "betweenness", onText(t, c.edges), "weighted", "true", "undirected", c.undirected)
		if err == nil || !strings.Contains(err.Error(), "cycle of no length") || !strings.Contains(err.Error(), c.vertex) {
			t.Errorf("%q: got %v", c.edges, err)
		}
	}
}
