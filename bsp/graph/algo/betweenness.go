package algo

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// Betweenness by Brandes's method. A breadth-first search from each source counts the shortest paths to
// every vertex, and on its way back gives each vertex its share of the paths to those beyond it. Several
// searches run side by side, each on one core, and share their exchanges between the tasks.
//
// The exact result for an undirected graph first folds its trees into the vertices they hang from, as
// Baglioni and others do. A pair has only one path through a tree, so sizes are all that is needed there,
// and a star or a path needs no search at all.

// BetweennessOptions are the options of [Betweenness].
type BetweennessOptions struct {
	Samples   int  `least:"1" help:"estimate from 'K' random sources rather than from all"`
	Seed      *int `default:"1" with:"samples" help:"the number 'N' that decides which sources --samples draws"`
	Normalize bool `help:"divide by the number of pairs of other vertices"`
}

// Betweenness returns, for each vertex, the sum over pairs of other vertices of the share of their shortest paths
// that pass through it.
func Betweenness(g *graph.Graph, o BetweennessOptions) ([]float64, error) {
	return betweennessKernel.call(g, o)
}

func (o BetweennessOptions) estimates(g *graph.Graph) bool {
	return 0 < o.Samples && o.Samples < g.Vertices()
}

func betweenness(g *graph.Graph, o BetweennessOptions) ([]float64, error) {
	n, scale := g.Vertices(), 1.0
	var sample map[graph.Key]bool
	if o.estimates(g) {
		sample = sampleKeys(n, o.Samples, *o.Seed)
	}
	if o.Normalize && n > 2 {
		scale /= float64(n-1) * float64(n-2)
	} else if !g.Directed() {
		scale /= 2
	}
	centrality := countPaths(g, sample)
	g.Each(func(v graph.Vertex) {
		// No path from a vertex passes through it, so the other sources stand for the other vertices.
		if others := o.Samples; sample != nil {
			if sample[g.Key(v)] {
				others--
			}
			centrality[v] = centrality[v] / float64(max(others, 1)) * float64(n-1)
		}
		centrality[v] *= scale
	})
	return centrality[:g.Owned()], nil
}

// sourcesPerStep is the number of searches between two barriers.
const sourcesPerStep = 64

// traffic is the state of the count of paths.
type traffic struct {
	Centrality []float64
	// Weight is the number of vertices that each stands for: itself and those folded into it, or none once
	// it is folded.
	Weight []float64
	// Left counts a vertex's neighbours that are not folded, and Others is the exclusive or of their keys,
	// which names the last of them.
	Left   []uint32
	Others []graph.Key
	Leaves []graph.Vertex
}

// countPaths returns, for each owned vertex of a graph without self loops, the sum over ordered pairs of
// other vertices of the share of their shortest paths that pass through it. If sample is not nil, only
// pairs that start at one of its keys count.
func countPaths(g *graph.Graph, sample map[graph.Key]bool) []float64 {
	p, s := g.Peer(), traffic{Centrality: graph.Fill(g, 0.0), Weight: graph.Fill(g, 1.0), Left: degrees(g, g.Out)}
	var reach []int64 // the size of each vertex's component
	if sample == nil && !g.Directed() {
		component := connectedParts(g, graph.Fill(g, graph.Key(0)))
		reach, s.Others = graph.Lookup(g, g.GroupSizes(component), component), graph.Fill(g, graph.Key(0))
		s.Leaves = g.Select(func(v graph.Vertex) bool {
			for _, u := range g.Out.Of(v) {
				s.Others[v] ^= g.Key(u)
			}
			return s.Left[v] == 1
		})
	}
	for range p.Supersteps(&s) {
		if !anyTask(p, len(s.Leaves) > 0) {
			break
		}
		s.foldLeaves(g, reach)
	}
	crew := newSearchCrew(g, s.Weight, g.Select(func(v graph.Vertex) bool {
		return s.Left[v] > 0 && (sample == nil || sample[g.Key(v)])
	}))
	searched := 0
	for range p.Supersteps(&s.Centrality, &searched) {
		if searched == crew.total {
			break
		}
		for end := min(searched+sourcesPerStep, crew.total); searched < end; {
			searched += crew.search(searched, end, s.Centrality)
		}
	}
	for v := range g.Owned() {
		if s.Weight[v] > 1 {
			s.countBranch(v, float64(reach[v])-s.Weight[v], reach[v])
		}
	}
	return s.Centrality
}

// countBranch counts the pairs that start in one branch of v and end in another. Each tree that hangs
// from v is a branch, and all the rest of its component is one more.
func (s *traffic) countBranch(v graph.Vertex, size float64, component int64) {
	s.Centrality[v] += float64(size * (float64(component-1) - size))
}

// foldLeaves folds each leaf into its neighbour, and so on as far as this task's vertices go. It is collective.
func (s *traffic) foldLeaves(g *graph.Graph, reach []int64) {
	type branch struct {
		Root graph.Key
		Size float64
	}
	receive := func(v graph.Vertex, b branch) {
		if s.Left[v] == 0 { // the two ends of a tree's last edge were folded at once
			return
		}
		s.countBranch(v, b.Size, reach[v])
		s.Weight[v] += b.Size
		s.Others[v] ^= b.Root
		if s.Left[v]--; s.Left[v] == 1 {
			s.Leaves = append(s.Leaves, v)
		}
	}
	var remote []graph.Message[branch]
	var folded int64
	for ; len(s.Leaves) > 0; folded++ {
		v := s.Leaves[0]
		if s.Leaves = s.Leaves[1:]; s.Left[v] == 1 {
			b := branch{g.Key(v), s.Weight[v]}
			s.countBranch(v, float64(reach[v])-b.Size, reach[v])
			s.Left[v], s.Weight[v] = 0, 0
			if u, ok := g.Vertex(s.Others[v]); ok {
				receive(u, b)
			} else {
				remote = append(remote, graph.Message[branch]{To: s.Others[v], Value: b})
			}
		}
	}
	g.Peer().Activity(folded, int64(len(remote)))
	for v, b := range graph.Deliver(g, remote) {
		receive(v, b)
	}
}

// A searchCrew runs the searches from all tasks' sources, which it numbers in order of rank.
type searchCrew struct {
	g            *graph.Graph
	sources      []graph.Vertex
	first, total int
	searches     []*pathSearch
}

// newSearchCrew makes a search for each core, and more while they take little memory. It is collective.
func newSearchCrew(g *graph.Graph, weight []float64, sources []graph.Vertex) *searchCrew {
	c := &searchCrew{g: g, sources: sources}
	c.first, c.total = placeAmongTasks(g.Peer(), len(sources))
	width := bsp.AllReduce(g.Peer(), max(g.Cores(), 1<<20/(1+int(g.Known()))), bsp.Min)
	for range min(width, sourcesPerStep, c.total) {
		c.searches = append(c.searches, &pathSearch{
			g: g, weight: weight, depth: graph.Fill(g, uint32(unvisited)), sum: graph.Fill(g, huge{}),
		})
	}
	return c
}

// search adds the paths from some sources to centrality, starting at the one numbered from, and returns how
// many it took. They are added in order, so the width of the crew changes no bit. It is collective.
func (c *searchCrew) search(from, to int, centrality []float64) int {
	g, searches := c.g, c.searches[:min(len(c.searches), to-from)]
	var own []float64
	for i, s := range searches {
		if at := from + i - c.first; at >= 0 && at < len(c.sources) {
			s.add(c.sources[at], huge{Digits: 1})
			own = append(own, s.weight[c.sources[at]])
		}
	}
	weights := slices.Concat(bsp.AllGather(g.Peer(), own)...)
	if g.Peer().Size() == 1 { // no search need wait for another
		g.Parallel(len(searches), func(_, i int) { runSearches(g, searches[i:i+1]) })
	} else {
		runSearches(g, searches)
	}
	for i, s := range searches {
		g.Peer().Activity(int64(len(s.visits)), 0)
		for _, visit := range s.visits {
			if s.depth[visit.v] > 0 {
				centrality[visit.v] += float64(weights[i] * visit.share)
			}
			s.depth[visit.v] = unvisited
		}
		s.visits, s.levels = s.visits[:0], s.levels[:0]
	}
	return len(searches)
}

// runSearches takes searches out from their sources and back, a level at a time. It is collective, unless
// there is one task.
func runSearches(g *graph.Graph, searches []*pathSearch) {
	shared, depth := g.Peer().Size() > 1, uint32(0)
	for ; ; depth++ {
		g.Parallel(len(searches), func(_, i int) { searches[i].advance(depth) })
		found := slices.ContainsFunc(searches, func(s *pathSearch) bool { return len(s.visits) > s.levels[depth] })
		if shared {
			exchangeSums(g, searches, unvisited)
			found = anyTask(g.Peer(), found)
		}
		if !found {
			break
		}
	}
	for depth--; depth > 0; depth-- {
		g.Parallel(len(searches), func(_, i int) { searches[i].retreat(depth) })
		if shared {
			exchangeSums(g, searches, depth-1)
		}
	}
}

// exchangeSums moves the sums in mirrors to their owners, if they are at a depth. It is collective.
func exchangeSums(g *graph.Graph, searches []*pathSearch, depth uint32) {
	type term struct {
		Search int
		Sum    huge
	}
	var terms []graph.Message[term]
	for i, s := range searches {
		s.touched = slices.DeleteFunc(s.touched, func(v graph.Vertex) bool {
			if v >= g.Owned() {
				terms, s.sum[v] = append(terms, graph.Message[term]{To: g.Key(v), Value: term{i, s.sum[v]}}), huge{}
			}
			return v >= g.Owned()
		})
	}
	for v, t := range graph.Deliver(g, terms) {
		if s := searches[t.Search]; s.depth[v] == depth {
			s.add(v, t.Sum)
		}
	}
}

const unvisited = math.MaxUint32

// A pathSearch is one task's part of the search from one source.
type pathSearch struct {
	g       *graph.Graph
	weight  []float64
	depth   []uint32
	sum     []huge         // what the last level has sent to each vertex
	touched []graph.Vertex // the vertices with a sum
	visits  []pathVisit    // in order of depth
	levels  []int          // where each depth starts in visits
}

type pathVisit struct {
	v     graph.Vertex
	paths huge    // from the source
	share float64 // of the paths from the source to all other vertices
}

// advance visits the vertices that the last level reached, and passes their numbers of paths on.
func (s *pathSearch) advance(depth uint32) {
	s.levels = append(s.levels, len(s.visits))
	for _, v := range s.touched {
		if s.weight[v] > 0 {
			s.depth[v], s.visits = depth, append(s.visits, pathVisit{v: v, paths: s.sum[v].tidy()})
		}
		s.sum[v] = huge{}
	}
	s.touched = s.touched[:0]
	for _, visit := range s.visits[s.levels[depth]:] {
		s.send(s.g.Out.Of(visit.v), unvisited, visit.paths)
	}
}

// retreat settles the shares of a level. Each path to a vertex carries an equal part of them back.
func (s *pathSearch) retreat(depth uint32) {
	for i := s.levels[depth]; i < s.levels[depth+1]; i++ {
		visit := &s.visits[i]
		v, paths := visit.v, visit.paths
		visit.share, s.sum[v] = math.Ldexp(paths.Digits*s.sum[v].Digits, paths.Shift+s.sum[v].Shift), huge{}
		if depth > 1 {
			s.send(s.g.In.Of(v), depth-1, huge{(s.weight[v] + visit.share) / paths.Digits, -paths.Shift})
		}
	}
	s.touched = slices.DeleteFunc(s.touched, func(v graph.Vertex) bool { return v < s.g.Owned() })
}

// send adds x to the sums of the vertices at a depth, and of the mirrors, whose depth is not known here.
func (s *pathSearch) send(row []graph.Vertex, depth uint32, x huge) {
	depths, owned := s.depth, s.g.Owned()
	for _, u := range row {
		if depths[u] == depth || u >= owned {
			s.add(u, x)
		}
	}
}

func (s *pathSearch) add(v graph.Vertex, x huge) {
	switch sum := &s.sum[v]; {
	case sum.Digits == 0:
		*sum, s.touched = x, append(s.touched, v)
	case sum.Shift == x.Shift:
		sum.Digits += x.Digits
	default:
		shift := max(sum.Shift, x.Shift)
		*sum = huge{math.Ldexp(sum.Digits, sum.Shift-shift) + math.Ldexp(x.Digits, x.Shift-shift), shift}
	}
}

// A huge is Digits times 2 to the power of Shift. A float64 alone would not do: opposite corners of a grid
// with 520 vertices a side have more shortest paths than it can count.
type huge struct {
	Digits float64
	Shift  int
}

// tidy keeps the digits far from overflow, in big steps so that most sums are of equal shifts.
func (x huge) tidy() huge {
	if x.Digits > 0x1p256 {
		return huge{x.Digits * 0x1p-256, x.Shift + 256}
	}
	return x
}

// sampleKeys draws k different keys below n, by Floyd's method.
func sampleKeys(n, k, seed int) map[graph.Key]bool {
	random, sample := rand.New(rand.NewPCG(uint64(seed), 0)), map[graph.Key]bool{}
	for limit := n - k; limit < n; limit++ {
		key := graph.Key(random.IntN(limit + 1))
		if sample[key] {
			key = graph.Key(limit)
		}
		sample[key] = true
	}
	return sample
}

var betweennessKernel = kernel[BetweennessOptions, []float64]{
	view:    always[BetweennessOptions](graph.Options{DropLoops: true}),
	compute: betweenness,
	columns: func(_ BetweennessOptions, r []float64) []graph.Column {
		return []graph.Column{graph.Scores("betweenness", r)}
	},
	summarize: func(g *graph.Graph, o BetweennessOptions, _ []float64, say func(name, value string)) {
		if o.estimates(g) {
			say("estimated from", fmt.Sprintf("%d of %d sources", o.Samples, g.Vertices()))
		}
	},
}

var betweennessProgram = Program{
	Name:    "betweenness",
	Summary: "measure how many shortest paths pass through each vertex",
	Help: `The betweenness of a vertex is the sum, over all pairs of other vertices, of the share of the pair's
shortest paths that pass through it. A pair counts once in an undirected graph, and once in each order in a
directed one. A path's length is its number of edges: weights, repeats and self loops are ignored.

The exact result takes a search from every vertex, which is slow beyond some 100,000 of them. --samples
estimates it without bias from that many random sources.`,
	Example:       "bspctl submit betweenness --input edges.txt --samples 256 --output centrality",
	barrierWindow: traversalWindow,
	revision:      1,
	kernel:        betweennessKernel,
}
