package algo

// The edges that lie on a short enough walk from a root back to itself.
//
// The first hops go forwards from the root, for half the length, and note each edge at its target. The others go
// backwards and note each edge at its source, if the distances to the source and from the target leave room for it.
// For the half of the way that is nearer the root's start, they read the edges noted before and not the graph.

import (
	"math"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// A cycleSearch is one task's part of the search from one root. It numbers the vertices that it meets, the root first.
type cycleSearch struct {
	*cycleFinder
	number  graph.Key // in its batch
	courier *courier
	root    uint64 // its height

	table keyTable
	nodes []cycleNode
	// edges begins with those found forwards, each as its source's key and the cycleNode.lastIn before it. From firstBack
	// on they are those found backwards, as source and target.
	edges     [][2]uint32
	firstBack int
	// queue[at:end] is what the present hop has yet to start from.
	queue   []uint32
	at, end int

	targets []uint32
	// The path so far, as keys and as nodes.
	path  []graph.Key
	trail []uint32
	// waiting has the paths to go on with, each as its length, the number of edges from its end that are done, and its keys.
	waiting, spare []graph.Key
	// For a list, waiting[:sorted] is in order, and the rest has arrived since.
	sorted int
}

type cycleNode struct {
	// count is the number of cycles found through it, and closed that of the paths that were closed from it in two edges.
	count, closed int64
	// lastIn is one more than the index of the last edge found forwards that ends here.
	lastIn uint32
	// Its edges that lead back in time are targets[from:to], and near of them end one edge from the root.
	from, to, near uint32
	// ahead is at most its distance from the root, and back is its distance to the root.
	ahead, back    uint8
	remote, onPath bool
}

const noWayBack = math.MaxUint8

func (s *cycleSearch) start(root uint64) {
	s.root, s.nodes, s.edges, s.queue, s.at = root, s.nodes[:0], s.edges[:0], s.queue[:0], 0
	s.table.reset(8)
	s.node(graph.Key(root))
	s.nodes[0].ahead, s.nodes[0].back = 0, 0
}

// node returns the number of a vertex, which may be new.
func (s *cycleSearch) node(key graph.Key) uint32 {
	if x, ok := s.table.find(key); ok {
		return x
	}
	_, owned := s.g.Vertex(key)
	s.nodes = append(s.nodes, cycleNode{ahead: uint8(s.length/2 + 1), back: noWayBack, remote: !owned})
	return s.table.add(key)
}

// spread takes all searches one hop further, and reports whether they still fit. It is collective.
func (b *cycleBatch) spread(hop int) bool {
	for _, s := range b.searches {
		if hop == 1 || hop == s.length/2+1 {
			if s.queue, s.at, s.firstBack = s.queue[:0], 0, len(s.edges); !s.nodes[0].remote {
				s.queue = append(s.queue, 0)
			}
		}
		s.end = len(s.queue)
	}
	for more := true; more; {
		b.runRound(b.round, func(s *cycleSearch) { s.expand(hop) }, func(s *cycleSearch, words []graph.Key) { s.receiveEdge(hop, words[0], words[1]) })
		more, b.held = false, 0
		for _, s := range b.searches {
			more, b.held = more || s.at < s.end, b.held+len(s.edges)+len(s.nodes)-1
		}
		if more, b.held = b.agree(more, b.held); b.held > b.round && len(b.searches) > 1 {
			return false
		}
	}
	return true
}

// expand crosses the edges of a hop, as far as there is room.
func (s *cycleSearch) expand(hop int) {
	g, back := s.g, hop-s.length/2
	for ; s.at < s.end && s.courier.room > 0; s.at++ {
		x := s.queue[s.at]
		key := s.table.keys[x]
		cross := func(to graph.Key, owned bool) {
			if !owned {
				s.send(to, key, to)
			} else if back <= 0 {
				s.noteForwards(hop, key, to)
			} else if source, ok := s.inTime(to, back); ok {
				s.noteBackwards(back, source, x)
			}
		}
		if hop > s.length {
			for e := s.nodes[x].lastIn; e > 0; e = s.edges[e-1][1] {
				to := graph.Key(s.edges[e-1][0])
				_, owned := g.Vertex(to)
				cross(to, owned)
			}
			continue
		}
		v, _ := g.Vertex(key)
		row, owned := g.Out.Of(v), g.Owned()
		if back > 0 {
			row = g.In.Of(v)
		}
		s.courier.room -= len(row)
		for _, u := range row {
			if height := s.height[u]; height <= s.root {
				cross(graph.Key(height), u < owned)
			}
		}
	}
}

// receiveEdge notes an edge that a hop has crossed from another task's vertex.
func (s *cycleSearch) receiveEdge(hop int, from, to graph.Key) {
	if back := hop - s.length/2; back <= 0 {
		s.noteForwards(hop, from, to)
	} else if x, ok := s.inTime(to, back); ok {
		y := s.node(from)
		s.nodes[y].back = uint8(back - 1)
		s.noteBackwards(back, x, y)
	}
}

// addEdge calls graph.Append only to grow, which saves a tenth of the time.
func (s *cycleSearch) addEdge(a, b uint32) {
	if len(s.edges) < cap(s.edges) {
		s.edges = append(s.edges, [2]uint32{a, b})
	} else {
		s.edges = graph.Append(s.g, s.edges, [2]uint32{a, b})
	}
}

func (s *cycleSearch) noteForwards(distance int, source, target graph.Key) {
	y := s.node(target)
	n := &s.nodes[y]
	s.addEdge(uint32(source), n.lastIn)
	if n.lastIn = uint32(len(s.edges)); int(n.ahead) > distance {
		n.ahead, s.queue = uint8(distance), append(s.queue, y)
	}
}

// inTime returns the number of an owned vertex, if the root may reach it with so many edges to spare.
func (s *cycleSearch) inTime(key graph.Key, spare int) (x uint32, ok bool) {
	if s.length/2+1+spare <= s.length {
		return s.node(key), true
	}
	x, ok = s.table.find(key)
	return x, ok && int(s.nodes[x].ahead)+spare <= s.length
}

// noteBackwards notes an edge from x to y that starts a way back of some length.
func (s *cycleSearch) noteBackwards(distance int, x, y uint32) {
	n := &s.nodes[x]
	s.addEdge(x, y)
	if n.to++; distance == 2 {
		n.near++
	}
	if n.back == noWayBack {
		n.back, s.queue = uint8(distance), append(s.queue, x)
	}
}
