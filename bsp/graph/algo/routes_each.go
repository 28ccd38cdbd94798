package algo

// The distances from each of many sources, as rows. Each task writes the rows of a range of the sources.

import (
	"cmp"
	"math"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// An arrival is a vertex with its distance.
type arrival struct {
	Distance float64
	ID       graph.Key
	Search   uint32
}

func (a arrival) compare(b arrival) int {
	switch {
	case a.Distance < b.Distance:
		return -1
	case a.Distance > b.Distance:
		return 1
	}
	return cmp.Compare(a.ID, b.ID)
}

// digit returns a byte of what [arrival.compare] compares, counted from the least significant. The bits of a distance
// order as it does, since none is negative.
func (a arrival) digit(place int) uint8 {
	if place < 4 {
		return uint8(a.ID >> (8 * place))
	}
	return uint8(math.Float64bits(a.Distance) >> (8 * (place - 4)))
}

// sortArrivals orders a list, using and returning some scratch space. A radix sort can skip the bytes in which no two
// differ, and is then eight times faster than comparing.
func sortArrivals(list, spare []arrival) []arrival {
	if len(list) < 256 {
		slices.SortFunc(list, arrival.compare)
		return spare
	}
	var ids graph.Key
	var distances uint64
	for _, a := range list {
		ids, distances = ids|(a.ID^list[0].ID), distances|(math.Float64bits(a.Distance)^math.Float64bits(list[0].Distance))
	}
	spare = slices.Grow(spare[:0], len(list))[:len(list)]
	from, to, differing := list, spare, arrival{Distance: math.Float64frombits(distances), ID: ids}
	for place := range 12 {
		if differing.digit(place) == 0 {
			continue
		}
		var next [257]int
		for _, a := range from {
			next[int(a.digit(place))+1]++
		}
		for digit := range 256 {
			next[digit+1] += next[digit]
		}
		for _, a := range from {
			at := &next[a.digit(place)]
			to[*at] = a
			*at++
		}
		from, to = to, from
	}
	copy(list, from)
	return spare
}

// nowhere is farther than any vertex.
var nowhere = arrival{Distance: math.Inf(1), ID: graph.NoKey}

func (a arrival) nearer(b arrival) arrival {
	if b.compare(a) < 0 {
		return b
	}
	return a
}

// routesFromEach returns rows in order of source, distance and id. It is collective.
func routesFromEach[T graph.Number](g *graph.Graph, o RouteOptions, sources, targets []graph.Key) (rows RouteRows[T]) {
	p, b, ownTargets := g.Peer(), boundsOf(g, o, targets), ownedAmong(g, targets)
	whole := len(targets) > 0 && o.Top == 0 && o.Within == nil // a table of distances has no gaps

	// The tasks' sources take turns, so that each task gets its share of any batch's rows.
	slices.Sort(sources)
	var order []int
	for place, share := 0, (len(sources)+p.Size()-1)/p.Size(); place < share; place++ {
		for i := place; i < len(sources); i += share {
			order = append(order, i)
		}
	}
	c := dijkstraCampaign(g, b, len(order), func(number int) graph.Key { return sources[order[number]] })
	found, spare := make([][]arrival, searchesPerStep), make([][]arrival, g.Cores())
	c.finish = func(searches []*dijkstra, first int) error {
		out := make([][]arrival, p.Size())
		for i, s := range searches {
			home := &out[homeOf(p, order[first+i], len(sources))]
			add := func(v graph.Vertex, d float64) {
				if b.wanted == nil || b.wanted[v] {
					*home = append(*home, arrival{d, g.Key(v), uint32(i)})
				}
			}
			if p.Activity(int64(len(s.touched)), 0); whole {
				for _, v := range ownTargets {
					add(v, s.distance[v])
				}
			} else {
				s.reached(add)
			}
			found[i] = found[i][:0]
		}
		for _, list := range bsp.AllToAll(p, out) {
			for _, a := range list {
				found[a.Search] = append(found[a.Search], a)
			}
		}
		g.Parallel(len(searches), func(core, i int) { spare[core] = sortArrivals(found[i], spare[core]) })
		for i, list := range found[:len(searches)] {
			rows.add(g, sources[order[first+i]], list[:min(len(list), b.enough)])
		}
		return nil
	}
	p.Fail(c.complete(g, &rows))
	return rows
}

func (r *RouteRows[T]) add(g *graph.Graph, source graph.Key, arrivals []arrival) {
	ids, distances := make([]graph.Key, len(arrivals)), slices.Repeat([]T{graph.Infinity[T]()}, len(arrivals))
	for i, a := range arrivals {
		if ids[i] = a.ID; a.Distance <= math.MaxFloat64 {
			distances[i] = T(a.Distance)
		}
	}
	r.Source = graph.Append(g, r.Source, slices.Repeat([]graph.Key{source}, len(ids))...)
	r.ID, r.Distance = graph.Append(g, r.ID, ids...), graph.Append(g, r.Distance, distances...)
}

// boundsOf is collective.
func boundsOf(g *graph.Graph, o RouteOptions, targets []graph.Key) *bounds {
	b := &bounds{within: o.radius(), enough: cmp.Or(o.Top, math.MaxInt), lightest: 1}
	heaviest := 1.0
	if g.Out.Weighted() {
		b.lightest, heaviest = math.Inf(1), 0
		for v := range g.Owned() {
			for _, weight := range g.Out.Weights(v) {
				b.lightest, heaviest = min(b.lightest, weight), max(heaviest, weight)
			}
		}
		b.lightest, heaviest = bsp.AllReduce(g.Peer(), b.lightest, bsp.Min), bsp.AllReduce(g.Peer(), heaviest, bsp.Max)
	}
	if len(targets) > 0 {
		b.enough, b.wanted = min(b.enough, len(targets)), make([]bool, g.Owned())
		for _, v := range ownedAmong(g, targets) {
			b.wanted[v] = true
		}
	} else if o.Top > 0 && o.Top < g.Vertices() {
		// Hubs come first among the vertices. The N nearest lie within N edges, so sums round by less than the slack.
		hubs := g.Select(func(v graph.Vertex) bool { return g.Out.Degree(v) > 2*o.Top+32 })
		if len(hubs) > 0 {
			b.shortRows = make([]weightedRow, hubs[len(hubs)-1]+1)
		}
		slack := float64(o.Top+1) * 0x1p-50 * heaviest
		g.Parallel(len(b.shortRows), func(_, v int) { b.shortRows[v] = shortRow(g, graph.Vertex(v), o.Top, slack, b.lightest > slack) })
	}
	return b
}

// shortRow returns those of v's edges that can lead to one of the n nearest vertices of a search, so that a hub
// does not cost each search its whole row. They are the n lightest, and those within a slack for rounding. Of
// edges of one weight only the n to the least ids count, if every further edge is sure to add to a distance.
func shortRow(g *graph.Graph, v graph.Vertex, n int, slack float64, edgesAdd bool) (row weightedRow) {
	all := weightedRow{g.Out.Of(v), g.Out.Weights(v)}
	if len(all.neighbours) <= n {
		return all
	}
	edges := make([]arrival, len(all.neighbours))
	for i, u := range all.neighbours {
		edges[i] = arrival{weightAt(all.weights, i), g.Key(u), uint32(i)}
	}
	slices.SortFunc(edges, arrival.compare)
	for i, e := range edges {
		if e.Distance <= edges[n-1].Distance+slack && (i < n || edges[i-n].Distance < e.Distance || !edgesAdd) {
			row.neighbours, row.weights = append(row.neighbours, all.neighbours[e.Search]), append(row.weights, e.Distance)
		}
	}
	return row
}
