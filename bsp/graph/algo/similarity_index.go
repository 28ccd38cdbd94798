package algo

// The best matches of a query among one task's vertices, by Turtle and Flood's MaxScore.
//
// The vertices have places in an order in which, of two with the same overlap, the earlier is the better match. Each
// neighbour of the query has a list of the places that point to it, and the lists are added up a window of places
// at a time. The matches so far tell which overlap is hopeless in all later places. The longest lists, as far as they
// add up to no more than that, bring no candidates, and are only searched for those of the others. So a leaf of
// a star reads the head of the hub's list and no more.

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

type neighbourIndex struct {
	g *graph.Graph
	SimilarityOptions
	metric
	known keyTable // numbers keys as the graph does its vertices
	// candidates has the owned vertex at each place.
	candidates []candidate
	// The list of the known vertex w is places[starts[w]:starts[w+1]], which ascends.
	starts   []int64
	places   []uint32
	matchers []*matcher // for each core
}

type candidate struct {
	key    graph.Key
	degree uint32
}

// newNeighbourIndex is collective.
func newNeighbourIndex(g *graph.Graph, o SimilarityOptions) *neighbourIndex {
	x := &neighbourIndex{g: g, SimilarityOptions: o, metric: newMetric(g, o.Metric), starts: make([]int64, int(g.Known())+1)}
	x.known.reset(int(g.Known()))
	for v := range g.Known() {
		x.known.add(g.Key(v))
	}
	vertices := sortVertices(g, g.Select(func(v graph.Vertex) bool { return g.Out.Degree(v) > 0 }), func(v graph.Vertex) uint32 {
		if x.byDegree {
			return uint32(g.Out.Degree(v))
		}
		return 0
	})
	for v := range g.Owned() {
		for _, w := range g.Out.Of(v) {
			x.starts[w]++
		}
	}
	for w := range g.Known() {
		x.starts[w+1] += x.starts[w]
	}
	x.places, x.candidates = graph.Large[uint32](g, int(x.starts[g.Known()])), make([]candidate, len(vertices))
	for place, v := range slices.Backward(vertices) {
		x.candidates[place] = candidate{g.Key(v), uint32(g.Out.Degree(v))}
		for _, w := range g.Out.Of(v) {
			x.starts[w]--
			x.places[x.starts[w]] = uint32(place)
		}
	}
	for range g.Cores() {
		x.matchers = append(x.matchers, &matcher{
			neighbourIndex: x, overlap: make([]uint64, len(vertices)), touched: make([]uint32, 0, len(vertices)+1),
		})
	}
	return x
}

// answer returns the best matches of each task's queries, in their order.
func (x *neighbourIndex) answer(queries [][]graph.Key) [][]match {
	type piece struct {
		task    int
		queries []graph.Key
	}
	const pieceWords = 256
	var pieces []piece
	for task, list := range queries {
		for end := 0; len(list) > 0; {
			if end += 2 + int(list[end+1]); end >= pieceWords || end == len(list) {
				pieces, list, end = append(pieces, piece{task, list[:end]}), list[end:], 0
			}
		}
	}
	found := make([][]match, len(pieces))
	x.g.Parallel(len(pieces), func(core, i int) {
		m := x.matchers[core]
		m.found = m.found[:0]
		for list := pieces[i].queries; len(list) > 0; list = list[2+list[1]:] {
			m.found = append(m.found, m.search(list[0], list[2:2+list[1]])...)
		}
		found[i] = slices.Clone(m.found)
	})
	answers := make([][]match, len(queries))
	for task := range answers {
		n := sort.Search(len(pieces), func(i int) bool { return pieces[i].task > task })
		answers[task], pieces, found = slices.Concat(found[:n]...), pieces[n:], found[n:]
	}
	return answers
}

// A matcher is one core's means to answer queries.
type matcher struct {
	*neighbourIndex
	query   candidate
	lists   []placeList
	overlap []uint64 // by place
	touched []uint32 // the places with an overlap
	// best has the matches that beat bar, which is the last of some Top matches, or else no match at all.
	best  []match
	bar   match
	found []match
	// read counts the places that were added up, which is the measure of the work.
	read int64
}

// A placeList is what is left to read of a neighbour's list.
type placeList struct {
	places []uint32
	weight uint64
}

// cut removes the places before end, and returns them.
func (l *placeList) cut(end uint32) (head []uint32) {
	n := len(l.places)
	if n > 0 && l.places[n-1] >= end {
		n, _ = slices.BinarySearch(l.places, end)
	}
	head, l.places = l.places[:n], l.places[n:]
	return head
}

// search returns the best matches of a vertex, which are good until the next call.
func (m *matcher) search(id graph.Key, neighbours []graph.Key) []match {
	m.query, m.lists, m.best, m.bar = candidate{id, uint32(len(neighbours))}, m.lists[:0], m.best[:0], match{}
	for _, key := range neighbours {
		if w, ok := m.known.find(key); ok {
			list := placeList{m.places[m.starts[w]:m.starts[w+1]], 1}
			if m.weights != nil {
				list.weight = m.weights[w]
			}
			m.lists = append(m.lists, list)
		}
	}
	for from, width := uint32(0), 2*m.Top+8; int(from) < len(m.candidates); {
		hopeless := m.hopeless(from)
		if m.byDegree && uint64(m.candidates[from].degree) <= hopeless { // An overlap is at most a degree.
			from = uint32(sort.Search(len(m.candidates), func(i int) bool { return uint64(m.candidates[i].degree) > hopeless }))
			for i := range m.lists {
				m.lists[i].cut(from)
			}
		} else {
			from, width = m.addWindow(width, hopeless), 4*width
		}
	}
	return m.best
}

// hopeless returns the greatest overlap with which no vertex from a place on can beat the bar.
func (m *matcher) hopeless(from uint32) uint64 {
	if m.bar.Score == 0 {
		return 0
	}
	total := 0
	for _, l := range m.lists {
		total += int(l.weight)
	}
	return uint64(sort.Search(total, func(i int) bool {
		first, overlap := m.candidates[from], uint64(i+1)
		if m.byDegree && uint64(first.degree) < overlap {
			first = candidate{degree: uint32(overlap)}
		}
		return m.match(first, overlap).beats(m.bar)
	}))
}

func (m *matcher) match(c candidate, overlap uint64) match {
	return match{m.query.key, c.key, m.score(float64(int64(overlap)), float64(m.query.degree), float64(c.degree))}
}

// addWindow finds the matches up to where some list has given width candidates, and returns that place.
func (m *matcher) addWindow(width int, hopeless uint64) (end uint32) {
	minor, rest := 0, uint64(0) // the lists that bring no candidates, and their weight
	if hopeless > 0 {
		slices.SortFunc(m.lists, func(a, b placeList) int { return cmp.Compare(len(b.places), len(a.places)) })
		for ; minor < len(m.lists) && rest+m.lists[minor].weight <= hopeless; minor++ {
			rest += m.lists[minor].weight
		}
	}
	end = math.MaxUint32
	for _, l := range m.lists[minor:] {
		if len(l.places) > width {
			end = min(end, l.places[width])
		}
	}
	for i := minor; i < len(m.lists); i++ {
		places := m.lists[i].cut(end)
		m.touched, m.read = addOverlap(m.overlap, m.touched, places, m.lists[i].weight), m.read+int64(len(places))
	}
	for i := minor - 1; i >= 0; i-- {
		places, weight := m.lists[i].cut(end), m.lists[i].weight
		if len(places) > len(m.touched) {
			m.dropUpTo(hopeless - rest)
		}
		m.addToTouched(places, weight)
		rest -= weight
	}
	m.dropUpTo(hopeless)
	for _, place := range m.touched {
		if found := m.match(m.candidates[place], m.overlap[place]); found.beats(m.bar) && m.allows(found.Other) {
			if m.best = append(m.best, found); len(m.best) == 2*m.Top {
				m.raiseBar()
			}
		}
		m.overlap[place] = 0
	}
	m.touched = m.touched[:0]
	m.raiseBar()
	return end
}

// addOverlap has no branch that depends on the data, so touched must have room for one more than it can get.
func addOverlap(overlap []uint64, touched, places []uint32, weight uint64) []uint32 {
	n, touched := len(touched), touched[:cap(touched)]
	for _, place := range places {
		before := overlap[place]
		touched[n], overlap[place] = place, before+weight
		n += int((before - 1) >> 63)
	}
	return touched[:n]
}

// addToTouched adds a weight to those of some places that have an overlap, from whichever side is cheaper.
func (m *matcher) addToTouched(places []uint32, weight uint64) {
	const searchCost = 32
	overlap := m.overlap
	if len(places) < searchCost*len(m.touched) {
		for _, place := range places {
			overlap[place] += weight & uint64(-int64(overlap[place])>>63)
		}
		return
	}
	for _, place := range m.touched {
		if _, ok := slices.BinarySearch(places, place); ok {
			overlap[place] += weight
		}
	}
}

// dropUpTo forgets the places that have at most some overlap.
func (m *matcher) dropUpTo(most uint64) {
	if most == 0 {
		return
	}
	n, touched, overlap := 0, m.touched, m.overlap
	for _, place := range touched {
		kept := (most - overlap[place]) >> 63
		touched[n], overlap[place] = place, overlap[place]*kept
		n += int(kept)
	}
	m.touched = touched[:n]
}

func (m *matcher) raiseBar() {
	if m.best = bestMatches(m.best, m.Top); len(m.best) == m.Top {
		m.bar = m.best[m.Top-1]
	}
}

// allows reports whether an owned vertex may be a match for the query.
func (m *matcher) allows(other graph.Key) bool {
	if other == m.query.key || !m.New {
		return other != m.query.key
	}
	u, known := m.known.find(m.query.key)
	v, _ := m.g.Vertex(other)
	has := func(rows *graph.Rows) bool {
		_, ok := slices.BinarySearch(rows.Of(v), graph.Vertex(u))
		return ok
	}
	return !known || !has(m.g.Out) && (!m.g.Directed() || !has(m.g.In))
}

// sortVertices orders owned vertices by a number, and then by key.
func sortVertices(g *graph.Graph, vertices []graph.Vertex, by func(graph.Vertex) uint32) []graph.Vertex {
	order := make([]uint64, len(vertices))
	for i, v := range vertices {
		order[i] = uint64(by(v))<<32 | uint64(g.Key(v))
	}
	slices.Sort(order)
	for i, word := range order {
		vertices[i], _ = g.Vertex(graph.Key(word))
	}
	return vertices
}
