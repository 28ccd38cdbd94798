package algo

// Graphs whose shapes make simple methods take quadratic time, or a superstep for each vertex.

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
)

// numbered returns a directed graph in which vertex v has the id ids[v]. The ids count from 0.
func numbered(edges [][2]int, ids []int) sample.Graph {
	var g sample.Graph
	for id := range ids {
		g.IDs = append(g.IDs, strconv.Itoa(id))
	}
	for _, e := range edges {
		g.Edges = append(g.Edges, sample.Edge{From: ids[e[0]], To: ids[e[1]], Weight: 1})
	}
	return g
}

func ascending(n int) []int {
	ids := make([]int, n)
	for v := range ids {
		ids[v] = v
	}
	return ids
}

func descending(n int) []int {
	ids := ascending(n)
	slices.Reverse(ids)
	return ids
}

func shuffled(n int) []int { return rand.New(rand.NewPCG(1, 1)).Perm(n) }

func pathOf(n int) (edges [][2]int) {
	for v := 1; v < n; v++ {
		edges = append(edges, [2]int{v - 1, v})
	}
	return edges
}

// chainOf is a path in which every four vertices are closed into a ring.
func chainOf(n int) [][2]int {
	edges := pathOf(n)
	for v := 3; v < n; v += 4 {
		edges = append(edges, [2]int{v, v - 3})
	}
	return edges
}

// denseChainOf is a chain of blocks in which each of 16 vertices points to the next three, in a ring.
func denseChainOf(n int) (edges [][2]int) {
	for v := range n {
		for hop := 1; hop <= 3; hop++ {
			edges = append(edges, [2]int{v, v/16*16 + (v+hop)%16})
		}
		if v%16 == 0 && v > 0 {
			edges = append(edges, [2]int{v - 1, v})
		}
	}
	return edges
}

func starOf(n int) (edges [][2]int) {
	for v := 1; v < n; v++ {
		edges = append(edges, [2]int{0, v})
	}
	return edges
}

var hardShapes = []struct {
	name  string
	edges func(n int) [][2]int
	ids   func(n int) []int
}{
	{"chain-ascending", chainOf, ascending},
	{"chain-descending", chainOf, descending},
	{"chain-shuffled", chainOf, shuffled},
	{"dense-chain-shuffled", denseChainOf, shuffled},
	{"path-ascending", pathOf, ascending},
	{"path-shuffled", pathOf, shuffled},
	{"star", starOf, shuffled},
}

func TestHardShapesTakeFewSupersteps(t *testing.T) {
	if testing.Short() {
		t.Skip("it counts supersteps, which the race detector does not change")
	}
	const n = 1 << 11
	for _, shape := range hardShapes {
		g := numbered(shape.edges(n), shape.ids(n))
		job := g.Job(t)
		for _, job.Tasks = range []int{1, 4} {
			t.Run(fmt.Sprintf("%s/%d tasks", shape.name, job.Tasks), func(t *testing.T) {
				within := func(supersteps int, name string) []string {
					job := job
					job.MaxSupersteps = supersteps
					return split(run(t, name, job).Output)[1]
				}
				within(triangleSteps, "triangles")
				wantNumbers(t, within(40, "kcore"), serialCores(g), 0)
				wantLabels(t, g, within(64, "scc"), gonumComponents(g))
				checkCommunities(t, g, within(64, "louvain"), 1, false)
			})
		}
	}
}
