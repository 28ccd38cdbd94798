package algo

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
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

// serialNearest spreads the least source along the edges of shortest paths, and takes the others out of in.
func serialNearest(in []sample.Neighbours, sources []int, distance []float64) []int {
	nearest := slices.Repeat([]int{-1}, len(in))
	for _, v := range sources {
		nearest[v] = v
	}
	for changed := true; changed; {
		changed = false
		for v, row := range in {
			for u, weight := range row {
				tight := distance[u]+weight == distance[v] && !math.IsInf(distance[v], 1)
				if tight && nearest[u] >= 0 && (nearest[v] < 0 || nearest[u] < nearest[v]) {
					nearest[v], changed = nearest[u], true
				}
			}
		}
	}
	for v, row := range in {
		maps.DeleteFunc(row, func(u int, _ float64) bool { return nearest[u] != nearest[v] })
	}
	return nearest
}

func serialPath(parent []int, target int) []int {
	path := []int{target}
	for v := target; parent[v] >= 0 && parent[v] != v; v = parent[v] {
		path = append(path, parent[v])
	}
	slices.Reverse(path)
	return path
}

// lengthRows returns the rows that a search sees, in which without weights each edge has a length of 1.
func lengthRows(g sample.Graph, weighted bool) (out, in []sample.Neighbours) {
	g.Edges = slices.DeleteFunc(slices.Clone(g.Edges), func(e sample.Edge) bool { return e.From == e.To })
	for i := 0; i < len(g.Edges) && !weighted; i++ {
		g.Edges[i].Weight = 1
	}
	return g.Rows(sample.Least)
}

func valuesAt[T any](values []T, places []int) (picked []T) {
	for _, i := range places {
		picked = append(picked, values[i])
	}
	return picked
}

// someVertices draws up to n different vertices, and returns them also as the value of a flag.
func someVertices(r *rand.Rand, g sample.Graph, n int) ([]int, string) {
	some := r.Perm(len(g.IDs))[:min(n, len(g.IDs))]
	return some, strings.Join(valuesAt(g.IDs, some), ",")
}

// someDistance returns one of the finite distances, so that a bound falls exactly on a vertex.
func someDistance(r *rand.Rand, distance []float64) float64 {
	finite := slices.DeleteFunc(slices.Clone(distance), func(d float64) bool { return math.IsInf(d, 1) })
	return finite[r.IntN(len(finite))]
}

func TestRoutesAgreeWithSerial(t *testing.T) {
	for _, name := range []string{"bfs", "sssp"} {
		t.Run(name, func(t *testing.T) {
			sample.Each(t, 36, func(t *testing.T, g sample.Graph, job bsptest.Job) {
				r := rand.New(rand.NewPCG(uint64(len(g.Edges)), 3))
				out, in := lengthRows(g, name == "sssp")
				sources, list := someVertices(r, g, 1+r.IntN(6))
				distance, flags := serialDistances(out, sources), []string{"source", list}
				if within := someDistance(r, distance); r.IntN(3) == 0 {
					flags = append(flags, "within", fmt.Sprint(within))
					for v, d := range distance {
						if d > within {
							distance[v] = math.Inf(1)
						}
					}
				}
				var nearest []int
				if r.IntN(2) == 0 {
					flags, nearest = append(flags, "nearest", "true"), serialNearest(in, sources, distance)
					sources = slices.DeleteFunc(sources, func(v int) bool { return nearest[v] != v })
				}
				parent := serialParents(in, sources, distance)
				check := func(got [][]string, vertices []int) {
					t.Helper()
					if wantNumbers(t, got[0], valuesAt(distance, vertices), 0); nearest != nil {
						wantLabels(t, g, got[1], valuesAt(nearest, vertices))
					}
					if slices.Contains(flags, "parents") {
						wantLabels(t, g, got[len(got)-1], valuesAt(parent, vertices))
					}
				}
				flags = append(flags, "parents", "true")
				check(columns(t, name, g, job, flags...), ascending(len(g.IDs)))

				targets, list := someVertices(r, g, 1+r.IntN(2)*r.IntN(9))
				var paths []int
				for _, target := range targets {
					paths = append(paths, slices.DeleteFunc(serialPath(parent, target), func(v int) bool { return slices.Contains(paths, v) })...)
				}
				flags = flags[:len(flags)-2*r.IntN(2)]
				got := split(run(t, name, job, append(flags, "target", list)...).Output)
				wantLabels(t, g, got[0], paths)
				check(got[1:], paths)
			})
		})
	}
}

func TestASourceAtNoDistanceFromALesserOneIsNotTheNearest(t *testing.T) {
	got := run(t, "sssp", onText(t, "1 4 0\n4 5 0\n5 3 2\n2 3 2\n"), "source", "5,2,1", "nearest", "true", "parents", "true")
	if want := "1\t0\t1\t1\n2\t0\t2\t2\n3\t2\t1\t5\n4\t0\t1\t1\n5\t0\t1\t4\n"; got.Output != want {
		t.Errorf("got %q, want %q", got.Output, want)
	}
}

func TestASourceMayHoldAComma(t *testing.T) {
	job := onText(t, "a,b\tc\na\tb\nb\td\n")
	got := run(t, "bfs", job, "source", "a,b", "separator", "tab")
	if want := "a\tinf\na,b\t0\nb\tinf\nc\t1\nd\tinf\n"; got.Output != want {
		t.Errorf("got %q, want %q", got.Output, want)
	}
}

func TestArrivalsSortByDistanceAndThenByID(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, distance := range []func() float64{r.ExpFloat64, func() float64 { return []float64{0, 1, 2, 300, math.Inf(1)}[r.IntN(5)] }} {
		list := make([]arrival, 1000)
		for i := range list {
			list[i] = arrival{Distance: distance(), ID: graph.Key(r.Uint32())}
		}
		want := slices.SortedFunc(slices.Values(list), arrival.compare)
		if sortArrivals(list, nil); !slices.Equal(list, want) {
			t.Error("the radix sort and the comparison disagree")
		}
	}
}
