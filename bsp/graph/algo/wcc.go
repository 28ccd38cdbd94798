package algo

import (
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// Weak components by union-find within each task, and hooking between tasks.
//
// A task first joins the vertices it knows into sets, along its own edges. Like Sutton's Afforest, it joins
// each vertex to two neighbours, which mostly reveals a giant set, and then skips the edges inside that. The
// tasks tell each other their giant sets, so that the edges between those can be skipped too.
//
// The labels form a forest over all tasks, in which a vertex points to a lesser one of its component. In a
// superstep each root that shares a set with a lesser label is hooked to it, and then pointers jump until
// all point to roots. That at least halves the trees every two supersteps, however long the paths are.

// WCC labels each vertex with the least key that edges join it to, in either direction.
func WCC(g *graph.Graph, o ComponentOptions) (Groups, error) { return wccKernel.call(g, o) }

// weakComponents labels each owned vertex with the least key of its component.
func weakComponents(g *graph.Graph) ([]graph.Key, error) {
	set, label := localSets(g), graph.Fill(g, graph.NoKey)
	g.Each(func(v graph.Vertex) { label[v] = g.Key(v) })
	for range g.Peer().Supersteps(&label) {
		if hookSets(g, set, label) {
			break
		}
	}
	return label, g.Peer().Err()
}

// localSets names, for each known vertex, the least one that this task knows it to be connected to. Each edge
// has its ends in one set on some task. It is collective.
func localSets(g *graph.Graph) []uint32 {
	const sampled = 2
	f, owned := newForest(g), g.Owned()
	g.Each(func(v graph.Vertex) {
		row := g.Out.Of(v)
		f.join(v, row[:min(len(row), sampled)])
	})
	// Vertex 0 has the highest degree, so if there is a giant set it is very likely in it.
	inGiant := graph.Fill(g, false)
	g.Each(func(v graph.Vertex) { inGiant[v] = f.root(uint32(v)) == 0 })
	graph.Mirror(g, inGiant)
	giants := f.joinGiants(g, inGiant)

	directions := []*graph.Rows{g.Out}
	if g.Directed() {
		directions = append(directions, g.In)
	}
	for _, rows := range directions {
		g.Each(func(v graph.Vertex) {
			if !inGiant[v] || v == 0 {
				f.join(v, rows.Of(v))
			}
		})
	}
	// An edge from one task's giant to another's is left by both its ends, and matters only while they are apart.
	if slices.ContainsFunc(giants, func(v graph.Vertex) bool { return f.root(uint32(v)) != 0 }) {
		for _, rows := range directions {
			g.Each(func(v graph.Vertex) {
				if inGiant[v] {
					mirrors, _ := slices.BinarySearch(rows.Of(v), owned)
					f.join(v, rows.Of(v)[mirrors:])
				}
			})
		}
	}
	f.flatten()
	return f
}

// joinGiants joins the mirrors that are in the giant set of one task, and returns one of each such set.
func (f forest) joinGiants(g *graph.Graph, inGiant []bool) (giants []graph.Vertex) {
	owner := -1
	for v := g.Owned(); v < g.Known(); v++ {
		if !inGiant[v] {
			continue
		}
		if task := g.Owner(g.Key(v)); task != owner {
			owner, giants = task, append(giants, v)
		}
		f.join(v, giants[len(giants)-1:])
	}
	return giants
}

var wccKernel = componentKernel(graph.Options{}, weakComponents)

var wccProgram = Program{
	Name:     "wcc",
	Summary:  "find the connected components, ignoring direction",
	Help:     "Each vertex is labelled with the least id among the vertices that edges join it to, in either direction.",
	Example:  "bspctl submit wcc --input edges.txt --output components",
	revision: 1,
	kernel:   wccKernel,
}
