package algo

import (
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
)

// serialScores gives each vertex the sum of its neighbours' scores, as a share of all those sums.
func serialScores(rows []sample.Neighbours, scores []float64) []float64 {
	sums, total := make([]float64, len(rows)), 0.0
	for v, row := range rows {
		for u := range row {
			sums[v] += scores[u]
		}
		total += sums[v]
	}
	for v := range sums {
		sums[v] /= total
	}
	return sums
}

func TestHITSAgreesWithSerial(t *testing.T) {
	sample.Each(t, 20, func(t *testing.T, g sample.Graph, job bsptest.Job) {
		out, in := g.Rows(sample.Least)
		hub := slices.Repeat([]float64{1}, len(out))
		var authority []float64
		for range 6 {
			authority = serialScores(in, hub)
			hub = serialScores(out, authority)
		}
		got := columns(t, "hits", g, job, "iterations", "6", "tolerance", "0")
		wantNumbers(t, got[0], hub, 1e-9)
		wantNumbers(t, got[1], authority, 1e-9)
	})
}

func TestHITSConvergesOrSaysThatItStopped(t *testing.T) {
	job := onText(t, "1 2\n1 3\n2 3\n")
	result := run(t, "hits", job)
	const golden = 0.6180339887498949
	wantNumbers(t, split(result.Output)[1], []float64{golden, 1 - golden, 0}, 1e-8)
	wantNumbers(t, split(result.Output)[2], []float64{0, 1 - golden, golden}, 1e-8)
	if capped := run(t, "hits", job, "iterations", "2").Summary["stopped"]; result.Summary["stopped"] != "" || !strings.Contains(capped, "cap of 2") {
		t.Errorf("converged: %q, capped: %q", result.Summary["stopped"], capped)
	}
}
