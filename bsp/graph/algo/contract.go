package algo

import (
	"cmp"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
)

// Two ways lead from a level to the next. A contraction adds up the edges between each two parts, and builds a graph
// of them over all tasks. But if the parts are small, few edges merge, and the build takes longer than all the moves.
// So then a lone task only collapses them: it joins their members' rows end to end, in a fifth of the time.
// Both give the same moves, but for rounding.

// A nextLevel is what one superstep leaves for the next.
type nextLevel struct {
	Edges edgeList
	// Start has the community of each vertex, unless all start alone.
	Start []graph.Message[graph.Key]
	// Ascent has no gauge if the level is to be its own.
	Ascent ascent
}

// contracted is the view of the levels above the input.
var contracted = weightedIf(true, graph.Options{Undirected: true})

// build returns the level, and the community that each vertex starts in. It is collective.
func (n *nextLevel) build(input *level) (*level, []graph.Key, error) {
	g, err := n.Edges.build(input.Graph, contracted)
	if err != nil {
		return nil, nil, err
	}
	l := newLevel(g, input.resolution)
	l.small, l.ascent, l.Gauge = input.small, n.Ascent, cmp.Or(n.Ascent.Gauge, l.Gauge)
	return l, n.labels(g), nil
}

func (n *nextLevel) labels(g *graph.Graph) []graph.Key {
	label := ownKeys(g)
	for v, community := range graph.Deliver(g, n.Start) {
		label[v] = community
	}
	return label
}

// collapsedRows have repeats, but no self loops. So a row may end before the next one starts.
type collapsedRows struct {
	span    []struct{ from, to int }
	targets []graph.Vertex
	weights []float64 // nil if all are 1
	loop    []float64
}

func (c *collapsedRows) row(v graph.Vertex) ([]graph.Vertex, []float64) {
	s := c.span[v]
	if c.weights == nil {
		return c.targets[s.from:s.to], nil
	}
	return c.targets[s.from:s.to], c.weights[s.from:s.to]
}

// collapse is [level.contract] and [nextLevel.build] in one, for a job of one task.
func (n *nextLevel) collapse(below *level, part []graph.Key, parts int) (*level, []graph.Key, error) {
	g, err := graph.Build(below.Peer(), graph.Options{Undirected: true}, func(add func(*graphio.Batch) error) error {
		ids := make([]int64, parts)
		for id := range ids {
			ids[id] = int64(id)
		}
		return add(&graphio.Batch{Vertices: ids})
	})
	if err != nil {
		return nil, nil, err
	}
	l, c := newLevel(g, below.resolution), &collapsedRows{span: make([]struct{ from, to int }, parts), loop: make([]float64, parts)}
	l.collapsed, l.ascent, l.volume, l.small = c, n.Ascent, below.volume, below.small
	within, size, weighted := graph.Fill(below.Graph, graph.Vertex(0)), 0, false
	for u := range below.Owned() {
		row, weights := below.row(u)
		within[u], _ = g.Vertex(part[u])
		c.span[within[u]].to += len(row)
		weighted = weighted || weights != nil
	}
	for v, s := range c.span {
		c.span[v].from, c.span[v].to, size = size, size, size+s.to
	}
	if c.targets = graph.Large[graph.Vertex](g, size); weighted {
		c.weights = graph.Large[float64](g, size)
	}
	members, start := sortInto(parts, allOwned(below.Graph), func(u graph.Vertex) int { return int(within[u]) })
	l.pieces(func(first, last graph.Vertex) {
		for u := range below.fetching(members[start[first]:start[last]]) {
			v := within[u]
			end, inside := c.span[v].to, 0.0 // An edge inside a part is met at both its ends.
			row, weights := below.row(u)
			kept := relabel(c.targets[end:end+len(row)], row, within, v)
			if weights == nil {
				inside += float64(len(row) - kept)
			}
			next := end
			for i, weight := range weights {
				isInside := oneIf(within[row[i]] == v)
				c.weights[next], next, inside = weight, next+1-isInside, inside+float64(float64(isInside)*weight)
			}
			c.span[v].to, l.degree[v] = end+kept, l.degree[v]+below.degree[u]
			c.loop[v] += below.loop(u) + (inside-below.loopInRow(u))/2
		}
	})
	return l, n.labels(g), nil
}

// relabel copies the vertices of the next level that a row leads to, but for one, and returns their number.
// Inlined, its loop runs out of registers.
//
//go:noinline
func relabel(to, row, within []graph.Vertex, but graph.Vertex) (n int) {
	for _, u := range row {
		to[n] = within[u]
		n += oneIf(within[u] != but)
	}
	return n
}

// contract adds up the edges of the owned vertices by the parts that they join. Every part gets a self
// loop for the edges inside it, if only of no weight, so that none is missing from the next level.
func (l *level) contract(part []graph.Key, parts int) (edges edgeList) {
	const pieceWork = 1 << 15
	s, of := newSlots(l.Graph, part)
	rest, _ := sortInto(len(s.name), allOwned(l.Graph), func(v graph.Vertex) int { return int(of[v]) })
	// The cores take a few pieces each at a time, so that little waits to join the list.
	pieces := make([]contraction, 4*l.Cores())
	for len(rest) > 0 {
		n := 0
		for ; n < len(pieces) && len(rest) > 0; n++ {
			end := 0
			for work := 0; end < len(rest) && (work < pieceWork || work < 8*pieceWork && of[rest[end]] == of[rest[end-1]]); end++ {
				row, _ := l.row(rest[end])
				work += 1 + len(row)
			}
			pieces[n].members, rest = rest[:end], rest[end:]
		}
		l.Parallel(n, func(core, i int) { pieces[i].list(l, of, s.name, parts, l.ties[core]) })
		for _, piece := range pieces[:n] {
			edges.Ends.add(l.Graph, piece.ends...)
			edges.Weights.add(l.Graph, piece.weights...)
		}
	}
	return edges
}

// A contraction is the edges that some vertices add to the next level.
type contraction struct {
	members []graph.Vertex // part by part
	ends    [][2]graph.Key
	weights []float64
}

func (c *contraction) list(l *level, of []slot, name []graph.Key, parts int, t *ties) {
	c.ends, c.weights = c.ends[:0], c.weights[:0]
	for rest := c.members; len(rest) > 0; {
		own, members, degree := of[rest[0]], 0, 0
		for ; members < len(rest) && of[rest[members]] == own; members++ {
			row, _ := l.row(rest[members])
			degree += len(row)
		}
		t.reset(min(degree, parts))
		inside := 0.0 // counts each edge twice
		for v := range l.fetching(rest[:members]) {
			row, weights := l.row(v)
			inside += 2*l.loop(v) - l.loopInRow(v)
			t.add(row, weights, of, nil, 0)
		}
		inside += t.take(own)
		for _, to := range t.drain(0) {
			if other := name[to.group()]; other > name[own] { // An edge is seen from both its ends, and left to the lesser part.
				c.ends, c.weights = append(c.ends, [2]graph.Key{name[own], other}), append(c.weights, to.weight)
			}
		}
		c.ends, c.weights, rest = append(c.ends, [2]graph.Key{name[own], name[own]}), append(c.weights, inside/2), rest[members:]
	}
}
