package algo

import (
	"math"
	"slices"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
)

// serialDistances is the Bellman-Ford algorithm with a queue.
func serialDistances(out []sample.Neighbours, sources []int) []float64 {
	distance := slices.Repeat([]float64{math.Inf(1)}, len(out))
	for _, v := range sources {
		distance[v] = 0
	}
	for queue := slices.Clone(sources); len(queue) > 0; queue = queue[1:] {
		for u, weight := range out[queue[0]] {
			if d := distance[queue[0]] + weight; d < distance[u] {
				distance[u], queue = d, append(queue, u)
			}
		}
	}
	return distance
}

// serialParents follows the documented rule: the least nearer neighbour, or else the least level one among
// those that had a parent first.
func serialParents(in []sample.Neighbours, sources []int, distance []float64) []int {
	parent := slices.Repeat([]int{-1}, len(in))
	for _, v := range sources {
		parent[v] = v
	}
	for round := 0; ; round++ {
		before := slices.Clone(parent)
		for v, row := range in {
			for u, weight := range row {
				tight := distance[u]+weight == distance[v] && !math.IsInf(distance[v], 1)
				ready := round == 0 && distance[u] < distance[v] || round > 0 && before[u] >= 0
				if before[v] < 0 && tight && ready && (parent[v] < 0 || u < parent[v]) {
					parent[v] = u
				}
			}
		}
		if round > 0 && slices.Equal(before, parent) {
			return parent
		}
	}
}

func TestRoutesAgreeWithSerial(t *testing.T) {
	for _, name := range []string{"bfs", "sssp"} {
		t.Run(name, func(t *testing.T) {
			sample.Each(t, 36, func(t *testing.T, g sample.Graph, job bsptest.Job) {
				if name == "bfs" {
					for i := range g.Edges {
						g.Edges[i].Weight = 1
					}
				}
				out, in := g.Rows(sample.Least)
				sources, target := []int{g.Edges[0].From}, len(g.IDs)/2
				list := g.IDs[sources[0]]
				if len(g.Edges)%3 == 0 {
					sources, list = append(sources, 0), list+","+g.IDs[0]
				}
				distance := serialDistances(out, sources)
				parent := serialParents(in, sources, distance)
				got := columns(t, name, g, job, "source", list, "parents", "true")
				wantNumbers(t, got[0], distance, 0)
				wantLabels(t, g, got[1], parent)

				path, lengths := []int{target}, []float64{distance[target]}
				for v := target; parent[v] >= 0 && parent[v] != v; v = parent[v] {
					path, lengths = slices.Insert(path, 0, parent[v]), slices.Insert(lengths, 0, distance[parent[v]])
				}
				got = split(run(t, name, job, "source", list, "target", g.IDs[target]).Output)
				wantLabels(t, g, got[0], path)
				wantNumbers(t, got[1], lengths, 0)
			})
		})
	}
}

func TestASourceMayHoldAComma(t *testing.T) {
	job := onText(t, "a,b\tc\na\tb\nb\td\n")
	got := run(t, "bfs", job, "source", "a,b", "separator", "tab")
	if want := "a\tinf\na,b\t0\nb\tinf\nc\t1\nd\tinf\n"; got.Output != want {
		t.Errorf("got %q, want %q", got.Output, want)
	}
}
