package algo

import (
	"maps"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
)

func serialClustering(g sample.Graph) []float64 {
	out, in := g.Rows(sample.Least)
	clustering := make([]float64, len(out))
	for v := range out {
		around := maps.Clone(out[v])
		maps.Copy(around, in[v])
		delete(around, v)
		links := 0
		for u := range around {
			for w := range out[u] {
				if _, ok := around[w]; ok && w != u {
					links++
				}
			}
		}
		if d := len(around); d > 1 {
			clustering[v] = float64(links) / float64(d*(d-1))
		}
	}
	return clustering
}

func TestLCCAgreesWithSerial(t *testing.T) {
	sample.Each(t, 36, func(t *testing.T, g sample.Graph, job bsptest.Job) {
		wantNumbers(t, columns(t, "lcc", g, job)[0], serialClustering(g), 0)
	})
}
