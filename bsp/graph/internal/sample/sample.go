// Package sample makes random graphs for tests, together with the plain form of each that serial
// reference algorithms work on.
package sample

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
)

// Edge joins two vertices, each given by its place in [Graph.IDs].
type Edge struct {
	From, To int
	Weight   float64
}

// Graph is a graph as a file would list it: with repeats, loops and isolated vertices.
type Graph struct {
	// IDs are in the order of results, so a vertex's place here is its key.
	IDs        []string
	Edges      []Edge
	Undirected bool
}

// Random returns a graph of n vertices and about m edges. The seed picks its shape, its kind of id, its
// kind of weight and whether it is directed.
func Random(seed uint64, n, m int) Graph {
	r := rand.New(rand.NewPCG(seed, 1))
	g := Graph{IDs: randomIDs(r, n), Undirected: r.IntN(2) == 0}
	weight := []func() float64{
		func() float64 { return float64(r.IntN(3)) }, // ties, and cycles of no length
		func() float64 { return float64(1 + r.IntN(100)) },
		r.Float64,
		func() float64 { return math.Exp(8 * r.NormFloat64()) },
	}[r.IntN(4)]
	place := r.Perm(n)
	ends := []func(i int) (int, int){
		func(int) (int, int) { return r.IntN(n), r.IntN(n) },
		func(int) (int, int) { return r.IntN(1 + r.IntN(1+r.IntN(n))), r.IntN(1 + r.IntN(n)) }, // hubs
		func(i int) (int, int) { return i % n, (i + 1 + i/n) % n },                             // long paths
		func(int) (int, int) { v := r.IntN(n); return v, min(n-1, v/8*8+r.IntN(8)) },           // small clusters
	}[r.IntN(4)]
	for i := range m {
		from, to := ends(i)
		g.Edges = append(g.Edges, Edge{place[from], place[to], weight()})
		switch r.IntN(20) {
		case 0:
			g.Edges = append(g.Edges, Edge{place[from], place[to], weight()})
		case 1, 2:
			g.Edges = append(g.Edges, Edge{place[to], place[from], weight()})
		case 3:
			g.Edges = append(g.Edges, Edge{place[to], place[to], weight()})
		}
	}
	r.Shuffle(len(g.Edges), func(i, j int) { g.Edges[i], g.Edges[j] = g.Edges[j], g.Edges[i] })
	return g
}

func randomIDs(r *rand.Rand, n int) []string {
	kind, numbers := r.IntN(6), map[int64]bool{}
	for len(numbers) < n {
		switch {
		case kind == 0 || kind > 2 && r.IntN(8) > 0:
			numbers[r.Int64N(int64(2*n))] = true
		case kind == 1:
			numbers[int64(r.Uint32())] = true
		default:
			numbers[int64(r.Uint64())] = true
		}
	}
	var ids []string
	for _, number := range slices.Sorted(maps.Keys(numbers)) {
		ids = append(ids, strconv.FormatInt(number, 10))
	}
	switch kind {
	case 4: // a single id makes all of them text
		ids[r.IntN(n)] = "007"
	case 5:
		for i := range ids {
			ids[i] = "é" + ids[i]
		}
	default:
		return ids
	}
	slices.Sort(ids)
	return ids
}

// Job writes the graph to files, and returns a job that reads them and writes TSV.
func (g Graph) Job(t testing.TB) bsptest.Job {
	t.Helper()
	var edges strings.Builder
	for _, e := range g.Edges {
		fmt.Fprintln(&edges, g.IDs[e.From], g.IDs[e.To], e.Weight)
	}
	return bsptest.Job{
		Inputs:   []string{File(t, edges.String())},
		Vertices: File(t, strings.Join(g.IDs, "\n")),
		Settings: map[string]string{"undirected": strconv.FormatBool(g.Undirected), "header": "false"},
		Format:   "tsv",
	}
}

// File writes a temporary file and returns its path.
func File(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "graph.txt")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Neighbours maps each neighbour of a vertex to the weight of the edge.
type Neighbours map[int]float64

// Rows returns the out- and in-neighbours of each vertex, merging the weights of repeats with [Least] or [Sum].
func (g Graph) Rows(merge func(a, b float64) float64) (out, in []Neighbours) {
	out, in = make([]Neighbours, len(g.IDs)), make([]Neighbours, len(g.IDs))
	for v := range out {
		out[v], in[v] = Neighbours{}, Neighbours{}
	}
	add := func(from, to int, weight float64) {
		if old, ok := out[from][to]; ok {
			weight = merge(old, weight)
		}
		out[from][to], in[to][from] = weight, weight
	}
	// Ascending weights make sums round as the engine's do.
	for _, e := range slices.SortedFunc(slices.Values(g.Edges), func(a, b Edge) int { return cmp.Compare(a.Weight, b.Weight) }) {
		if add(e.From, e.To, e.Weight); g.Undirected && e.From != e.To {
			add(e.To, e.From, e.Weight)
		}
	}
	return out, in
}

// Least keeps the least weight of a repeated edge.
func Least(a, b float64) float64 { return min(a, b) }

// Sum adds the weights of a repeated edge.
func Sum(a, b float64) float64 { return a + b }

// Each runs check as a subtest on graphs from one vertex up, with various task and core counts. The last
// two are large enough for the cores to share. With -short, as under the race detector, it runs only
// one of those and one on two workers.
func Each(t *testing.T, graphs int, check func(t *testing.T, g Graph, job bsptest.Job)) {
	t.Helper()
	for seed := range uint64(graphs) {
		if testing.Short() && seed != 6 && int(seed) != graphs-2 {
			continue
		}
		r := rand.New(rand.NewPCG(seed, 2))
		n := 1 + r.IntN(1+int(seed*seed)/4)
		m := 1 + r.IntN(n*(1+r.IntN(6)))
		tasks := []int{1, 2, 3, 7}[seed%4]
		if int(seed) >= graphs-2 {
			n, m, tasks = 3000, 20000, graphs-int(seed)
		}
		t.Run(fmt.Sprintf("seed %d", seed), func(t *testing.T) {
			g := Random(seed, n, m)
			job := g.Job(t)
			job.Tasks, job.Cores = tasks, 2+r.IntN(2)
			if seed%12 == 6 {
				job.Workers = 2
			}
			if seed%5 == 1 || int(seed) == graphs-2 {
				job.MemoryBudget = 1
			}
			check(t, g, job)
		})
	}
}
