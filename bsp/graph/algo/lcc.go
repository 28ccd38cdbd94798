package algo

import (
	"fmt"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// Local clustering, from the edges between each vertex's neighbours (links.go).

// LCCOptions are the options of [LCC], which has none yet.
type LCCOptions struct{}

// LCC returns the local clustering coefficient of each vertex.
func LCC(g *graph.Graph, o LCCOptions) ([]float64, error) { return lccKernel.call(g, o) }

func localClustering(g *graph.Graph, _ LCCOptions) ([]float64, error) {
	degree, links := neighbourLinks(g)
	clustering := make([]float64, g.Owned())
	g.Each(func(v graph.Vertex) {
		possible := float64(degree[v]) * (float64(degree[v]) - 1)
		if !g.Directed() {
			possible /= 2
		}
		if possible > 0 {
			clustering[v] = float64(links[v]) / possible
		}
	})
	return clustering, nil
}

var lccKernel = kernel[LCCOptions, []float64]{
	view:    always[LCCOptions](graph.Options{DropLoops: true, ValueBytes: 64}),
	compute: localClustering,
	columns: func(_ LCCOptions, r []float64) []graph.Column { return []graph.Column{graph.Measures("clustering", r)} },
	summarize: func(g *graph.Graph, _ LCCOptions, r []float64, say func(name, value string)) {
		total := g.Sum(func(v graph.Vertex) float64 { return r[v] })
		say("mean clustering", fmt.Sprintf("%.6g", total/float64(max(1, g.Vertices()))))
	},
}

var lccProgram = Program{
	Name:    "lcc",
	Summary: "measure how closely each vertex's neighbours are linked",
	Help: `The local clustering coefficient of a vertex is the number of edges between its neighbours, divided by the
number there could be. It is 0 with fewer than two neighbours. In a directed graph, neighbours are found in
both directions, and each pair of them could have two edges. Self loops are ignored.`,
	Example:  "bspctl submit lcc --input edges.txt --undirected --output clustering",
	revision: 2,
	kernel:   lccKernel,
}
