package algo

import (
	"fmt"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// Local clustering by listing each triangle once.
//
// Every edge is turned towards its end of higher degree, which leaves no vertex with more than about the
// square root of the edges, not even the centre of a star. The lowest corner v of a triangle marks its
// higher neighbours, and looks for marks among the higher neighbours of each. Mirrors get those lists once.

// LCCOptions are the options of [LCC], which has none yet.
type LCCOptions struct{}

// LCC returns the local clustering coefficient of each vertex.
func LCC(g *graph.Graph, o LCCOptions) ([]float64, error) { return lccKernel.call(g, o) }

// triangleSteps is the number of supersteps that counting is spread over, for progress and checkpoints.
const triangleSteps = 8

// neighbourLinks returns, for each owned vertex of a graph without self loops, the number of its
// neighbours and of the edges between them. In an undirected graph those edges are its triangles.
func neighbourLinks(g *graph.Graph) (degree []uint32, links []int64) {
	p := g.Peer()
	degree = graph.Fill(g, uint32(0))
	g.Each(func(v graph.Vertex) {
		if degree[v] = uint32(g.Out.Degree(v)); g.Directed() {
			degree[v] = 0
			eachNeighbour(g, v, func(graph.Vertex, bool) { degree[v]++ })
		}
	})
	graph.Mirror(g, degree)
	higher := func(onlyMutual bool) *graph.Rows {
		return graph.MirrorRows(g, g.Derive(func(row []graph.Vertex, v graph.Vertex) []graph.Vertex {
			eachNeighbour(g, v, func(u graph.Vertex, mutual bool) {
				if (degree[u] > degree[v] || degree[u] == degree[v] && g.Key(u) > g.Key(v)) && (mutual || !onlyMutual) {
					row = append(row, u)
				}
			})
			return row
		}))
	}
	counters := make([]triangleCounter, g.Cores())
	shared := triangleCounter{higher: higher(false)}
	if g.Directed() {
		shared.mutual = higher(true)
	}
	for core := range counters {
		counters[core] = shared
		counters[core].cells, counters[core].links = graph.Fill(g, uint64(0)), graph.Fill(g, int64(0))
	}

	links = graph.Fill(g, int64(0))
	for step := range p.Supersteps(&links) {
		p.Activity(int64(g.Owned()+triangleSteps-1)/triangleSteps, 0)
		g.Chunks(func(core int, from, to graph.Vertex) {
			for v := from + graph.Vertex(step); v < to; v += triangleSteps {
				counters[core].count(v)
			}
		})
		for _, c := range counters {
			for v, n := range c.links {
				links[v] += n
			}
			clear(c.links)
		}
		if step == triangleSteps-1 {
			p.VoteToHalt()
		}
	}
	graph.Fold(g, links, bsp.Sum)
	return degree, links
}

// eachNeighbour visits each neighbour of v once, and says whether directed edges go both ways.
func eachNeighbour(g *graph.Graph, v graph.Vertex, visit func(u graph.Vertex, mutual bool)) {
	var in []graph.Vertex
	if g.Directed() {
		in = g.In.Of(v)
	}
	for _, u := range g.Out.Of(v) {
		for ; len(in) > 0 && in[0] < u; in = in[1:] {
			visit(in[0], false)
		}
		mutual := len(in) > 0 && in[0] == u
		if visit(u, mutual); mutual {
			in = in[1:]
		}
	}
	for _, u := range in {
		visit(u, false)
	}
}

// A triangleCounter is one core's means to credit each corner of a triangle with the edges opposite it.
type triangleCounter struct {
	higher *graph.Rows
	mutual *graph.Rows // the part of higher with an edge each way; nil in an undirected graph
	cells  []uint64
	links  []int64
}

// A cell has three fields, so that the inner loop is a load, two additions and a store, with no branch.
// The first two mark the higher neighbours of v, and sum to counts of the marks met. The third counts the
// visits, which matter only where there is a mark. No list is long enough to overflow a field.
const (
	fieldBits  = 21
	fieldMask  = 1<<fieldBits - 1
	markHigher = 1
	markMutual = 1 << fieldBits
	oneVisit   = 1 << (2 * fieldBits)
)

// count finds the triangles whose lowest corner is v.
func (c *triangleCounter) count(v graph.Vertex) {
	row, cells := c.higher.Of(v), c.cells
	if len(row) < 2 {
		return
	}
	for _, u := range row {
		cells[u] = markHigher
	}
	if c.mutual != nil {
		for _, u := range c.mutual.Of(v) {
			cells[u] |= markMutual
		}
	}
	for _, u := range row {
		edgesToU := 1 + cells[u]>>fieldBits&fieldMask
		marks := visitCells(cells, c.higher.Of(u), edgesToU*oneVisit)
		c.links[v] += int64(marks & fieldMask)
		c.links[u] += int64(marks&fieldMask + marks>>fieldBits&fieldMask)
		if c.mutual != nil {
			c.links[v] += int64(visitCells(cells, c.mutual.Of(u), 0) & fieldMask)
		}
	}
	for _, w := range row {
		c.links[w] += int64(cells[w] / oneVisit)
		cells[w] = 0
	}
}

// visitCells adds visit to some cells, and returns the sum of what they held.
func visitCells(cells []uint64, row []graph.Vertex, visit uint64) (sum uint64) {
	for _, w := range row {
		sum += cells[w]
		cells[w] += visit
	}
	return sum
}

func localClustering(g *graph.Graph, _ LCCOptions) ([]float64, error) {
	degree, links := neighbourLinks(g)
	clustering := make([]float64, g.Owned())
	g.Each(func(v graph.Vertex) {
		if possible := float64(degree[v]) * (float64(degree[v]) - 1); possible > 0 && g.Directed() {
			clustering[v] = float64(links[v]) / possible
		} else if possible > 0 {
			clustering[v] = float64(2*links[v]) / possible
		}
	})
	return clustering, nil
}

var lccKernel = kernel[LCCOptions, []float64]{
	view:    always[LCCOptions](graph.Options{DropLoops: true, ValueBytes: 56}),
	compute: localClustering,
	columns: func(_ LCCOptions, r []float64) []graph.Column { return []graph.Column{graph.Scores("clustering", r)} },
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
	revision: 1,
	kernel:   lccKernel,
}
