package algo

import (
	"math"
	"slices"
	"strconv"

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
	g.Each(func(v graph.Vertex) {
		key, _ := strconv.ParseUint(g.ID(v), 10, 32) // the ids were made of keys
		name[v] = graph.Key(key)
	})
	graph.Mirror(g, name)
	return &remainder{Graph: g, name: name, salt: uint64(round)}, nil
}

// keep passes on to the next round the edges that ends gives two different names, neither of them NoKey.
func (r *remainder) keep(ends func(v, u graph.Vertex) (from, to graph.Key)) {
	for v := range r.Owned() {
		if r.name[v] == graph.NoKey {
			continue
		}
		lastFrom, lastTo := graph.NoKey, graph.NoKey // most repeats are of an edge to a giant component
		for _, u := range r.Out.Of(v) {
			from, to := ends(v, u)
			if from != to && from != graph.NoKey && to != graph.NoKey && (from != lastFrom || to != lastTo) {
				r.rest.add(r.Graph, from, to)
				lastFrom, lastTo = from, to
			}
		}
	}
}

// bypass removes those cheap vertices that draw a higher lot than their cheap neighbours.
// A cheap one needs no more new edges than it has. If there is room it may need four times as many, since
// in a chain of dense parts most of those exist already.
func (r *remainder) bypass(room bool) {
	left := r.peel()
	name, lot := slices.Clone(r.name), graph.Fill(r.Graph, uint64(0))
	r.Each(func(v graph.Vertex) {
		in, out := uint64(left[v][inward]), uint64(left[v][outward])
		if name[v] != graph.NoKey && (in == 1 || out == 1 || in*out <= in+out || room && in*out <= 4*(in+out)) {
			lot[v] = scramble(name[v], r.salt)
		}
	})
	graph.Mirror(r.Graph, lot)
	chosen := r.Select(func(v graph.Vertex) bool {
		wins := lot[v] > 0
		if wins {
			eachNeighbour(r.Graph, v, func(u graph.Vertex, _ bool) { wins = wins && lot[v] > lot[u] })
		}
		return wins
	})
	for _, v := range chosen {
		name[v] = graph.NoKey
	}
	graph.Mirror(r.Graph, name)
	r.keep(func(v, u graph.Vertex) (from, to graph.Key) { return name[v], name[u] })
	for _, v := range chosen {
		for _, u := range r.In.Of(v) {
			if name[u] == graph.NoKey {
				continue
			}
			for _, w := range r.Out.Of(v) {
				if name[w] == graph.NoKey {
					continue
				}
				if r.clues.add(r.Graph, clue{r.name[v], name[u], name[w]}); u != w {
					r.rest.add(r.Graph, name[u], name[w])
				}
			}
		}
	}
}

// contract merges vertices that one task can see to be on a cycle.
func (r *remainder) contract() {
	crossing := anyTask(r.Peer(), r.Known() > r.Owned())
	if crossing {
		r.peel()
	}
	f := localCycles(r.Graph, r.name)
	if crossing {
		r.Each(func(v graph.Vertex) {
			if r.name[v] == graph.NoKey {
				return
			}
			eachNeighbour(r.Graph, v, func(u graph.Vertex, mutual bool) {
				if mutual && u >= r.Owned() {
					f.join(v, []graph.Vertex{u})
				}
			})
		})
	}
	name := graph.Lookup(r.Graph, r.name, leastKeys(r.Graph, f))
	for v := range r.Owned() {
		if name[v] != r.name[v] {
			r.clues.add(r.Graph, clue{r.name[v], name[v], name[v]})
		}
	}
	if crossing { // otherwise the tasks have seen every cycle
		graph.Mirror(r.Graph, name)
		r.keep(func(v, u graph.Vertex) (from, to graph.Key) { return name[v], name[u] })
	}
}

// localCycles returns a forest of the strong components that the owned vertices form among themselves. It
// is Tarjan's search, with a stack of its own since a path can be as long as the graph. It skips those without a name.
func localCycles(g *graph.Graph, name []graph.Key) forest {
	const unseen, closed = 0, math.MaxUint32
	type visit struct {
		v            graph.Vertex
		place, edges uint32 // its place in open, from 1, and the number of its edges that are done
	}
	var path []visit
	var open []graph.Vertex
	f, low := newForest(g), graph.Fill(g, uint32(closed)) // the lowest place in open that a vertex reaches
	for v, key := range name[:g.Owned()] {
		if key != graph.NoKey {
			low[v] = unseen
		}
	}
	enter := func(v graph.Vertex) {
		open = append(open, v)
		low[v] = uint32(len(open))
		path = append(path, visit{v: v, place: low[v]})
	}
	for root := range g.Owned() {
		if low[root] == unseen {
			enter(root)
		}
		for len(path) > 0 {
			top := &path[len(path)-1]
			row, least := g.Out.Of(top.v)[top.edges:], low[top.v]
			for ; len(row) > 0 && low[row[0]] != unseen; row = row[1:] {
				least = min(least, low[row[0]])
			}
			if low[top.v] = least; len(row) > 0 {
				top.edges = uint32(g.Out.Degree(top.v) - len(row)) // this edge is looked at again on the way back
				enter(row[0])
				continue
			}
			if path = path[:len(path)-1]; least == top.place {
				f.join(top.v, open[least:])
				for _, v := range open[least-1:] {
					low[v] = closed
				}
				open = open[:least-1]
			}
		}
	}
	return f
}

// leastRanks returns the least rank among the vertices that reach each, and among those that it reaches. A rank has
// a vertex's name in its low half. In a superstep, ranks go as far as this task's vertices do and one hop more.
func (r *remainder) leastRanks() (above, below []uint64) {
	var (
		channels [2]*graph.Channel[uint64]
		least    [2][]uint64
		frontier [2][]graph.Vertex // has yet to pass its ranks on
	)
	for i, direction := range []graph.Direction{graph.Forward, graph.Backward} {
		channels[i] = graph.NewChannel[uint64](r.Graph, direction, graph.Min)
		least[i], frontier[i] = graph.Fill(r.Graph, uint64(0)), allOwned(r.Graph)
		for v, name := range r.name {
			least[i][v] = scramble(name, r.salt)<<32 | uint64(name)
		}
	}
	for range r.Peer().Supersteps(&least, &frontier) {
		for i, channel := range channels {
			for len(frontier[i]) > 0 {
				frontier[i] = channel.Push(frontier[i], least[i], least[i])
			}
			frontier[i] = channel.Flush(least[i])
		}
		if !anyTask(r.Peer(), len(frontier[0])+len(frontier[1]) > 0) {
			break
		}
	}
	return least[0], least[1]
}

// split removes the components that are complete, and the edges that cannot be on a cycle.
func (r *remainder) split(above, below []uint64) {
	graph.Mirror(r.Graph, above)
	graph.Mirror(r.Graph, below)
	for v := range r.Owned() {
		if pivot := graph.Key(above[v]); above[v] == below[v] && pivot != r.name[v] {
			r.clues.add(r.Graph, clue{r.name[v], pivot, pivot})
		}
	}
	r.keep(func(v, u graph.Vertex) (from, to graph.Key) {
		if above[v] == below[v] || above[v] != above[u] || below[v] != below[u] {
			return graph.NoKey, graph.NoKey
		}
		return r.name[v], r.name[u]
	})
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
	least := ownKeys(g)
	var lesser []graph.Message[graph.Key]
	for v := range g.Owned() {
		if g.Key(v) < last[v] {
			lesser = append(lesser, graph.Message[graph.Key]{To: last[v], Value: g.Key(v)})
		}
	}
	for v, key := range graph.Deliver(g, lesser) {
		least[v] = min(least[v], key)
	}
	return graph.Lookup(g, least, last)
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
