package algo

import (
	"strconv"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// Without directions, the edges between a vertex's neighbours (links.go) are its triangles.

// TrianglesOptions are the options of [Triangles], which has none yet.
type TrianglesOptions struct{}

// Triangles returns the number of triangles that each vertex is a corner of.
func Triangles(g *graph.Graph, o TrianglesOptions) ([]int64, error) {
	return trianglesKernel.call(g, o)
}

var trianglesKernel = kernel[TrianglesOptions, []int64]{
	view: always[TrianglesOptions](graph.Options{Undirected: true, DropLoops: true, ValueBytes: 64}),
	compute: func(g *graph.Graph, _ TrianglesOptions) ([]int64, error) {
		_, triangles := neighbourLinks(g)
		return triangles[:g.Owned()], nil
	},
	columns: func(_ TrianglesOptions, r []int64) []graph.Column {
		return []graph.Column{graph.Scores("triangles", r)}
	},
	summarize: func(g *graph.Graph, _ TrianglesOptions, r []int64, say func(name, value string)) {
		var corners int64
		for _, n := range r {
			corners += n
		}
		say("triangles", strconv.FormatInt(bsp.AllReduce(g.Peer(), corners, bsp.Sum)/3, 10))
	},
}

var trianglesProgram = Program{
	Name:    "triangles",
	Summary: "count the triangles through each vertex",
	Help: `A triangle is three vertices of which each pair is joined by an edge. Directions, repeats and self loops
are ignored. The summary has the number in the whole graph, which is a third of the column's sum.`,
	Example:  "bspctl submit triangles --input edges.txt --output triangles",
	revision: 2,
	kernel:   trianglesKernel,
}
