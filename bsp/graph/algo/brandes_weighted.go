package algo

// Brandes's search in a graph with weights. The distances come first, and tell which edges lie on shortest paths.
// Those have no levels, so a vertex passes its number of paths on once it has heard from all of its own, as in Kahn's
// topological sort. A task goes as far as it can in each round, and the way back is the same rounds in reverse.
// Edges of weight 0 need no special case, and a cycle of them shows as vertices that never hear from all.

import (
	"math"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// tieTolerance is the share of their length by which two paths may differ and still be tied. Without it,
// 0.1 + 0.2 would be longer than 0.3, and the result would change with the unit of the weights.
const tieTolerance = 1e-13

// onShortestPath reports whether an edge is on one, given the distance to its start, the distance over it, and the
// distance to its end. A near tie must lead outward, so that it closes no cycle.
func onShortestPath(from, over, to float64) bool {
	return over <= to*(1+tieTolerance) && (from < to || over == to)
}

// A weightedSearch is one task's part of the search from one source.
type weightedSearch struct {
	*dijkstra
	weight []float64
	source graph.Key
	nodes  []pathNode
	links  []pathLink        // the edges on shortest paths
	passed [][2]graph.Vertex // those within the task, in the order in which they were taken
	order  []graph.Vertex    // in which the vertices have heard from all
	heard  []heardPaths      // from other tasks
	rounds []pathRound

	forward outbox[crossing]
	back    outbox[float64]
}

type pathNode struct {
	paths    huge    // from the source
	share    float64 // of the paths from the source to all other vertices
	links    int     // where its own start
	fanOut   uint32
	awaiting uint32
}

type pathLink struct {
	to graph.Vertex
	at uint32 // in its row
}

// A crossing is an edge to another task, which alone can tell whether it is on a shortest path.
type crossing struct {
	Start      graph.Key
	From, Over float64
	Paths      huge
}

type heardPaths struct {
	from  graph.Key
	v     graph.Vertex
	paths huge
}

// A pathRound says how long those lists were when a round had been sent.
type pathRound struct{ order, passed, heard int }

func newWeightedSearch(g *graph.Graph, weight []float64) *weightedSearch {
	s := &weightedSearch{dijkstra: newDijkstra(g, unbounded()), weight: weight, nodes: make([]pathNode, g.Owned())}
	for v := range g.Owned() {
		if weight[v] == 0 { // folded, so no offer is to be taken
			s.distance[v] = math.Inf(-1)
		}
	}
	return s
}

func (s *weightedSearch) begin(source graph.Key) {
	s.dijkstra.begin(source)
	s.source, s.links, s.passed, s.order, s.heard = source, s.links[:0], s.passed[:0], s.order[:0], s.heard[:0]
	s.rounds = append(s.rounds[:0], pathRound{})
}

func runWeightedSearches(c *crew[*weightedSearch], usual float64) {
	type search = *weightedSearch
	findDistances(c, usual, func(s search) *dijkstra { return s.dijkstra })
	cross := func(arrive func(search, graph.Vertex, crossing)) {
		relay(c, func(s search) *outbox[crossing] { return &s.forward }, func(s search, v graph.Vertex, x crossing) {
			if onShortestPath(x.From, x.Over, s.distance[v]) {
				arrive(s, v, x)
			}
		})
	}
	c.quiet = false
	c.step(search.link)
	cross(func(s search, v graph.Vertex, _ crossing) { s.nodes[v].awaiting++ })
	for _, s := range c.searches {
		if v, ok := s.g.Vertex(s.source); ok && s.nodes[v].awaiting == 0 {
			s.nodes[v].paths, s.order = huge{Digits: 1}, append(s.order, v)
		}
	}
	rounds := 0
	for ; agree(c, c.step(search.advance), bsp.Sum) > 0; rounds++ {
		cross(func(s search, v graph.Vertex, x crossing) {
			s.heard = append(s.heard, heardPaths{x.Start, v, x.Paths})
			s.hear(v, x.Paths)
		})
	}
	for round := rounds; round > 0; round-- {
		relay(c, func(s search) *outbox[float64] { return s.answers(round) }, func(s search, v graph.Vertex, share float64) { s.nodes[v].share += share })
		c.step(func(s search) int { return s.retreat(round) })
	}
}

// link lists the edges on shortest paths, with those to mirrors that may be, and counts them at their ends.
func (s *weightedSearch) link() (work int) {
	distance, owned := s.distance, s.g.Owned()
	s.reached(func(v graph.Vertex, d float64) {
		row, weights, node := s.g.Out.Of(v), s.g.Out.Weights(v), &s.nodes[v]
		node.links, work = len(s.links), work+len(row)
		near, n := slices.Grow(s.links, len(row))[:node.links+len(row)], node.links
		for i, weight := range weights[:len(row)] { // without a branch to mispredict
			near[n] = pathLink{row[i], uint32(i)}
			n += oneIf(d+weight <= distance[row[i]]*(1+tieTolerance))
		}
		s.links = near[:node.links]
		for _, l := range near[node.links:n] {
			if u, over := l.to, d+weights[l.at]; onShortestPath(d, over, distance[u]) && over <= math.MaxFloat64 {
				if s.links = append(s.links, l); u < owned {
					s.nodes[u].awaiting++
				} else {
					s.forward.post(s.g.Key(u), crossing{From: d, Over: over})
				}
			}
		}
		node.fanOut = uint32(len(s.links) - node.links)
	})
	return work
}

func (s *weightedSearch) hear(v graph.Vertex, paths huge) {
	node := &s.nodes[v]
	node.paths = node.paths.plus(paths)
	if node.awaiting--; node.awaiting == 0 {
		node.paths, s.order = node.paths.tidy(), append(s.order, v)
	}
}

// advance passes on the paths of the vertices that have heard from all, as far as this task's vertices go.
func (s *weightedSearch) advance() (work int) {
	for at := s.rounds[len(s.rounds)-1].order; at < len(s.order); at++ {
		v := s.order[at]
		node := &s.nodes[v]
		work += 1 + int(node.fanOut)
		for _, l := range s.links[node.links:][:node.fanOut] {
			if u := l.to; int(u) < len(s.nodes) {
				s.hear(u, node.paths)
				s.passed = append(s.passed, [2]graph.Vertex{v, u})
			} else {
				s.forward.post(s.g.Key(u), crossing{s.g.Key(v), s.distance[v], s.distance[v] + s.g.Out.Weights(v)[l.at], node.paths})
			}
		}
	}
	s.rounds = append(s.rounds, pathRound{len(s.order), len(s.passed), len(s.heard)})
	return work
}

// carried returns the share that some of the paths to v carry back. Each carries an equal part.
func (s *weightedSearch) carried(paths huge, v graph.Vertex) float64 {
	return float64(paths.over(s.nodes[v].paths) * (s.weight[v] + s.nodes[v].share))
}

// answers returns the shares for the paths that other tasks sent in a round.
func (s *weightedSearch) answers(round int) *outbox[float64] {
	for _, h := range s.heard[s.rounds[round].heard:] {
		s.back.post(h.from, s.carried(h.paths, h.v))
	}
	s.heard = s.heard[:s.rounds[round].heard]
	return &s.back
}

// retreat settles the shares of the vertices of a round.
func (s *weightedSearch) retreat(round int) (work int) {
	passed := s.passed[s.rounds[round-1].passed:s.rounds[round].passed]
	for _, edge := range slices.Backward(passed) {
		node := &s.nodes[edge[0]]
		node.share += s.carried(node.paths, edge[1])
	}
	return len(passed)
}

func (s *weightedSearch) addTo(centrality []float64, times float64) arrival {
	s.g.Peer().Activity(int64(len(s.order)), 0)
	endless := nowhere
	s.reached(func(v graph.Vertex, d float64) {
		if s.nodes[v].awaiting > 0 {
			endless = endless.nearer(arrival{Distance: d, ID: s.g.Key(v)})
		} else if s.g.Key(v) != s.source {
			centrality[v] += float64(times * s.nodes[v].share)
		}
		s.nodes[v] = pathNode{}
	})
	return endless
}
