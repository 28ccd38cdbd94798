package algo

import (
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
)

func serialPageRank(g sample.Graph, landing []float64, weighted bool, damping float64, iterations int) []float64 {
	out, _ := g.Rows(sample.Sum)
	rank := landing
	for range iterations {
		next, jumping := make([]float64, len(rank)), 1-damping
		for v, row := range out {
			strength := 0.0
			for u := range row {
				if !weighted {
					row[u] = 1
				}
				strength += row[u]
			}
			if strength == 0 {
				jumping += damping * rank[v]
				continue
			}
			for u, weight := range row {
				next[u] += damping * rank[v] * weight / strength
			}
		}
		for v := range next {
			next[v] += jumping * landing[v]
		}
		rank = next
	}
	return rank
}

func TestPageRankAgreesWithSerial(t *testing.T) {
	sample.Each(t, 24, func(t *testing.T, g sample.Graph, job bsptest.Job) {
		n := len(g.IDs)
		landing := slices.Repeat([]float64{1 / float64(n)}, n)
		got := columns(t, "pagerank", g, job, "iterations", "4", "damping", "0.7")
		wantNumbers(t, got[0], serialPageRank(g, landing, false, 0.7, 4), 1e-9)

		clear(landing)
		landing[0] += 0.5
		landing[n/2] += 0.5
		got = columns(t, "pagerank", g, job, "iterations", "3", "weighted", "true", "personalize", g.IDs[0]+", "+g.IDs[n/2])
		wantNumbers(t, got[0], serialPageRank(g, landing, true, 0.85, 3), 1e-9)
	})
}

func TestPageRankStops(t *testing.T) {
	job := onText(t, "1 2\n1 3\n2 3\n")
	converged := run(t, "pagerank", job)
	wantNumbers(t, split(converged.Output)[1], []float64{0.197580, 0.281551, 0.520869}, 1e-5)
	if rough := run(t, "pagerank", job, "tolerance", "0.01"); rough.Supersteps >= converged.Supersteps {
		t.Errorf("%d supersteps with a loose tolerance, and %d without", rough.Supersteps, converged.Supersteps)
	}
	if exact := run(t, "pagerank", job, "iterations", "200"); exact.Supersteps != 200 {
		t.Errorf("%d supersteps for 200 iterations", exact.Supersteps)
	}
	if note := converged.Summary["stopped"]; note != "" {
		t.Errorf("a converged run was stopped %s", note)
	}
	if note := run(t, "pagerank", onText(t, "1 2\n2 1\n"), "damping", "0.99", "personalize", "1").Summary["stopped"]; note != "" {
		t.Errorf("a run that converges slowly was stopped %s", note)
	}
	periodic := run(t, "pagerank", onText(t, "1 2\n2 1\n"), "damping", "1", "personalize", "1")
	if note := periodic.Summary["stopped"]; !strings.Contains(note, "cap of 1000") {
		t.Errorf("a run that cannot converge says %q", note)
	}
}

func TestSeedsHaveWeights(t *testing.T) {
	sample.Each(t, 8, func(t *testing.T, g sample.Graph, job bsptest.Job) {
		n := len(g.IDs)
		if n < 2 {
			return
		}
		landing := make([]float64, n)
		landing[0] += 0.75
		landing[n/2] += 0.25
		got := columns(t, "pagerank", g, job, "iterations", "3", "personalize", g.IDs[0]+"=3,"+g.IDs[n/2]+"=1,"+g.IDs[n/2])
		wantNumbers(t, got[0], serialPageRank(g, landing, false, 0.85, 3), 1e-9)
	})
	wantRefusal(t, "1 2\n", "pagerank personalize 1=0,2=0", "above 0")
	wantRefusal(t, "1 2\n", "pagerank personalize 1=2,2,1", "1 has two weights, 2 and 1")
}
