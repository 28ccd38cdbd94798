package algo

import (
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// Strong components by shrinking the graph until no edge is left. Each round applies one of three
// reductions and builds a graph of the rest. The next is tried only when those before it achieve little.
//
//   - Bypass removes vertices whose in-neighbours can be joined straight to their out-neighbours with few
//     new edges. That takes a fixed share off any path, ring or thin chain, wherever its vertices lie.
//   - Contract merges the ends of edges that go both ways, and the components that Tarjan's search finds
//     among a task's own vertices. It comes first, and with one task it is all there is to do.
//   - Split finds, for each vertex, the least of some random ranks among those that reach it and among
//     those that it reaches. Where the two agree, a component is complete. An edge whose ends differ in
//     either is on no cycle. This always makes progress, but takes a superstep for each hop between tasks.
//
// The first two start by peeling off the vertices that no cycle leads to or from. And once what is left is no more than
// one task's share of the input, it all goes to one task, whose search ends the matter.
//
// A removed vertex leaves clues to its component, which are read at the end from the last round back.
//
// It takes O(m) on one task, and usually a few times that on several. A chain takes O(log n) supersteps.

// SCC labels each vertex with the least key among those that it reaches and that reach it.
func SCC(g *graph.Graph, o ComponentOptions) (Groups, error) { return sccKernel.call(g, o) }

// A clue says that a vertex lies on a path between two that outlast it. So if those are in one component,
// it is in that too. All three are keys of the input.
type clue struct{ Vertex, After, Before graph.Key }

type reduction int

const (
	bypassing reduction = iota
	contracting
	splitting
	// finishing is contracting on one task.
	finishing
)

// A remainder is the graph of one round, and what the round makes of it.
type remainder struct {
	*graph.Graph
	name  []graph.Key // each known vertex's key in the input, or NoKey once it is peeled
	salt  uint64
	clues blocks[clue]
	rest  edgeList
}

// strongComponents labels each owned vertex of a graph without self loops with the least key of its component.
func strongComponents(g *graph.Graph) ([]graph.Key, error) {
	if !g.Directed() {
		return weakComponents(g)
	}
	var (
		p      = g.Peer()
		clues  []blocks[clue] // by round
		rest   edgeList
		before int // the vertices of the last round
		next   = contracting
		// A round takes time for each pair of tasks, so with many it pays to finish sooner.
		least = min(4*p.Size()*p.Size(), 1<<20)
		share = struct{ vertices, edges int }{
			max(least, bsp.AllReduce(p, int(g.Known()), bsp.Max)), max(least, int(g.Edges())/p.Size()),
		}
	)
	for round := range p.Supersteps(&clues, &rest, &before, &next) {
		r, err := newRemainder(g, &rest, round, next == finishing)
		if err != nil {
			return nil, err
		}
		if next != finishing && (round == 1 || r.Vertices() < before-before/32) {
			next = bypassing
		}
		p.Activity(int64(r.Owned()), 0)
		switch next {
		case bypassing:
			r.bypass(r.Edges() < g.Edges()+g.Edges()/2)
		case contracting, finishing:
			r.contract()
		case splitting:
			r.split(r.leastRanks())
		}
		clues, rest, before, next = append(clues, r.clues), r.rest, r.Vertices(), (next+1)%(splitting+1)
		if round > 0 {
			r.Release()
		}
		edges := 0
		for _, block := range rest.Ends {
			edges += len(block)
		}
		if edges = bsp.AllReduce(p, edges, bsp.Sum); edges == 0 {
			break
		} else if edges <= share.edges && min(before, 2*edges) <= share.vertices {
			next = finishing
		}
	}
	return followClues(g, clues), nil
}

// newRemainder returns the graph of a round. It is collective.
func newRemainder(input *graph.Graph, rest *edgeList, round int, onOneTask bool) (*remainder, error) {
	if round == 0 {
		return &remainder{Graph: input, name: ownKeys(input)}, nil
	}
	var options graph.Options
	if onOneTask {
		options.Partition = func(string, int) int { return 0 }
	}
	g, err := rest.build(input, options)
	if err != nil {
		return nil, err
	}
	name := graph.Fill(g, graph.NoKey)
	g.Each(func(v graph.Vertex) { name[v] = inputKey(g, v) })
	graph.Mirror(g, name)
	return &remainder{Graph: g, name: name, salt: uint64(round)}, nil
}

// followClues labels each owned vertex with the least key of its component. It is collective.
func followClues(g *graph.Graph, rounds []blocks[clue]) []graph.Key {
	last := ownKeys(g)[:g.Owned()] // the vertex of each one's component that was removed last
	for _, round := range slices.Backward(rounds) {
		// The vertices that a round's clues lead to have no clue in that round, so the clues can be followed a few at a time.
		var pieces [][]clue
		for _, block := range round {
			pieces = slices.AppendSeq(pieces, slices.Chunk(block, 1<<18))
		}
		for i := range bsp.AllReduce(g.Peer(), len(pieces), bsp.Max) {
			var clues []clue
			if i < len(pieces) {
				clues = pieces[i]
			}
			ends := make([]graph.Key, 0, 2*len(clues))
			for _, c := range clues {
				ends = append(ends, c.After, c.Before)
			}
			ends = graph.Lookup(g, last, ends)
			var found []graph.Message[graph.Key]
			for i, c := range clues {
				if ends[2*i] == ends[2*i+1] {
					found = append(found, graph.Message[graph.Key]{To: c.Vertex, Value: ends[2*i]})
				}
			}
			for v, key := range graph.Deliver(g, found) {
				last[v] = key
			}
		}
	}
	return leastOfGroups(g, last, ownKeys(g))
}

var sccKernel = componentKernel(graph.Options{DropLoops: true, ValueBytes: 32}, strongComponents)

var sccProgram = Program{
	Name:    "scc",
	Summary: "find the strongly connected components",
	Help: `Each vertex is labelled with the least id among the vertices that it reaches and that reach it, following
the direction of the edges. In an undirected graph this is the same as wcc.`,
	Example:       "bspctl submit scc --input edges.txt --output components",
	barrierWindow: traversalWindow,
	revision:      3,
	kernel:        sccKernel,
}
