package algo

import (
	"slices"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
)

func serialLabels(g sample.Graph, iterations int) []int {
	out, in := g.Rows(sample.Least)
	label := make([]int, len(out))
	for v := range label {
		label[v] = v
	}
	for range iterations {
		old := slices.Clone(label)
		for v := range label {
			counts := map[int]int{}
			for _, row := range []sample.Neighbours{out[v], in[v]} {
				for u := range row {
					counts[old[u]]++
				}
			}
			for l, count := range counts {
				if count > counts[label[v]] || count == counts[label[v]] && l < label[v] {
					label[v] = l
				}
			}
		}
	}
	return label
}

func TestCDLPAgreesWithSerial(t *testing.T) {
	sample.Each(t, 36, func(t *testing.T, g sample.Graph, job bsptest.Job) {
		wantLabels(t, g, columns(t, "cdlp", g, job, "iterations", "5")[0], serialLabels(g, 5))
	})
}

func TestCDLPSaysWhenTheCapStopsIt(t *testing.T) {
	for edges, capped := range map[string]bool{"1 2\n": true, "1 2\n2 3\n3 1\n": false} {
		if note := run(t, "cdlp", onText(t, edges)).Summary["stopped"]; (note != "") != capped {
			t.Errorf("on %q the summary says %q", edges, note)
		}
	}
}
