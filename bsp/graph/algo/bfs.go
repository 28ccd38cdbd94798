package algo

import (
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// Breadth-first search, one level in each superstep. The channel pushes from a small frontier, and lets
// the unreached vertices look for a large one, which is Beamer's direction-optimising search.

// BFS returns the least number of edges from a source to each vertex.
func BFS(g *graph.Graph, o RouteOptions) (Routes[uint32], error) { return bfsKernel.call(g, o) }

// breadthFirst returns the number of edges from the nearest source to each vertex.
func breadthFirst(g *graph.Graph, sources []graph.Vertex, goal *goal[uint32]) []uint32 {
	p, unreached := g.Peer(), graph.Infinity[uint32]()
	edges := graph.NewChannel[uint32](g, graph.Forward, graph.Any)
	depth, frontier := graph.Fill(g, unreached), sources
	for _, v := range sources {
		depth[v] = 0
	}
	for level := range p.Supersteps(&depth, &frontier) {
		if float64(level+1) > goal.within || goal.met(g, depth, unreached) {
			break
		}
		frontier = edges.Send(frontier, depth, depth)
		for _, v := range frontier {
			depth[v] = uint32(level + 1)
		}
		if len(frontier) == 0 {
			p.VoteToHalt()
		}
	}
	return depth
}

var bfsKernel = routeKernel(graph.Options{}, "depth", breadthFirst)

var bfsProgram = Program{
	Name:    "bfs",
	Summary: "count the edges from a source to every vertex",
	Help: `The depth of a vertex is the least number of edges that lead to it from a source, or inf if none do.
Weights are ignored.

` + routeHelp,
	Example:       "bspctl submit bfs --input edges.txt --source 1 --output depths",
	barrierWindow: traversalWindow,
	revision:      3,
	kernel:        bfsKernel,
}
