package algo

// What bfs and sssp share: their flags, and the parents and paths that follow from distances. Parents are
// chosen after the search, by a rule that does not depend on the order in which it went.

import (
	"flag"
	"fmt"
	"slices"
	"strconv"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

const routeHelp = `With --parents, a second column has the vertex before each on a shortest path: the one with the least
id if there is a choice. A source is its own parent, and an unreached vertex has an empty one.
With --target, the result is just the path to that vertex, from its source on.`

type routeOptions struct {
	sources *idList
	target  *string
	parents *bool
}

func routeFlags(flags *flag.FlagSet) routeOptions {
	return routeOptions{
		sources: idsFlag(flags, "source", "start at the vertex `ID` (for several, repeat the flag or use commas)"),
		target:  idFlag(flags, "target", "find only the path to the vertex `ID`"),
		parents: flags.Bool("parents", false, "also write the vertex before each on a shortest path"),
	}
}

// A search returns the distance to each vertex. If target is not NoKey, the distances need be right only
// up to the target's, and the others may be too great.
type search[T graph.Number] func(g *graph.Graph, sources []graph.Vertex, target graph.Key) []T

func runRoutes[T graph.Number](p *bsp.Peer, o routeOptions, options graph.Options, name string, search search[T]) error {
	if len(*o.sources) == 0 {
		return fmt.Errorf("a %s is measured from a vertex: give its id with --source", name)
	}
	g, err := graph.Load(p, options)
	if err != nil {
		return err
	}
	sources, err := o.sources.find(g)
	if err != nil {
		return fmt.Errorf("--source: %w", err)
	}
	target := graph.NoKey
	if *o.target != "" {
		if target = g.Keys([]string{*o.target})[0]; target == graph.NoKey {
			return fmt.Errorf("--target: the graph has no vertex %q", *o.target)
		}
	}

	distance := search(g, slices.Clone(sources), target)
	columns := []graph.Column{graph.Distances(name, distance)}
	var parent []graph.Key
	if *o.parents || target != graph.NoKey {
		parent = chooseParents(g, sources, distance)
	}
	if *o.parents {
		columns = append(columns, graph.Labels("parent", parent))
	}
	infinity := graph.Infinity[T]()
	if target == graph.NoKey {
		p.Phase(bsp.Write)
		reached := bsp.AllReduce(p, len(g.Select(func(v graph.Vertex) bool { return distance[v] != infinity })), bsp.Sum)
		p.Summarize("reached", strconv.Itoa(reached))
		return g.Write(columns[0], columns[1:]...)
	}
	path := []graph.Key{target}
	if distanceTo(g, target, distance) == infinity {
		p.Summarize("path", "none: the target cannot be reached")
	} else {
		path = pathTo(g, target, parent)
		p.Summarize("edges on the path", strconv.Itoa(len(path)-1))
	}
	return g.WritePath(path, columns...)
}

// distanceTo returns the distance that target has so far. It is collective, unless there is no target.
func distanceTo[T graph.Number](g *graph.Graph, target graph.Key, distance []T) T {
	d := graph.Infinity[T]()
	if target == graph.NoKey {
		return d
	}
	if v, ok := g.Vertex(target); ok {
		d = distance[v]
	}
	return bsp.AllReduce(g.Peer(), d, bsp.Min)
}

// chooseParents gives each reached vertex its least neighbour that is nearer and lies on a shortest path.
// A vertex reached only over edges that add nothing to its distance must not choose a neighbour that may
// choose it in turn. Those wait, and in later rounds choose among the neighbours that have a parent.
func chooseParents[T graph.Number](g *graph.Graph, sources []graph.Vertex, distance []T) []graph.Key {
	graph.Mirror(g, distance)
	parent, infinity := graph.Fill(g, graph.NoKey), graph.Infinity[T]()
	for _, v := range sources {
		parent[v] = g.Key(v)
	}
	least := func(v graph.Vertex, may func(u graph.Vertex) bool) graph.Key {
		best, weights := graph.NoKey, g.In.Weights(v)
		for i, u := range g.In.Of(v) {
			step := T(1)
			if weights != nil {
				step = T(weights[i])
			}
			if distance[u] != infinity && distance[u]+step == distance[v] && may(u) {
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
	if bsp.AllReduce(g.Peer(), len(waiting), bsp.Sum) == 0 {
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
	for bsp.AllReduce(g.Peer(), len(chosen), bsp.Sum) > 0 {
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
				if waits(w) && distance[v]+T(g.Out.Weights(v)[i]) == distance[w] {
					chosen = append(chosen, graph.Message[graph.Key]{To: g.Key(w), Value: g.Key(v)})
				}
			}
		}
	}
	return parent
}

// pathTo follows parents back from a reached target. Each task in turn walks as far as its own vertices go.
func pathTo(g *graph.Graph, target graph.Key, parent []graph.Key) []graph.Key {
	path := []graph.Key{target}
	for {
		last := path[len(path)-1]
		var stretch []graph.Key
		for v, ok := g.Vertex(last); ok && parent[v] != g.Key(v); v, ok = g.Vertex(parent[v]) {
			stretch = append(stretch, parent[v])
		}
		if stretch = bsp.Broadcast(g.Peer(), g.Owner(last), stretch); len(stretch) == 0 {
			slices.Reverse(path)
			return path
		}
		path = append(path, stretch...)
	}
}
