package algo

// What the programs that work on a part or a contraction of their graph share.

import (
	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// connectedParts labels each owned vertex of an undirected graph with the least key that it reaches
// through vertices of its own kind. A vertex of the kind NoKey stays alone. It is collective.
func connectedParts(g *graph.Graph, kind []graph.Key) []graph.Key {
	graph.Mirror(g, kind)
	f := newForest(g)
	g.Each(func(v graph.Vertex) {
		if kind[v] == graph.NoKey {
			return
		}
		row := g.Out.Of(v)
		for i, u := range row {
			if (u < v || u >= g.Owned()) && kind[u] == kind[v] {
				f.join(v, row[i:i+1])
			}
		}
	})
	return leastKeys(g, f)
}

// leastKeys unites the sets of all tasks' forests, and labels each owned vertex with the least key in its
// set. It is collective.
func leastKeys(g *graph.Graph, f forest) []graph.Key {
	f.flatten()
	label := ownKeys(g)
	for settled := false; !settled; {
		settled = hookSets(g, f, label)
	}
	return label
}

// ownKeys returns the key of each known vertex.
func ownKeys(g *graph.Graph) []graph.Key {
	keys := graph.Fill(g, graph.NoKey)
	for v := range g.Known() {
		keys[v] = g.Key(v)
	}
	return keys
}

func allOwned(g *graph.Graph) []graph.Vertex {
	return g.Select(func(graph.Vertex) bool { return true })
}

// weightAt returns the weight of an edge of a row, or 1 if the row has none.
func weightAt(weights []float64, i int) float64 {
	if weights == nil {
		return 1
	}
	return weights[i]
}

// inKeyOrder returns the owned vertices in the order of their keys, which is the same at any task count.
func inKeyOrder(g *graph.Graph) []graph.Vertex {
	first, order := firstKey(g), make([]graph.Vertex, g.Owned())
	for i := range order {
		order[i], _ = g.Vertex(first + graph.Key(i))
	}
	return order
}

// scramble returns a number that looks random, and is the same on every task. Keys that differ give
// different numbers for one salt. It is the last step of Steele, Lea and Flood's SplitMix64.
func scramble(k graph.Key, salt uint64) uint64 {
	x := uint64(k) + (salt+1)*0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// placeAmongTasks returns the sum of n over the tasks of lower rank, and over all. It is collective.
func placeAmongTasks(p *bsp.Peer, n int) (before, total int) {
	for task, count := range bsp.AllGather(p, n) {
		if task == p.Rank() {
			before = total
		}
		total += count
	}
	return before, total
}
