package algo

// The edges between each vertex's neighbours, by listing each triangle once.
//
// Vertices are ranked by degree, and each keeps a list of its higher neighbours, the highest first. No list is longer
// than about the square root of the edges, not even at the centre of a star. The middle corner u of a triangle marks
// its own list, and looks for marks in the list of each lower neighbour, up to u. On a skewed graph that is a
// quarter of the work of starting from the lowest corner, which must read the long lists of hubs to their ends.
//
// It takes at most O(m √m), and holds each edge once more, with the lists of the mirrors.

import (
	"cmp"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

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
	ranks := rankByDegree(g, degree)
	shared := triangleCounter{g: g, rank: ranks.of, higher: ranks.higherNeighbours(g, false)}
	if g.Directed() {
		shared.mutual = ranks.higherNeighbours(g, true)
	}
	counters := make([]triangleCounter, g.Cores())
	for core := range counters {
		counters[core] = shared
		counters[core].cells, counters[core].links = graph.Fill(g, uint64(0)), graph.Fill(g, int64(0))
	}

	links = graph.Fill(g, int64(0))
	for step := range p.Supersteps(&links) {
		p.Activity(int64(g.Owned()+triangleSteps-1)/triangleSteps, 0)
		g.Chunks(func(core int, from, to graph.Vertex) {
			for u := from + graph.Vertex(step); u < to; u += triangleSteps {
				counters[core].count(u)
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

// A ranking orders the known vertices by falling degree, in the same way on every task.
type ranking struct {
	of       []uint32
	vertices []graph.Vertex
}

func rankByDegree(g *graph.Graph, degree []uint32) ranking {
	r := ranking{graph.Fill(g, uint32(0)), graph.Fill(g, graph.Vertex(0))}
	for v := range g.Known() {
		r.vertices[v] = v
	}
	slices.SortFunc(r.vertices, func(u, v graph.Vertex) int {
		return cmp.Or(cmp.Compare(degree[v], degree[u]), cmp.Compare(g.Key(u), g.Key(v)))
	})
	for rank, v := range r.vertices {
		r.of[v] = uint32(rank)
	}
	return r
}

// higherNeighbours lists those of each known vertex, the highest first. It is collective.
func (r ranking) higherNeighbours(g *graph.Graph, onlyMutual bool) *graph.Rows {
	return graph.MirrorRows(g, g.Derive(func(row []graph.Vertex, v graph.Vertex) []graph.Vertex {
		own := r.of[v]
		eachNeighbour(g, v, func(u graph.Vertex, mutual bool) {
			if r.of[u] < own && (mutual || !onlyMutual) {
				row = append(row, graph.Vertex(r.of[u]))
			}
		})
		slices.Sort(row)
		for i, rank := range row {
			row[i] = r.vertices[rank]
		}
		return row
	}))
}

// A triangleCounter is one core's means to credit each corner of a triangle with the edges opposite it.
type triangleCounter struct {
	g      *graph.Graph
	rank   []uint32
	higher *graph.Rows
	mutual *graph.Rows // the part of higher with an edge each way; nil in an undirected graph
	cells  []uint64
	links  []int64
	lower  []lowerNeighbour
}

type lowerNeighbour struct {
	graph.Vertex
	edges uint32 // between it and u
	links int64  // found for it
}

// A cell has three fields, so that the inner loop is a load, two additions and a store.
// The first two mark the higher neighbours of u, and sum to counts of the marks met: no list is long enough to overflow them.
// The third counts the visits, which matter only where there is a mark. It holds those of mostLower neighbours.
const (
	fieldBits  = 21
	fieldMask  = 1<<fieldBits - 1
	markHigher = 1
	markMutual = 1 << fieldBits
	oneVisit   = 1 << (2 * fieldBits)
	mostLower  = 1 << 10
)

// count finds the triangles whose middle corner is u.
func (c *triangleCounter) count(u graph.Vertex) {
	if c.higher.Degree(u) == 0 {
		return
	}
	own := c.rank[u]
	eachNeighbour(c.g, u, func(v graph.Vertex, mutual bool) {
		if c.rank[v] > own {
			if c.lower = append(c.lower, lowerNeighbour{v, 1 + uint32(oneIf(mutual)), 0}); len(c.lower) == mostLower {
				c.visitLower(u)
			}
		}
	})
	if len(c.lower) > 0 {
		c.visitLower(u)
	}
}

// visitLower finds the triangles of u with the lower neighbours that wait, and forgets those.
func (c *triangleCounter) visitLower(u graph.Vertex) {
	row, cells := c.higher.Of(u), c.cells
	for _, w := range row {
		cells[w] = markHigher
	}
	if c.mutual != nil {
		for _, w := range c.mutual.Of(u) {
			cells[w] |= markMutual
		}
	}
	var opposite uint64
	for i, v := range c.lower {
		if later := i + 6; later < len(c.lower) {
			c.higher.Prefetch(c.lower[later].Vertex)
		}
		marks := visitCells(cells, c.higher.Of(v.Vertex), u, uint64(v.edges)*oneVisit)
		c.lower[i].links = int64(marks&fieldMask + marks>>fieldBits&fieldMask)
		if opposite += marks & fieldMask; c.mutual != nil {
			opposite += visitCells(cells, c.mutual.Of(v.Vertex), u, 0) & fieldMask
		}
	}
	for _, v := range c.lower { // in a loop of their own, the cache misses overlap
		c.links[v.Vertex] += v.links
	}
	c.links[u] += int64(opposite)
	for _, w := range row {
		c.links[w] += int64(cells[w] / oneVisit)
		cells[w] = 0
	}
	c.lower = c.lower[:0]
}

// visitCells adds visit to the cells of a row, up to a last vertex, and returns the sum of what they held.
func visitCells(cells []uint64, row []graph.Vertex, last graph.Vertex, visit uint64) (sum uint64) {
	for _, w := range row {
		if w == last {
			break
		}
		sum += cells[w]
		cells[w] += visit
	}
	return sum
}
