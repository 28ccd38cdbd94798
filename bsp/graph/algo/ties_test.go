package algo

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

func TestTiesAddUpEdgesAlikeInAssemblyAndInGo(t *testing.T) {
	random, found := rand.New(rand.NewPCG(1, 1)), new(ties)
	for range 200 {
		groups := 1 + random.IntN(1<<random.IntN(12))
		group, row := make([]slot, 3000), make([]graph.Vertex, random.IntN(1<<random.IntN(12)))
		for u := range group {
			group[u] = slot(scramble(graph.Key(random.IntN(groups)), 0) % (1<<32 - 1))
		}
		weights, want := make([]float64, len(row)), map[slot]float64{}
		for i := range row {
			row[i], weights[i] = graph.Vertex(random.IntN(len(group))), max(0, random.NormFloat64())
			want[group[row[i]]] += weights[i]
		}
		found.reset(len(want))
		table, taken := slices.Clone(found.table), make([]uint32, 0, len(found.table))
		taken = taken[:addEdgesInGo(table, taken, row, weights, group)]
		if found.add(row, weights, group, nil, 0); !slices.Equal(found.table, table) || !slices.Equal(found.taken, taken) {
			t.Fatalf("%d edges to %d groups give another table than in Go", len(row), len(want))
		}
		got := map[slot]float64{}
		for _, one := range found.drain(0) {
			got[one.group()] = one.weight
		}
		if !maps.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}
