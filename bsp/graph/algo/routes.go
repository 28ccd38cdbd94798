package algo

// What bfs and sssp share: their flags, when a search may stop, and the forms of their result.

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

const routeHelp = `--nearest adds the source that each vertex is nearest to, and --parents the vertex before it on a shortest
path. The least id wins a tie. A source is its own parent, and an unreached vertex has neither.

With --target, the result is just the path to that vertex, from its source on. With several, it is each
path in turn, less the vertices that an earlier one had. --parents then says where it branches off.

With --each, every source has a search of its own, and a row for each vertex that it reaches, nearest
first. --top then keeps that many for each source, and --target only the targets: a table of distances.`

// RouteOptions are the options of [BFS] and [SSSP].
type RouteOptions struct {
	Source  []string `required:"true" help:"start at the vertex 'ID', at several with commas between, or at those in @FILE; repeatable"`
	Target  []string `help:"find only the way to the vertex 'ID', to several with commas between, or to those in @FILE; repeatable"`
	Within  *float64 `help:"search no farther than the distance 'D'"`
	Nearest bool     `help:"also write the source that each vertex is nearest to"`
	Parents bool     `help:"also write the vertex before each on a shortest path"`
	Each    bool     `without:"nearest,parents" help:"write the distances from each source, rather than from the nearest"`
	// Top has an effect only with Each.
	Top int `least:"1" help:"with --each, the 'N' nearest for each source"`
}

// Routes is the result of [BFS] and [SSSP].
type Routes[T graph.Number] struct {
	// Distance is [graph.Infinity] where there is no path, or none within the bound. With targets, it may be too great
	// beyond theirs.
	Distance []T
	// Source and Parent are set if the options ask for the nearest sources, and for parents.
	Source, Parent []graph.Key
	// Path leads from a source to each target in turn, has each vertex once, and is the same on every task. A target
	// that was not reached stands alone in it. Reached says that all were.
	Path    []graph.Key
	Reached bool
	// Rows takes the place of all else with Each.
	Rows RouteRows[T]
}

// RouteRows is a task's part of a table. The tasks' parts follow each other in order of rank.
type RouteRows[T graph.Number] struct {
	Source, ID []graph.Key
	Distance   []T
}

// A search returns the distance to each vertex. Once its goal is met it may stop, and leave the others too great.
type search[T graph.Number] func(g *graph.Graph, sources []graph.Vertex, goal *goal[T]) []T

// A goal is all the vertices within a finite distance, or else the targets among them.
type goal[T graph.Number] struct {
	within     float64
	hasTargets bool
	left       []graph.Vertex // the owned targets that are not known to be settled
}

// met reports whether all targets are nearer than a bound, which never falls. It is collective, if there are any.
func (goal *goal[T]) met(g *graph.Graph, distance []T, bound T) bool {
	for len(goal.left) > 0 && distance[goal.left[0]] < bound {
		goal.left = goal.left[1:]
	}
	return goal.hasTargets && !anyTask(g.Peer(), len(goal.left) > 0)
}

func (o RouteOptions) radius() float64 {
	if o.Within == nil {
		return math.MaxFloat64
	}
	return *o.Within
}

func routeKernel[T graph.Number](view graph.Options, column string, search search[T]) kernel[RouteOptions, Routes[T]] {
	return kernel[RouteOptions, Routes[T]]{
		view:    func(o RouteOptions) graph.Options { return holdingIf(o.Each, 110, view) },
		compute: search.routes,
		columns: func(o RouteOptions, r Routes[T]) (columns []graph.Column) {
			if rows := r.Rows; o.Each {
				return []graph.Column{graph.Labels("source", rows.Source), graph.Labels("id", rows.ID), graph.Distances(column, rows.Distance)}
			}
			if columns = append(columns, graph.Distances(column, r.Distance)); o.Nearest {
				columns = append(columns, graph.Labels("source", r.Source))
			}
			if o.Parents {
				columns = append(columns, graph.Labels("parent", r.Parent))
			}
			return columns
		},
		rows:      func(o RouteOptions, r Routes[T]) (int, bool) { return len(r.Rows.ID), o.Each },
		summarize: summarizeRoutes[T],
		path:      func(r Routes[T]) []graph.Key { return r.Path },
	}
}

func (search search[T]) routes(g *graph.Graph, o RouteOptions) (r Routes[T], err error) {
	sourceKeys, err := distinctKeys(g, o.Source)
	if err != nil {
		return r, fmt.Errorf("--source: %w", err)
	}
	targets, err := distinctKeys(g, o.Target)
	if err != nil {
		return r, fmt.Errorf("--target: %w", err)
	}
	if o.Each {
		r.Rows = routesFromEach[T](g, o, sourceKeys, targets)
		return r, nil
	}
	sources, infinity := ownedAmong(g, sourceKeys), graph.Infinity[T]()
	goal := &goal[T]{within: o.radius(), hasTargets: len(targets) > 0, left: ownedAmong(g, targets)}
	distance := search(g, slices.Clone(sources), goal)
	if r.Distance = distance[:g.Owned()]; o.Within != nil {
		g.Each(func(v graph.Vertex) {
			if float64(distance[v]) > goal.within {
				distance[v] = infinity
			}
		})
	}
	if !o.Nearest && !o.Parents && !goal.hasTargets {
		return r, nil
	}

	var nearest, parent []graph.Key
	if graph.Mirror(g, distance); o.Nearest {
		nearest = nearestSources(g, sources, distance)
		r.Source = nearest[:g.Owned()]
	}
	if o.Parents || goal.hasTargets {
		parent = chooseParents(g, sources, distance, nearest)
	}
	if o.Parents {
		r.Parent = parent[:g.Owned()]
	}
	if goal.hasTargets {
		r.Reached = goal.met(g, distance, infinity)
		r.Path = firsts(slices.Concat(bsp.AllGather(g.Peer(), firsts(pathsTo(g, targets, parent)))...))
	}
	return r, nil
}

// distinctKeys returns the keys of some ids in their order, each once. It is collective.
func distinctKeys(g *graph.Graph, ids []string) ([]graph.Key, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	keys, err := findKeys(g, ids)
	return firsts(keys), err
}

// firsts removes the repeats from some keys.
func firsts(keys []graph.Key) []graph.Key {
	seen := map[graph.Key]bool{}
	return slices.DeleteFunc(keys, func(key graph.Key) (again bool) {
		again, seen[key] = seen[key], true
		return again
	})
}

func summarizeRoutes[T graph.Number](g *graph.Graph, o RouteOptions, r Routes[T], say func(name, value string)) {
	count := func(distances []T, counts func(T) bool) string {
		n := 0
		for _, d := range distances {
			if counts(d) {
				n++
			}
		}
		return strconv.Itoa(bsp.AllReduce(g.Peer(), n, bsp.Sum))
	}
	switch infinity := graph.Infinity[T](); {
	case o.Each:
	case len(o.Target) > 1:
		var own []T
		for _, v := range ownedAmong(g, r.Path) {
			own = append(own, r.Distance[v])
		}
		say("targets not reached", count(own, func(d T) bool { return d == infinity }))
	case r.Path == nil:
		say("reached", count(r.Distance, func(d T) bool { return d != infinity }))
	case r.Reached:
		say("edges on the path", strconv.Itoa(len(r.Path)-1))
	case o.Within != nil:
		say("path", fmt.Sprintf("none within %g", *o.Within))
	default:
		say("path", "none: the target cannot be reached")
	}
}
