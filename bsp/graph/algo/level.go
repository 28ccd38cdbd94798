package algo

import (
	"iter"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// A level is a graph whose vertices move between communities: the input, or a contraction of the level below.
type level struct {
	*graph.Graph
	// collapsed has the edges, if the graph has only the vertices.
	collapsed *collapsedRows
	ascent
	resolution float64
	degree     []float64 // of each known vertex, by weight
	volume     float64   // the sum of all degrees
	// small is set in the job of one task that works on a small level and those above it.
	small bool
	ties  []*ties // by core
}

// An ascent says how far a pass has come.
type ascent struct {
	Height int
	// Climbed is about the modularity that the levels above the input have added.
	Climbed float64
	// Gauge is the size of the last level that is built whatever the number of tasks. It stands in for that of those
	// above it, since a task that collapses them never learns how many distinct edges they have.
	Gauge struct{ Vertices, Edges int64 }
}

// newLevel is collective.
func newLevel(g *graph.Graph, resolution float64) *level {
	l := &level{Graph: g, resolution: resolution, degree: graph.Fill(g, 0.0)}
	l.Gauge.Vertices, l.Gauge.Edges = int64(g.Vertices()), g.Edges()
	for range g.Cores() {
		l.ties = append(l.ties, new(ties))
	}
	l.volume = g.Sum(func(v graph.Vertex) float64 {
		l.degree[v] = g.Out.Strength(v)
		if i, ok := slices.BinarySearch(g.Out.Of(v), v); ok {
			l.degree[v] += weightAt(g.Out.Weights(v), i)
		}
		return l.degree[v]
	})
	graph.Mirror(g, l.degree)
	return l
}

// size is the number of vertices and edges.
func (l *level) size() int64 { return int64(l.Vertices()) + l.Gauge.Edges }

// work is the size, with each edge counted at both its ends.
func (l *level) work() float64 { return float64(l.size() + l.Gauge.Edges) }

// row returns the neighbours of an owned vertex and the weights of its edges, which are nil if all are 1.
// A neighbour may be repeated.
func (l *level) row(v graph.Vertex) ([]graph.Vertex, []float64) {
	if l.collapsed != nil {
		return l.collapsed.row(v)
	}
	return l.Out.Of(v), l.Out.Weights(v)
}

// loopInRow returns the weight that v has in its own row.
func (l *level) loopInRow(v graph.Vertex) float64 {
	if l.collapsed != nil {
		return 0
	}
	return l.degree[v] - l.Out.Strength(v)
}

// loop returns the weight of v's self loop, which its degree counts twice.
func (l *level) loop(v graph.Vertex) float64 {
	if l.collapsed != nil {
		return l.collapsed.loop[v]
	}
	return l.loopInRow(v)
}

// pieces is [graph.Graph.Chunks], whose ranges would be too large on a level that keeps its edges apart.
func (l *level) pieces(work func(from, to graph.Vertex)) {
	owned := int(l.Owned())
	size := 1 + min(owned/(32*len(l.ties)), 1<<8)
	l.Parallel((owned+size-1)/size, func(_, i int) {
		work(graph.Vertex(i*size), graph.Vertex(min(owned, (i+1)*size)))
	})
}

func (l *level) each(visit func(graph.Vertex)) {
	l.pieces(func(from, to graph.Vertex) {
		for v := from; v < to; v++ {
			visit(v)
		}
	})
}

// Release gives back the memory of the edges of a level above the input.
func (l *level) Release() {
	if l.Graph.Release(); l.collapsed != nil {
		graph.Release(l.Graph, l.collapsed.targets)
		graph.Release(l.Graph, l.collapsed.weights)
	}
}

// fetching yields some vertices, and loads each one's row a few turns ahead. It finds many rows at a time, so that
// those waits for memory overlap too. That takes a third off a sweep.
func (l *level) fetching(all []graph.Vertex) iter.Seq[graph.Vertex] {
	const atOnce, ahead = 32, 6
	return func(yield func(graph.Vertex) bool) {
		var found [atOnce]struct {
			row     []graph.Vertex
			weights []float64
		}
		for i := range len(all) + ahead {
			if i < len(all) {
				if i%atOnce == 0 {
					for j, v := range all[i:min(len(all), i+atOnce)] {
						found[j].row, found[j].weights = l.row(v)
					}
				}
				prefetchRow(found[i%atOnce].row, found[i%atOnce].weights, &l.degree[all[i]])
			}
			if i >= ahead && !yield(all[i-ahead]) {
				return
			}
		}
	}
}

// modularity is that of a community for each vertex. It is collective.
func (l *level) modularity() float64 {
	return l.Sum(func(v graph.Vertex) float64 {
		share := l.degree[v] / l.volume
		return 2*l.loop(v)/l.volume - float64(l.resolution*share*share)
	})
}
