package algo

import (
	"math"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// localCycles returns a forest of the strong components that the owned vertices form among themselves. It
// is Tarjan's search, with a stack of its own since a path can be as long as the graph. It skips those without a name.
func localCycles(g *graph.Graph, name []graph.Key) forest {
	const unseen, closed = 0, math.MaxUint32
	type visit struct {
		v            graph.Vertex
		place, edges uint32 // its place in open, from 1, and the number of its edges that are done
	}
	var path []visit
	var open []graph.Vertex
	f, low := newForest(g), graph.Fill(g, uint32(closed)) // the lowest place in open that a vertex reaches
	for v, key := range name[:g.Owned()] {
		if key != graph.NoKey {
			low[v] = unseen
		}
	}
	enter := func(v graph.Vertex) {
		open = append(open, v)
		low[v] = uint32(len(open))
		path = append(path, visit{v: v, place: low[v]})
	}
	for root := range g.Owned() {
		if low[root] == unseen {
			enter(root)
		}
		for len(path) > 0 {
			top := &path[len(path)-1]
			row, least := g.Out.Of(top.v)[top.edges:], low[top.v]
			for ; len(row) > 0 && low[row[0]] != unseen; row = row[1:] {
				least = min(least, low[row[0]])
			}
			if low[top.v] = least; len(row) > 0 {
				top.edges = uint32(g.Out.Degree(top.v) - len(row)) // this edge is looked at again on the way back
				enter(row[0])
				continue
			}
			if path = path[:len(path)-1]; least == top.place {
				f.join(top.v, open[least:])
				for _, v := range open[least-1:] {
					low[v] = closed
				}
				open = open[:least-1]
			}
		}
	}
	return f
}
