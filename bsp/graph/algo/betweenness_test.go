package algo

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/graph/network"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
)

func TestBetweennessAgreesWithGonum(t *testing.T) {
	sample.Each(t, 28, func(t *testing.T, g sample.Graph, job bsptest.Job) {
		if len(g.IDs) > 1000 { // too many for a search from each
			columns(t, "betweenness", g, job, "samples", "70")
			return
		}
		want := make([]float64, len(g.IDs))
		for v, centrality := range network.Betweenness(gonumGraph(g)) {
			if want[v] = centrality; g.Undirected {
				want[v] /= 2
			}
		}
		wantNumbers(t, columns(t, "betweenness", g, job)[0], want, 1e-9)
	})
}

// On a directed path, a source before a vertex has a path through it to every vertex after it.
func TestSampledBetweennessScalesUpItsSources(t *testing.T) {
	const n, samples, seed = 50, 10, 7
	sources, want := sampleKeys(n, samples, seed), make([]float64, n)
	if len(sources) != samples {
		t.Fatalf("%d different sources", len(sources))
	}
	for v, before := 0, 0; v < n; v++ {
		if want[v] = float64(before*(n-1-v)) * (n - 1) / samples; sources[graph.Key(v)] {
			want[v] *= samples / (samples - 1.0)
			before++
		}
	}
	for _, tasks := range []int{1, 3} {
		g := numbered(pathOf(n), ascending(n))
		job := g.Job(t)
		job.Tasks = tasks
		wantNumbers(t, columns(t, "betweenness", g, job, "samples", strconv.Itoa(samples), "seed", strconv.Itoa(seed))[0], want, 1e-12)
	}
}

func TestTheHubOfAStarIsEstimatedExactly(t *testing.T) {
	for seed := range 8 {
		flags := []string{"undirected", "true", "normalize", "true", "samples", "2", "seed", strconv.Itoa(seed), "weighted", strconv.FormatBool(seed%2 == 0)}
		got := split(run(t, "betweenness", onText(t, "0 1 0.1\n0 2 0.7\n0 3 1\n0 4 3\n0 5 1\n"), flags...).Output)[1]
		wantNumbers(t, got, []float64{1, 0, 0, 0, 0, 0}, 0)
	}
}

// A row of diamonds doubles the paths with each, here to 2^1100. A plain path of the same length beside it
// joins with a count of 1, so that sums meet terms of very different sizes.
func TestBetweennessCountsMorePathsThanAFloatHolds(t *testing.T) {
	const diamonds, end = 1100, 3 * 1100
	var edges [][2]int
	for v := 0; v < end; v += 3 {
		edges = append(edges, [2]int{v, v + 1}, [2]int{v, v + 2}, [2]int{v + 1, v + 3}, [2]int{v + 2, v + 3})
	}
	n, last := end+1, 0
	for range 2*diamonds - 1 {
		edges, last, n = append(edges, [2]int{last, n}), n, n+1
	}
	edges = append(edges, [2]int{last, end})
	want := make([]float64, end+1)
	for v := 1; v < end; v++ {
		if joint := v / 3 * 3; v == joint {
			want[v] = float64(end - v)
		} else {
			want[v] = float64(end-joint-2) / 2
		}
	}
	job := numbered(edges, ascending(n)).Job(t)
	job.Tasks = 2
	for _, weighted := range []bool{false, true} {
		result, err := bsptest.Run(t.Context(), func(p *bsp.Peer) error {
			g, err := graph.Load(p, lengthsIf(weighted, graph.Options{}))
			if err != nil {
				return err
			}
			shares, err := countPaths(g, sourceSample{0: true})
			if err != nil {
				return err
			}
			return g.Write(graph.Scores("from the first vertex", shares))
		}, job)
		if err != nil {
			t.Fatal(err)
		}
		wantNumbers(t, split(result.Output)[1][:end+1], want, 1e-9)
	}
}

func TestASeedWithoutSamplesIsRefused(t *testing.T) {
	if _, err := try(t, "betweenness", onText(t, "1 2\n"), "seed", "3"); err == nil || !strings.Contains(err.Error(), "--samples") {
		t.Errorf("got %v", err)
	}
}

func TestExactBetweennessOfAStarNeedsNoSearch(t *testing.T) {
	const n = 1 << 12
	g := numbered(starOf(n), ascending(n))
	g.Undirected = true
	job, want := g.Job(t), make([]float64, n)
	job.Tasks, job.MaxSupersteps, want[0] = 3, 3, (n-1)*(n-2)/2
	wantNumbers(t, split(run(t, "betweenness", job).Output)[1], want, 0)
}

func TestBetweennessOfTreesWithAFewRings(t *testing.T) {
	for seed := range uint64(8) {
		r := rand.New(rand.NewPCG(seed, 5))
		const n = 36
		var edges [][2]int
		for v := 1; v < n; v++ {
			for range []int{0, 1, 1, 1, 1, 1, 1, 1, 1 + int(seed%2)}[r.IntN(9)] {
				edges = append(edges, [2]int{v, v - 1 - r.IntN(min(v, 4))})
			}
		}
		g := numbered(edges, r.Perm(n))
		g.Undirected = true
		job, want := g.Job(t), make([]float64, n)
		job.Tasks = 1 + int(seed/2)
		for v, centrality := range network.Betweenness(gonumGraph(g)) {
			want[v] = centrality / ((n - 1) * (n - 2))
		}
		wantNumbers(t, columns(t, "betweenness", g, job, "normalize", "true")[0], want, 1e-9)
	}
}
