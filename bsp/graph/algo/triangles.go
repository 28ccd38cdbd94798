package algo

// Triangles by listing each once, from its corner of least degree. The counting is that of local
// clustering (lcc.go): without directions, the edges between a vertex's neighbours are its triangles.

import (
	"flag"
	"strconv"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

var trianglesProgram = Builtin{
	Name:    "triangles",
	Summary: "count the triangles through each vertex",
	Help: `A triangle is three vertices of which each pair is joined by an edge. Directions, repeats and self loops
are ignored. The summary has the number in the whole graph, which is a third of the column's sum.`,
	Example: "bspctl submit triangles --input edges.txt --output triangles",
	New: func(*flag.FlagSet) func(*bsp.Peer) error {
		return func(p *bsp.Peer) error {
			g, err := graph.Load(p, graph.Options{Undirected: true, DropLoops: true})
			if err != nil {
				return err
			}
			_, triangles := neighbourLinks(g)
			var corners int64
			for _, n := range triangles[:g.Owned()] {
				corners += n
			}
			p.Summarize("triangles", strconv.FormatInt(bsp.AllReduce(p, corners, bsp.Sum)/3, 10))
			return g.Write(graph.Scores("triangles", triangles))
		}
	},
}
