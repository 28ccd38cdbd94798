package algo

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
)

// serialCores removes vertices of too low a degree, just as the definition says.
func serialCores(g sample.Graph) []float64 {
	rows := simpleRows(g)
	core := make([]float64, len(rows))
	var remove func(v, k int)
	remove = func(v, k int) {
		if row := rows[v]; row != nil && len(row) <= k {
			core[v], rows[v] = float64(k), nil
			for u := range row {
				delete(rows[u], v)
			}
			for u := range row {
				remove(u, k)
			}
		}
	}
	for k := 0; slices.ContainsFunc(rows, func(row sample.Neighbours) bool { return row != nil }); k++ {
		for v := range rows {
			remove(v, k)
		}
	}
	return core
}

func TestCoresAgreeWithSerial(t *testing.T) {
	sample.Each(t, 32, func(t *testing.T, g sample.Graph, job bsptest.Job) {
		wantNumbers(t, columns(t, "kcore", g, job)[0], serialCores(g), 0)
	})
}

// Long paths between a few junctions make a level drag on, so that it topples: some hang free and must
// fall, and others close rings and must stand.
func TestTopplingFellsOnlyWhatPeelingWould(t *testing.T) {
	for seed := range uint64(4) {
		r := rand.New(rand.NewPCG(seed, 3))
		const junctions, length = 8, 150
		var edges [][2]int
		n := junctions
		for range junctions {
			last := r.IntN(junctions)
			for range length {
				edges, last, n = append(edges, [2]int{last, n}), n, n+1
			}
			if r.IntN(3) > 0 {
				edges = append(edges, [2]int{last, r.IntN(junctions)})
			}
		}
		g := numbered(edges, r.Perm(n))
		job := g.Job(t)
		job.Tasks, job.CrashEverySuperstep = 3, seed == 0
		wantNumbers(t, split(run(t, "kcore", job).Output)[1], serialCores(g), 0)
	}
}
