package algo

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
)

// serialNearness has the given sources, but for a vertex itself, stand for all other vertices.
func serialNearness(out []sample.Neighbours, sources map[graph.Key]bool) map[string][]float64 {
	n, from := len(out), map[int][]float64{}
	for key := range sources {
		from[int(key)] = serialDistances(out, []int{int(key)})
	}
	closeness, harmonic := make([]float64, n), make([]float64, n)
	for v := range n {
		var others, reach, sum, reciprocals float64
		for source, distance := range from {
			if d := distance[v]; source != v {
				if others++; !math.IsInf(d, 1) {
					reach, sum = reach+1, sum+d
				}
				if d > 0 {
					reciprocals += 1 / d
				}
			}
		}
		if sum > 0 {
			closeness[v], harmonic[v] = reach/others/(sum/reach), reciprocals/others*float64(n-1)
		}
	}
	return map[string][]float64{"closeness": closeness, "harmonic": harmonic}
}

func TestClosenessAndHarmonicAgreeWithSerial(t *testing.T) {
	sample.Each(t, 32, func(t *testing.T, g sample.Graph, job bsptest.Job) {
		r := rand.New(rand.NewPCG(uint64(len(g.Edges)), 8))
		n, weighted := len(g.IDs), r.IntN(2) == 0
		samples, flags := n, []string{"weighted", fmt.Sprint(weighted)}
		if n > 1000 || r.IntN(3) == 0 {
			samples = 1 + r.IntN(min(n, 60000/n))
			flags = append(flags, "samples", fmt.Sprint(samples), "seed", "5")
		}
		out, _ := lengthRows(g, weighted)
		for name, want := range serialNearness(out, sampleKeys(n, samples, 5)) {
			wantNumbers(t, columns(t, name, g, job, flags...)[0], want, 1e-12)
		}
	})
}

func TestSampledHarmonicHasNoBias(t *testing.T) {
	const n, seeds = 6, 150
	g := numbered(pathOf(n), ascending(n))
	g.Undirected = true
	job, mean := g.Job(t), make([]float64, n)
	job.Tasks = 1
	for seed := range seeds {
		for v, cell := range split(run(t, "harmonic", job, "samples", "3", "seed", fmt.Sprint(seed)).Output)[1] {
			x, _ := strconv.ParseFloat(cell, 64)
			mean[v] += x / seeds
		}
	}
	wantNumbers(t, split(run(t, "harmonic", job).Output)[1], mean, 0.06)
}

// More sources than a superstep takes, so that a recovery finds sums that are half done.
func TestClosenessResumesAmongItsSources(t *testing.T) {
	for weighted, n := range map[string]int{"true": 2 * searchesPerStep, "false": 65 * searchesPerStep} {
		g, want := numbered(starOf(n), ascending(n)), make([]float64, n)
		for v := 1; v < n; v++ {
			want[v] = 1 / float64(n-1)
		}
		job := g.Job(t)
		job.Tasks, job.CrashEverySuperstep = 2, true
		wantNumbers(t, split(run(t, "closeness", job, "weighted", weighted).Output)[1], want, 0)
	}
}
