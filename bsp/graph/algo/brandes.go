package algo

// Brandes's search in a graph without weights, where a level's paths are all counted once the level before is done.

import (
	"math"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

const unvisited = math.MaxUint32

// A levelSearch is one task's part of the search from one source.
type levelSearch struct {
	g       *graph.Graph
	weight  []float64
	depth   []uint32
	sum     []huge         // what the last level has sent to each vertex
	touched []graph.Vertex // the vertices with a sum
	visits  []pathVisit    // in order of depth
	levels  []int          // where each depth starts in visits
	outbox  outbox[huge]
}

func newLevelSearch(g *graph.Graph, weight []float64) *levelSearch {
	return &levelSearch{g: g, weight: weight, depth: graph.Fill(g, uint32(unvisited)), sum: graph.Fill(g, huge{})}
}

func (s *levelSearch) begin(source graph.Key) {
	if v, ok := s.g.Vertex(source); ok {
		s.add(v, huge{Digits: 1})
	}
}

func (s *levelSearch) addTo(centrality []float64, times float64) arrival {
	s.g.Peer().Activity(int64(len(s.visits)), 0)
	for _, visit := range s.visits {
		if s.depth[visit.v] > 0 {
			centrality[visit.v] += float64(times * visit.share)
		}
		s.depth[visit.v] = unvisited
	}
	s.visits, s.levels = s.visits[:0], s.levels[:0]
	return nowhere
}

// runLevelSearches takes searches out from their sources and back, a level at a time.
func runLevelSearches(c *crew[*levelSearch]) {
	depth := uint32(0)
	exchange := func(at uint32) {
		relay(c, (*levelSearch).mirrorSums, func(s *levelSearch, v graph.Vertex, x huge) {
			if s.depth[v] == at {
				s.add(v, x)
			}
		})
	}
	for ; agree(c, c.step(func(s *levelSearch) int { return s.advance(depth) }), bsp.Sum) > 0; depth++ {
		exchange(unvisited)
	}
	for depth--; depth > 0; depth-- {
		c.step(func(s *levelSearch) int { return s.retreat(depth) })
		exchange(depth - 1)
	}
}

// mirrorSums moves the sums in mirrors to the outbox.
func (s *levelSearch) mirrorSums() *outbox[huge] {
	s.touched = slices.DeleteFunc(s.touched, func(v graph.Vertex) bool {
		if v >= s.g.Owned() {
			s.outbox.post(s.g.Key(v), s.sum[v])
			s.sum[v] = huge{}
		}
		return v >= s.g.Owned()
	})
	return &s.outbox
}

type pathVisit struct {
	v     graph.Vertex
	paths huge    // from the source
	share float64 // of the paths from the source to all other vertices
}

// advance visits the vertices that the last level reached, and passes their numbers of paths on.
func (s *levelSearch) advance(depth uint32) (work int) {
	s.levels = append(s.levels, len(s.visits))
	for _, v := range s.touched {
		if s.weight[v] > 0 {
			s.depth[v], s.visits = depth, append(s.visits, pathVisit{v: v, paths: s.sum[v].tidy()})
		}
		s.sum[v] = huge{}
	}
	s.touched = s.touched[:0]
	for _, visit := range s.visits[s.levels[depth]:] {
		work += 1 + s.send(s.g.Out.Of(visit.v), unvisited, visit.paths)
	}
	return work
}

// retreat settles the shares of a level. Each path to a vertex carries an equal part of them back.
func (s *levelSearch) retreat(depth uint32) (work int) {
	for i := s.levels[depth]; i < s.levels[depth+1]; i++ {
		visit := &s.visits[i]
		v, paths := visit.v, visit.paths
		visit.share, s.sum[v] = math.Ldexp(paths.Digits*s.sum[v].Digits, paths.Shift+s.sum[v].Shift), huge{}
		if depth > 1 {
			work += s.send(s.g.In.Of(v), depth-1, huge{(s.weight[v] + visit.share) / paths.Digits, -paths.Shift})
		}
	}
	s.touched = slices.DeleteFunc(s.touched, func(v graph.Vertex) bool { return v < s.g.Owned() })
	return work
}

// send adds x to the sums of the vertices at a depth, and of the mirrors, whose depth is not known here.
func (s *levelSearch) send(row []graph.Vertex, depth uint32, x huge) (work int) {
	depths, owned := s.depth, s.g.Owned()
	for _, u := range row {
		if depths[u] == depth || u >= owned {
			s.add(u, x)
		}
	}
	return len(row)
}

func (s *levelSearch) add(v graph.Vertex, x huge) {
	switch sum := &s.sum[v]; {
	case sum.Digits == 0:
		*sum, s.touched = x, append(s.touched, v)
	case sum.Shift == x.Shift:
		sum.Digits += x.Digits
	default:
		*sum = sum.plus(x)
	}
}

// A huge is Digits times 2 to the power of Shift. A float64 alone would not do: opposite corners of a grid
// with 520 vertices a side have more shortest paths than it can count.
type huge struct {
	Digits float64
	Shift  int
}

func (x huge) plus(y huge) huge {
	if x.Shift == y.Shift {
		return huge{x.Digits + y.Digits, x.Shift}
	}
	shift := max(x.Shift, y.Shift)
	return huge{math.Ldexp(x.Digits, x.Shift-shift) + math.Ldexp(y.Digits, y.Shift-shift), shift}
}

func (x huge) over(y huge) float64 {
	if x.Shift == y.Shift {
		return x.Digits / y.Digits
	}
	return math.Ldexp(x.Digits/y.Digits, x.Shift-y.Shift)
}

// tidy keeps the digits far from overflow, in big steps so that most sums are of equal shifts.
func (x huge) tidy() huge {
	if x.Digits > 0x1p256 {
		return huge{x.Digits * 0x1p-256, x.Shift + 256}
	}
	return x
}
