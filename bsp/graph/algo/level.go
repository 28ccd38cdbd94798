package algo

import (
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// A level is a graph whose vertices move between communities: the input, or a contraction of the level below.
type level struct {
	*graph.Graph
	resolution float64
	degree     []float64 // of each known vertex, by weight
	volume     float64   // the sum of all degrees
	// small is set in the job of one task that works on a small level and those above it.
	small bool
	ties  []*ties // by core
}

// newLevel is collective.
func newLevel(g *graph.Graph, resolution float64) *level {
	l := &level{Graph: g, resolution: resolution, degree: graph.Fill(g, 0.0)}
	for range g.Cores() {
		l.ties = append(l.ties, new(ties))
	}
	l.volume = g.Sum(func(v graph.Vertex) float64 {
		l.degree[v] = g.Out.Strength(v)
		if i, ok := slices.BinarySearch(g.Out.Of(v), v); ok {
			l.degree[v] += weightAt(g.Out.Weights(v), i)
		}
		return l.degree[v]
	})
	graph.Mirror(g, l.degree)
	return l
}

// A nextLevel is what one superstep leaves for the next.
type nextLevel struct {
	Edges edgeList
	// Start has the community of each vertex, unless all start alone.
	Start []graph.Message[graph.Key]
}

// contracted is the view of the levels above the input.
var contracted = weightedIf(true, graph.Options{Undirected: true})

// build returns the level, and the community that each vertex starts in. It is collective.
func (n *nextLevel) build(input *level) (*level, []graph.Key, error) {
	g, err := n.Edges.build(input.Graph, contracted)
	if err != nil {
		return nil, nil, err
	}
	l, label := newLevel(g, input.resolution), ownKeys(g)
	l.small = input.small
	for v, community := range graph.Deliver(g, n.Start) {
		label[v] = community
	}
	return l, label, nil
}

func (l *level) size() int64 { return int64(l.Vertices()) + l.Edges() }

// loop returns the weight of v's self loop, which its degree counts twice.
func (l *level) loop(v graph.Vertex) float64 { return l.degree[v] - l.Out.Strength(v) }

// pieceSize is the number of vertices whose rows are fetched together.
const pieceSize = 32

// fetch brings the ends of some vertices' rows into the cache. A vertex that is taken by itself waits for memory several times
// in a row. Here those waits overlap, which takes a third off a sweep.
func (l *level) fetch(some []graph.Vertex, t *ties) {
	sum := 0.0
	for _, v := range some {
		sum += l.degree[v] + float64(l.Out.Degree(v))
	}
	for _, v := range some {
		if row := l.Out.Of(v); len(row) > 0 {
			weights := l.Out.Weights(v)
			sum += float64(row[0]^row[len(row)-1]) + weightAt(weights, 0) + weightAt(weights, len(row)-1)
		}
	}
	t.fetched += sum
}

// modularity is that of a community for each vertex. It is collective.
func (l *level) modularity() float64 {
	return l.Sum(func(v graph.Vertex) float64 {
		share := l.degree[v] / l.volume
		return 2*l.loop(v)/l.volume - float64(l.resolution*share*share)
	})
}

// numberParts numbers the parts, each of which is named by one of its vertices, in the order of their names. So in the
// next level each one's id is also its key. It returns the number of each known vertex's part, and their count. It is collective.
func (l *level) numberParts(name []graph.Key) (part []graph.Key, parts int) {
	number, count := graph.Fill(l.Graph, graph.NoKey), 0
	for _, v := range inKeyOrder(l.Graph) {
		if name[v] == l.Key(v) {
			number[v], count = graph.Key(count), count+1
		}
	}
	before, parts := placeAmongTasks(l.Peer(), count)
	for v := range l.Owned() {
		number[v] += graph.Key(before)
	}
	copy(number, graph.Lookup(l.Graph, number, name[:l.Owned()]))
	graph.Mirror(l.Graph, number)
	return number, parts
}

// contract adds up the edges of the owned vertices by the parts that they join. Every part gets a self
// loop for the edges inside it, if only of no weight, so that none is missing from the next level.
func (l *level) contract(part []graph.Key) (edges edgeList) {
	const pieceWork = 1 << 15
	s, of := newSlots(l.Graph, part[:l.Owned()])
	rest, _ := sortInto(len(s.name), inKeyOrder(l.Graph), func(v graph.Vertex) int { return int(of[v]) })
	// The cores take a few pieces each at a time, so that little waits to join the list.
	pieces := make([]contraction, 4*l.Cores())
	for len(rest) > 0 {
		n := 0
		for ; n < len(pieces) && len(rest) > 0; n++ {
			end := 0
			for work := 0; end < len(rest) && (work < pieceWork || work < 8*pieceWork && of[rest[end]] == of[rest[end-1]]); end++ {
				work += 1 + l.Out.Degree(rest[end])
			}
			pieces[n].members, rest = rest[:end], rest[end:]
		}
		l.Parallel(n, func(core, i int) { pieces[i].list(l, part, l.ties[core]) })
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

func (c *contraction) list(l *level, part []graph.Key, t *ties) {
	ends, weights := c.ends[:0], c.weights[:0]
	for rest, fetched := c.members, 0; len(rest) > 0; {
		for ; fetched < min(len(c.members), len(c.members)-len(rest)+pieceSize); fetched += pieceSize {
			l.fetch(c.members[fetched:min(len(c.members), fetched+pieceSize)], t)
		}
		own, members, degree := part[rest[0]], 0, 0
		for ; members < len(rest) && part[rest[members]] == own; members++ {
			degree += l.Out.Degree(rest[members])
		}
		t.reset(min(degree, int(l.Known())))
		inside := 0.0 // counts each edge twice
		for _, v := range rest[:members] {
			inside += l.loop(v)
			// An edge is seen from both its ends, and left to the lesser part.
			addTies(t, l.Out, v, part, sieve{part, own, graph.NoKey})
		}
		for to, weight := range t.drain {
			if graph.Key(to) == own {
				inside += weight
			} else {
				ends, weights = append(ends, [2]graph.Key{own, graph.Key(to)}), append(weights, weight)
			}
		}
		ends, weights, rest = append(ends, [2]graph.Key{own, own}), append(weights, inside/2), rest[members:]
	}
	c.ends, c.weights = ends, weights
}
