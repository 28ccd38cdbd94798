package algo

// What bfs and sssp share: their flags, and the parents and paths that follow from distances. Parents are
// chosen after the search, by a rule that does not depend on the order in which it went.

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

const routeHelp = `With --parents, a second column has the vertex before each on a shortest path: the one with the least
id if there is a choice. A source is its own parent, and an unreached vertex has an empty one.
With --target, the result is just the path to that vertex, from its source on.`

// RouteOptions are the options of [BFS] and [SSSP].
type RouteOptions struct {
	Source  []string `required:"true" help:"start at the vertex 'ID', or at several with commas between; repeatable"`
	Target  string   `help:"find only the path to the vertex 'ID'"`
	Parents bool     `help:"also write the vertex before each on a shortest path"`
}

// Routes is the result of [BFS] and [SSSP].
type Routes[T graph.Number] struct {
	// Distance is [graph.Infinity] where there is no path. With a target, it may be too great beyond that one's.
	Distance []T
	// Parent is set if the options ask for parents.
	Parent []graph.Key
	// Path leads from a source to the target, if there is one, and is the same on every task. If the target was
	// not Reached, it holds that alone.
	Path    []graph.Key
	Reached bool
}

// A search returns the distance to each vertex. If target is not NoKey, the distances need be right only
// up to the target's, and the others may be too great.
type search[T graph.Number] func(g *graph.Graph, sources []graph.Vertex, target graph.Key) []T

func routeKernel[T graph.Number](view graph.Options, column string, search search[T]) kernel[RouteOptions, Routes[T]] {
	return kernel[RouteOptions, Routes[T]]{
		view:    always[RouteOptions](view),
		compute: search.routes,
		columns: func(o RouteOptions, r Routes[T]) []graph.Column {
			if o.Parents {
				return []graph.Column{graph.Distances(column, r.Distance), graph.Labels("parent", r.Parent)}
			}
			return []graph.Column{graph.Distances(column, r.Distance)}
		},
		summarize: summarizeRoutes[T],
		path:      func(r Routes[T]) []graph.Key { return r.Path },
	}
}

func (search search[T]) routes(g *graph.Graph, o RouteOptions) (r Routes[T], err error) {
	sources, err := findIDs(g, o.Source)
	if err != nil {
		return r, fmt.Errorf("--source: %w", err)
	}
	target := graph.NoKey
	if o.Target != "" {
		if target = g.Keys([]string{o.Target})[0]; target == graph.NoKey {
			return r, fmt.Errorf("--target: the graph has no vertex %q", o.Target)
		}
	}
	distance := search(g, slices.Clone(sources), target)
	var parent []graph.Key
	if o.Parents || target != graph.NoKey {
		parent = chooseParents(g, sources, distance)
	}
	if r.Distance = distance[:g.Owned()]; o.Parents {
		r.Parent = parent[:g.Owned()]
	}
	if r.Reached = distanceTo(g, target, distance) != graph.Infinity[T](); r.Reached {
		r.Path = pathTo(g, target, parent)
	} else if target != graph.NoKey {
		r.Path = []graph.Key{target}
	}
	return r, nil
}

func summarizeRoutes[T graph.Number](g *graph.Graph, _ RouteOptions, r Routes[T], say func(name, value string)) {
	switch infinity := graph.Infinity[T](); {
	case r.Path == nil:
		reached := g.Select(func(v graph.Vertex) bool { return r.Distance[v] != infinity })
		say("reached", strconv.Itoa(bsp.AllReduce(g.Peer(), len(reached), bsp.Sum)))
	case r.Reached:
		say("edges on the path", strconv.Itoa(len(r.Path)-1))
	default:
		say("path", "none: the target cannot be reached")
	}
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

// searchPrograms follow shortest paths.
var searchPrograms = []Program{bfsProgram, ssspProgram, betweennessProgram}
