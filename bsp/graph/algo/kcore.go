package algo

import (
	"math"
	"slices"
	"strconv"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// Core numbers by peeling. At level k, vertices with at most k neighbours left are removed until there are
// none, and k is their core number. In a superstep each task peels as far as its own vertices go, and then
// tells the others how many neighbours theirs have lost. Every edge is walked once from each end.
//
// A long path whose vertices are strewn over the tasks would lose only its ends in each superstep. But
// vertices with exactly k+1 neighbours left fall like dominoes: if one goes, so do all that are connected
// to it through others. So when a level drags on, whole components of those are removed at once.

// KCoreOptions are the options of [KCore], which has none yet.
type KCoreOptions struct{}

// KCore returns the core number of each vertex.
func KCore(g *graph.Graph, o KCoreOptions) ([]uint32, error) { return kcoreKernel.call(g, o) }

// peeling is the state of the search for cores.
type peeling struct {
	Level uint32
	// Left is the number of neighbours that an owned vertex has left. It stops falling at Level, so it ends
	// as the core number. For a mirror it is the number lost that the owner has yet to hear of.
	Left []uint32
	// Standing holds the vertices that were left when the level began, and Falling those that have reached
	// the level but still count for their neighbours.
	Standing, Falling []graph.Vertex
	// Rounds counts the supersteps of this level. Toppling costs a pass over the graph, so it waits for
	// Patience of them, which then doubles.
	Rounds, Patience int
}

func coreNumbers(g *graph.Graph, _ KCoreOptions) ([]uint32, error) {
	p := g.Peer()
	s := peeling{Left: degrees(g, g.Out), Standing: allOwned(g), Patience: 32}
	for range p.Supersteps(&s) {
		if !anyTask(p, len(s.Falling) > 0) && !s.nextLevel(p) {
			break
		}
		if s.Rounds++; s.Rounds == s.Patience {
			s.topple(g)
			s.Patience *= 2
		}
		s.peel(g)
	}
	return s.Left[:g.Owned()], nil
}

// nextLevel rises to the least degree that is left, and reports whether there is one. It is collective.
// A vertex is looked at in no more levels than it has edges.
func (s *peeling) nextLevel(p *bsp.Peer) bool {
	s.Standing = slices.DeleteFunc(s.Standing, func(v graph.Vertex) bool { return s.Left[v] <= s.Level })
	least := uint32(math.MaxUint32)
	for _, v := range s.Standing {
		least = min(least, s.Left[v])
	}
	if least = bsp.AllReduce(p, least, bsp.Min); least == math.MaxUint32 {
		return false
	}
	s.Level, s.Rounds = least, 0
	for _, v := range s.Standing {
		if s.Left[v] == least {
			s.Falling = append(s.Falling, v)
		}
	}
	return true
}

// peel removes the falling vertices, and all of this task's that follow them. It is collective.
func (s *peeling) peel(g *graph.Graph) {
	left, owned := s.Left, g.Owned()
	var mirrors []graph.Vertex
	var removed, edges int64
	for ; len(s.Falling) > 0; removed++ {
		last := len(s.Falling) - 1
		row := g.Out.Of(s.Falling[last])
		s.Falling, edges = s.Falling[:last], edges+int64(len(row))
		for _, u := range row {
			if u < owned {
				s.lose(u, 1)
			} else if left[u]++; left[u] == 1 {
				mirrors = append(mirrors, u)
			}
		}
	}
	g.Peer().Activity(removed, edges)

	losses := make([]graph.Message[uint32], len(mirrors))
	for i, u := range mirrors {
		losses[i], left[u] = graph.Message[uint32]{To: g.Key(u), Value: left[u]}, 0
	}
	for v, lost := range graph.Deliver(g, losses) {
		s.lose(v, lost)
	}
}

// lose takes some neighbours from an owned vertex.
func (s *peeling) lose(v graph.Vertex, neighbours uint32) {
	if spare := s.Left[v] - s.Level; s.Left[v] > s.Level {
		if s.Left[v] -= min(neighbours, spare); neighbours >= spare {
			s.Falling = append(s.Falling, v)
		}
	}
}

// topple fells each vertex that a path of vertices with one neighbour to spare joins to a falling one.
// It is collective.
func (s *peeling) topple(g *graph.Graph) {
	const domino = 0
	kind := graph.Fill(g, graph.NoKey)
	for _, v := range s.Standing {
		if s.Left[v] == s.Level+1 {
			kind[v] = domino
		}
	}
	for _, v := range s.Falling {
		kind[v] = domino
	}
	first := connectedParts(g, kind) // of each row of dominoes
	pushes, pushed := make([]graph.Message[bool], len(s.Falling)), graph.Fill(g, false)
	for i, v := range s.Falling {
		pushes[i].To = first[v]
	}
	for v := range graph.Deliver(g, pushes) {
		pushed[v] = true
	}
	for v, falls := range graph.Lookup(g, pushed, first[:g.Owned()]) {
		if falls {
			s.lose(graph.Vertex(v), 1)
		}
	}
}

var kcoreKernel = kernel[KCoreOptions, []uint32]{
	view:    always[KCoreOptions](graph.Options{Undirected: true, DropLoops: true}),
	compute: coreNumbers,
	columns: func(_ KCoreOptions, core []uint32) []graph.Column { return []graph.Column{graph.Levels("core", core)} },
	summarize: func(g *graph.Graph, _ KCoreOptions, core []uint32, say func(name, value string)) {
		most := uint32(greatest(g, func(v graph.Vertex) float64 { return float64(core[v]) }))
		say("greatest core number", strconv.FormatUint(uint64(most), 10))
		say("vertices in that core", strconv.Itoa(countVertices(g, func(v graph.Vertex) bool { return core[v] == most })))
	},
}

var kcoreProgram = Program{
	Name:    "kcore",
	Summary: "find how deep in the graph's dense core each vertex lies",
	Help: `The k-core is what remains when vertices with fewer than k neighbours are removed, again and again. The
core number of a vertex is the greatest k whose core holds it. Directions, repeats and self loops are
ignored. The summary has the greatest core number, also called the degeneracy, and the size of that core.`,
	Example:       "bspctl submit kcore --input edges.txt --output cores",
	barrierWindow: traversalWindow,
	revision:      1,
	kernel:        kcoreKernel,
}
