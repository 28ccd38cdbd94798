package algo

// The three reductions that scc.go describes.

import (
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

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
