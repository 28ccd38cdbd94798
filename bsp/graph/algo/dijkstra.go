package algo

// Dijkstra's search, as one of a crew. Each task settles its own vertices up to the horizon, and does so
// again for those to which another task then finds a shorter way.

import (
	"math"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// bounds say where all the searches of a campaign may stop.
type bounds struct {
	within float64 // finite
	// A search ends at the distance at which it has found enough of the wanted vertices, which are all if that is nil.
	enough int
	wanted []bool
	// lightest is no more than any edge's length.
	lightest float64
	// shortRows stand in for the rows of some hubs.
	shortRows []weightedRow
}

type weightedRow struct {
	neighbours []graph.Vertex
	weights    []float64
}

func unbounded() *bounds { return &bounds{within: math.MaxFloat64, enough: math.MaxInt} }

// A dijkstra is one task's part of the search from one source.
type dijkstra struct {
	*bounds
	g *graph.Graph
	// distance is final up to the limit once the search has ended. A mirror has the least that it was offered.
	distance []float64
	touched  []graph.Vertex // those with a distance
	turns    []uint8
	queue    *radixHeap
	taken    []graph.Vertex
	offers   []vertexOffer
	unsent   []vertexOffer
	outbox   outbox[float64]
	front    front
	effort   effort
}

type vertexOffer struct {
	v        graph.Vertex
	distance float64
}

// front is how far a search has come, on one task or on all.
type front struct {
	Nearest  float64 // no waiting vertex is nearer
	Limit    float64 // no farther vertex is of interest
	Found    int     // wanted vertices
	Farthest float64 // none of those is farther
}

func newDijkstra(g *graph.Graph, b *bounds) *dijkstra {
	queue := newRadixHeap(g)
	return &dijkstra{bounds: b, g: g, queue: queue, distance: queue.Distance, turns: make([]uint8, g.Owned())}
}

// begin forgets the last search, and starts one from a vertex of any task.
func (s *dijkstra) begin(source graph.Key) {
	for _, v := range s.touched {
		if s.distance[v] = math.Inf(1); v < s.g.Owned() {
			s.turns[v] = 0
		}
	}
	s.touched, s.front = s.touched[:0], front{Limit: s.within}
	s.queue.clear()
	if v, ok := s.g.Vertex(source); ok {
		s.offer(v, 0)
	}
}

func (s *dijkstra) offer(v graph.Vertex, d float64) {
	old := s.distance[v]
	if d >= old || d > s.front.Limit {
		return
	}
	if s.distance[v] = d; old > math.MaxFloat64 {
		s.touched = append(s.touched, v)
	}
	if v < s.g.Owned() {
		s.queue.push(v, d)
	} else {
		s.unsent = append(s.unsent, vertexOffer{v, d})
	}
}

// settle passes on the distances up to a horizon, nearest first. To take a narrow band of them at once spares
// the queue most of its work, unless that has work redone or runs past the nearest few.
func (s *dijkstra) settle(horizon, band float64) (work int) {
	s.effort = effort{}
	for d := s.queue.nearest(); d <= min(horizon, s.front.Limit); d = s.queue.nearest() {
		if s.enough < math.MaxInt || s.effort.wasteful() {
			band = 0
		}
		s.taken = s.queue.take(s.taken[:0], min(d+band, horizon), s.g.Out)
		for _, v := range s.taken {
			s.passOn(v)
		}
		for _, o := range s.offers {
			s.offer(o.v, o.distance)
		}
		s.offers = s.offers[:0]
	}
	for _, o := range s.unsent {
		if o.distance == s.distance[o.v] {
			s.outbox.post(s.g.Key(o.v), o.distance)
		}
	}
	s.unsent, s.effort.Beyond = s.unsent[:0], s.queue.nearest() <= s.front.Limit
	return s.effort.Work
}

func (s *dijkstra) passOn(v graph.Vertex) {
	distance, d := s.distance, s.distance[v]
	if s.turns[v] == 0 && (s.wanted == nil || s.wanted[v]) {
		s.front.Found, s.front.Farthest = s.front.Found+1, max(s.front.Farthest, d)
		s.tighten(s.front)
	}
	row, weights := s.g.Out.Of(v), s.g.Out.Weights(v)
	if d+s.lightest > s.front.Limit {
		row = nil
	} else if int(v) < len(s.shortRows) {
		row, weights = s.shortRows[v].neighbours, s.shortRows[v].weights
	}
	s.effort.count(&s.turns[v], len(row))
	if weights == nil {
		for _, u := range row {
			if d+1 < distance[u] {
				s.offer(u, d+1)
			}
		}
		return
	}
	// Which offers are better cannot be predicted, so they are first listed without a branch.
	n := len(s.offers)
	offers := slices.Grow(s.offers, len(row))[:n+len(row)]
	for i, weight := range weights[:len(row)] {
		u := row[i]
		offers[n] = vertexOffer{u, d + weight}
		n += oneIf(d+weight < distance[u])
	}
	s.offers = offers[:n]
}

// tighten lowers the limit once enough has been found. Distances only fall, so those vertices stay within it.
func (s *dijkstra) tighten(f front) {
	if s.front.Limit = f.Limit; f.Found >= s.enough {
		s.front.Limit = min(f.Limit, f.Farthest)
	}
}

// crewProgress is what the tasks agree on after each round.
type crewProgress struct {
	Fronts []front
	Effort effort
}

func (a crewProgress) and(b crewProgress) crewProgress {
	for i, f := range b.Fronts {
		own := a.Fronts[i]
		a.Fronts[i] = front{min(own.Nearest, f.Nearest), min(own.Limit, f.Limit), own.Found + f.Found, max(own.Farthest, f.Farthest)}
	}
	return crewProgress{a.Fronts, a.Effort.and(b.Effort)}
}

// findDistances takes the searches of a crew to their ends. The part of each that is a dijkstra comes from a function.
func findDistances[S any](c *crew[S], usual float64, of func(S) *dijkstra) {
	if c.g.Peer().Size() == 1 {
		c.step(func(s S) int { return of(s).settle(math.MaxFloat64, usual) })
		return
	}
	for reach, going := usual, true; going; {
		c.step(func(s S) int { return of(s).settle(of(s).front.Nearest+reach, usual) })
		relay(c, func(s S) *outbox[float64] { return &of(s).outbox }, func(s S, v graph.Vertex, d float64) { of(s).offer(v, d) })
		all := crewProgress{Fronts: make([]front, len(c.searches))}
		for i, search := range c.searches {
			s, sum := of(search), all.Effort
			s.front.Nearest = s.queue.nearest()
			all.Fronts[i], all.Effort = s.front, effort{sum.Work + s.effort.Work, sum.Redone + s.effort.Redone, sum.Beyond || s.effort.Beyond}
		}
		all = agree(c, all, crewProgress.and)
		reach, going = all.Effort.nextReach(reach, usual), false
		for i, search := range c.searches {
			s := of(search)
			s.tighten(all.Fronts[i])
			s.front.Nearest = all.Fronts[i].Nearest
			going = going || s.front.Nearest <= s.front.Limit
		}
	}
}

// reached calls visit for the owned vertices that the search has settled, in no fixed order.
func (s *dijkstra) reached(visit func(v graph.Vertex, distance float64)) {
	for _, v := range s.touched {
		if v < s.g.Owned() && s.distance[v] <= s.front.Limit {
			visit(v, s.distance[v])
		}
	}
}

// dijkstraCampaign returns a campaign that lacks only its finish. It is collective.
func dijkstraCampaign(g *graph.Graph, b *bounds, searches int, source func(number int) graph.Key) campaign[*dijkstra] {
	usual := usualReach(g)
	return campaign[*dijkstra]{
		searches:  searches,
		newSearch: func() *dijkstra { return newDijkstra(g, b) },
		start:     func(s *dijkstra, number int) { s.begin(source(number)) },
		run:       func(c *crew[*dijkstra]) { findDistances(c, usual, func(s *dijkstra) *dijkstra { return s }) },
	}
}
