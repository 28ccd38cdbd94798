package algo

// Sets of vertices: a union-find within each task, and the hooking that unites those of all tasks, as wcc.go describes.

import (
	"slices"
	"sync/atomic"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// forest is a union-find that cores can share. A parent is never greater than its child.
type forest []uint32

// newForest returns a set for each known vertex.
func newForest(g *graph.Graph) forest {
	f := forest(graph.Fill(g, uint32(0)))
	for v := range f {
		f[v] = uint32(v)
	}
	return f
}

// flatten points every vertex to its root. Nothing may join meanwhile.
func (f forest) flatten() {
	for v := range f {
		f[v] = f[f[v]] // its parent is lesser, so already points to the root
	}
}

func (f forest) root(v uint32) uint32 {
	for {
		parent := atomic.LoadUint32(&f[v])
		grandparent := atomic.LoadUint32(&f[parent])
		if parent == grandparent {
			return parent
		}
		atomic.StoreUint32(&f[v], grandparent)
		v = grandparent
	}
}

func (f forest) join(v graph.Vertex, others []graph.Vertex) {
	a := f.root(uint32(v))
	for _, u := range others {
		for b := atomic.LoadUint32(&f[u]); a != b; {
			if a, b = f.root(a), f.root(b); atomic.CompareAndSwapUint32(&f[max(a, b)], max(a, b), min(a, b)) {
				a = min(a, b)
				break
			}
		}
	}
}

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

// hookSets is one round of hooking and jumping, on labels that start as the vertices' own keys. It reports
// whether there was nothing to do, because every set on every task has one label. It is collective.
func hookSets(g *graph.Graph, set []uint32, label []graph.Key) (settled bool) {
	graph.Mirror(g, label)
	sets := graph.Fill(g, struct{ least, hooked graph.Key }{graph.NoKey, graph.NoKey})
	for v, l := range label {
		sets[set[v]].least = min(sets[set[v]].least, l)
	}
	var hooks []graph.Message[graph.Key]
	settled = true
	for v := range g.Known() {
		switch root, s := label[v], &sets[set[v]]; {
		case root == s.least:
			continue
		case v < g.Owned() && root == g.Key(v):
			label[v] = s.least
		case root != s.hooked: // most of a set has one root, which needs only one message
			hooks, s.hooked = append(hooks, graph.Message[graph.Key]{To: root, Value: s.least}), root
		}
		settled = false
	}
	g.Peer().Activity(int64(g.Owned()), int64(len(hooks)))
	if !anyTask(g.Peer(), !settled) {
		return true
	}
	for root, to := range graph.Deliver(g, hooks) {
		label[root] = min(label[root], to)
	}
	jumpToRoots(g, label[:g.Owned()])
	return false
}

// jumpToRoots follows the pointers of a forest until each points to the root of its tree.
func jumpToRoots(g *graph.Graph, parent []graph.Key) {
	for moved := true; moved; {
		grandparent := graph.Lookup(g, parent, parent)
		moved = anyTask(g.Peer(), !slices.Equal(parent, grandparent))
		copy(parent, grandparent)
	}
}
