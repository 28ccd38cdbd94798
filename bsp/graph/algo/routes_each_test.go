package algo

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
)

// checkEach draws the flags of a run with --each, and compares its rows with those of whole searches.
func checkEach(t *testing.T, r *rand.Rand, g sample.Graph, job bsptest.Job, name string, top int, mayTarget bool) {
	t.Helper()
	out, _ := lengthRows(g, name == "sssp")
	sources, list := someVertices(r, g, 1+r.IntN(min(90, 20000/len(g.IDs))))
	flags, wanted, within := []string{"each", "true", "source", list}, ascending(len(g.IDs)), math.MaxFloat64
	if mayTarget && r.IntN(2) == 0 {
		wanted, list = someVertices(r, g, 1+r.IntN(12))
		if flags = append(flags, "target", list); top == 0 {
			within = math.Inf(1)
		}
	}
	if top > 0 {
		flags = append(flags, "top", fmt.Sprint(top))
	}
	if r.IntN(3) == 0 {
		within = someDistance(r, serialDistances(out, sources[:1]))
		flags = append(flags, "within", fmt.Sprint(within))
	}
	var from, to []int
	var lengths []float64
	for _, source := range slices.Sorted(slices.Values(sources)) {
		distance := serialDistances(out, []int{source})
		rows := slices.DeleteFunc(slices.Clone(wanted), func(v int) bool { return distance[v] > within })
		slices.SortFunc(rows, func(u, v int) int { return cmp.Or(cmp.Compare(distance[u], distance[v]), u-v) })
		for _, v := range rows[:min(len(rows), cmp.Or(top, len(rows)))] {
			from, to, lengths = append(from, source), append(to, v), append(lengths, distance[v])
		}
	}
	got := append(steadyTable(t, name, job, len(g.IDs) < 100, flags...), nil, nil, nil)
	wantLabels(t, g, got[0], from)
	wantLabels(t, g, got[1], to)
	wantNumbers(t, got[2], lengths, 0)
}

func TestRoutesFromEachAgreeWithSerial(t *testing.T) {
	sample.Each(t, 36, func(t *testing.T, g sample.Graph, job bsptest.Job) {
		r := rand.New(rand.NewPCG(uint64(len(g.Edges)), 4))
		checkEach(t, r, g, job, []string{"bfs", "sssp", "sssp"}[r.IntN(3)], r.IntN(2)*r.IntN(9), true)
	})
}

// The rows of hubs are cut short, which must not change who wins a tie.
func TestTheNearestFewBeyondAHub(t *testing.T) {
	for seed, weights := range [][]float64{{1}, {1, 2, 3}, {0, 1, 1, 1, 1, 1, 1, 1}, {0.3, 0.30000000000000004, 5}, {1, 2, 1e17}} {
		r := rand.New(rand.NewPCG(uint64(seed), 6))
		const n = 110
		var edges [][2]int
		for v := 2; v < n; v++ {
			edges = append(edges, [2]int{v % 2, v}, [2]int{v, r.IntN(n)})
		}
		g := numbered(edges[:len(edges)-n/2], r.Perm(n))
		for i := range g.Edges {
			g.Edges[i].Weight = weights[r.IntN(len(weights))]
		}
		g.Undirected = true
		job := g.Job(t)
		job.Tasks = 1 + seed%3
		checkEach(t, r, g, job, map[bool]string{true: "bfs", false: "sssp"}[seed == 0], 4, false)
	}
}

func TestEachHasNoParentsOrNearestSource(t *testing.T) {
	for _, flag := range []string{"parents", "nearest"} {
		_, err := try(t, "bfs", onText(t, "1 2\n"), "source", "1", "each", "true", flag, "true")
		if err == nil || !strings.Contains(err.Error(), "--"+flag) {
			t.Errorf("with --%s: got %v", flag, err)
		}
	}
}
