package algo

// The nearest sources, parents and paths that follow from distances, which the mirrors must have too. They are
// chosen after the search, by rules that do not depend on the order in which it went.

import (
	"cmp"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// nearestSources gives each known vertex the least source from which a shortest path leads to it. In a superstep
// the least key spreads first, so no vertex changes twice. It is collective.
func nearestSources[T graph.Number](g *graph.Graph, sources []graph.Vertex, distance []T) []graph.Key {
	p, infinity := g.Peer(), graph.Infinity[T]()
	nearest, changed := graph.Fill(g, graph.NoKey), slices.Clone(sources)
	for _, v := range sources {
		nearest[v] = g.Key(v)
	}
	var offers []graph.Message[graph.Key]
	var stack []graph.Vertex
	spread := func(source graph.Key, from graph.Vertex) {
		for stack = append(stack, from); len(stack) > 0; {
			v := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			here, weights := distance[v], g.Out.Weights(v)
			for i, u := range g.Out.Of(v) {
				if source >= nearest[u] || here+T(weightAt(weights, i)) != distance[u] || distance[u] == infinity {
					continue
				}
				if nearest[u] = source; u < g.Owned() {
					stack = append(stack, u)
				} else {
					offers = append(offers, graph.Message[graph.Key]{To: g.Key(u), Value: source})
				}
			}
		}
	}
	for range p.Supersteps(&nearest, &changed) {
		slices.SortFunc(changed, func(u, v graph.Vertex) int { return cmp.Or(cmp.Compare(nearest[u], nearest[v]), cmp.Compare(u, v)) })
		for _, v := range slices.Compact(changed) {
			spread(nearest[v], v)
		}
		p.Activity(int64(len(changed)), int64(len(offers)))
		changed = changed[:0]
		for v, source := range graph.Deliver(g, offers) {
			if source < nearest[v] {
				nearest[v], changed = source, append(changed, v)
			}
		}
		if offers = offers[:0]; len(changed) == 0 {
			p.VoteToHalt()
		}
	}
	graph.Mirror(g, nearest)
	return nearest
}

// chooseParents gives each reached vertex its least neighbour that is nearer and lies on a shortest path.
// A vertex reached only over edges that add nothing to its distance must not choose a neighbour that may
// choose it in turn. Those wait, and in later rounds choose among the neighbours that have a parent.
// If vertices have named their nearest sources, their parents lead to those. It is collective.
func chooseParents[T graph.Number](g *graph.Graph, sources []graph.Vertex, distance []T, nearest []graph.Key) []graph.Key {
	parent, infinity := graph.Fill(g, graph.NoKey), graph.Infinity[T]()
	for _, v := range sources {
		if nearest == nil || nearest[v] == g.Key(v) {
			parent[v] = g.Key(v)
		}
	}
	leads := func(u, v graph.Vertex, weights []float64, i int) bool {
		return distance[u]+T(weightAt(weights, i)) == distance[v] && distance[u] != infinity && (nearest == nil || nearest[u] == nearest[v])
	}
	least := func(v graph.Vertex, may func(u graph.Vertex) bool) graph.Key {
		best, weights := graph.NoKey, g.In.Weights(v)
		for i, u := range g.In.Of(v) {
			if leads(u, v, weights, i) && may(u) {
				best = min(best, g.Key(u))
			}
		}
		return best
	}
	waits := func(v graph.Vertex) bool { return parent[v] == graph.NoKey && distance[v] != infinity }
	waiting := g.Select(func(v graph.Vertex) bool {
		if waits(v) {
			parent[v] = least(v, func(u graph.Vertex) bool { return distance[u] < distance[v] })
		}
		return waits(v)
	})
	if !anyTask(g.Peer(), len(waiting) > 0) {
		return parent
	}

	// Each round, the vertices that have just chosen offer themselves to the level neighbours that wait.
	graph.Mirror(g, parent)
	var chosen []graph.Message[graph.Key]
	for _, v := range waiting {
		if u := least(v, func(u graph.Vertex) bool { return parent[u] != graph.NoKey }); u != graph.NoKey {
			chosen = append(chosen, graph.Message[graph.Key]{To: g.Key(v), Value: u})
		}
	}
	for anyTask(g.Peer(), len(chosen) > 0) {
		offers := map[graph.Vertex]graph.Key{}
		for v, u := range graph.Deliver(g, chosen) {
			if old, ok := offers[v]; waits(v) && (!ok || u < old) {
				offers[v] = u
			}
		}
		chosen = chosen[:0]
		for v, u := range offers {
			parent[v] = u
			for i, w := range g.Out.Of(v) {
				if waits(w) && leads(v, w, g.Out.Weights(v), i) {
					chosen = append(chosen, graph.Message[graph.Key]{To: g.Key(w), Value: g.Key(v)})
				}
			}
		}
	}
	return parent
}

// pathsTo follows parents back from each target, and returns this task's share of the paths, in order.
// An unreached target's path is itself alone. It is collective.
func pathsTo(g *graph.Graph, targets, parent []graph.Key) []graph.Key {
	type step struct {
		Path, Back uint32
		At         graph.Key
	}
	p := g.Peer()
	steps := make([][]step, p.Size())
	var leaving []graph.Message[step]
	walk := func(v graph.Vertex, s step) { // as far as this task's vertices go
		home := homeOf(p, int(s.Path), len(targets))
		for owned := true; owned; {
			if steps[home] = append(steps[home], s); parent[v] == s.At || parent[v] == graph.NoKey {
				return
			}
			s.At, s.Back = parent[v], s.Back+1
			v, owned = g.Vertex(s.At)
		}
		leaving = append(leaving, graph.Message[step]{To: s.At, Value: s})
	}
	for i, key := range targets {
		if v, ok := g.Vertex(key); ok {
			walk(v, step{Path: uint32(i), At: key})
		}
	}
	for anyTask(p, len(leaving) > 0) {
		arrived := graph.Deliver(g, leaving)
		leaving = leaving[:0]
		for v, s := range arrived {
			walk(v, s)
		}
	}
	steps = bsp.HandOver(p, steps)
	ends, total := make([]int, len(targets)), 0
	for _, list := range steps {
		for _, s := range list {
			ends[s.Path]++
		}
	}
	for i, length := range ends {
		total += length
		ends[i] = total
	}
	paths := make([]graph.Key, total)
	for _, list := range steps {
		for _, s := range list {
			paths[ends[s.Path]-1-int(s.Back)] = s.At
		}
	}
	return paths
}

// homeOf returns the task that writes the rows of one among n sources or targets.
func homeOf(p *bsp.Peer, i, n int) int { return i / ((n + p.Size() - 1) / p.Size()) }
