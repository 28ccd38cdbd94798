package algo

// What the programs that work on a part or a contraction of their graph share.

import (
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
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

// An edgeList is a task's part of a graph that a program has made. Checkpoints hold no topology, so the
// program keeps this in its state, and builds the graph in the turn that uses it.
type edgeList struct {
	From, To []graph.Key
	Weights  []float64
}

func (l *edgeList) add(from, to graph.Key) { l.From, l.To = append(l.From, from), append(l.To, to) }

// listEdges calls list for each of n pieces of work, on all cores, and joins what they add in order.
func listEdges(g *graph.Graph, n int, list func(core, i int, edges *edgeList)) edgeList {
	from, to, weights := make([][]graph.Key, n), make([][]graph.Key, n), make([][]float64, n)
	g.Parallel(n, func(core, i int) {
		var l edgeList
		list(core, i, &l)
		from[i], to[i], weights[i] = l.From, l.To, l.Weights
	})
	return edgeList{slices.Concat(from...), slices.Concat(to...), slices.Concat(weights...)}
}

// build makes a graph whose ids are the ends of all tasks' edges. It is collective.
func (l *edgeList) build(p *bsp.Peer, options graph.Options) (*graph.Graph, error) {
	const batchSize = 1 << 14
	return graph.Build(p, options, func(add func(*graphio.Batch) error) error {
		var b graphio.Batch
		for first := 0; first < len(l.From); first += batchSize {
			end := min(first+batchSize, len(l.From))
			b.Src, b.Dst = b.Src[:0], b.Dst[:0]
			for i := first; i < end; i++ {
				b.Src, b.Dst = append(b.Src, int64(l.From[i])), append(b.Dst, int64(l.To[i]))
			}
			if len(l.Weights) > 0 {
				b.Weights = l.Weights[first:end]
			}
			if err := add(&b); err != nil {
				return err
			}
		}
		return nil
	})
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
