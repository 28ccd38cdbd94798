package algo

import (
	"fmt"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// Betweenness by Brandes's method. A search from each source counts the shortest paths to
// every vertex, and on its way back gives each vertex its share of the paths to those beyond it.
//
// The exact result for an undirected graph first folds its trees into the vertices they hang from, as
// Baglioni and others do. A pair has only one path through a tree, so sizes are all that is needed there,
// and a star or a path needs no search at all.
//
// It takes O(m) for each source, and a superstep for 64 of them. Each core runs a search of its own, so memory grows
// with the cores.

// BetweennessOptions are the options of [Betweenness].
type BetweennessOptions struct {
	Samples   int  `least:"1" help:"estimate from 'K' random sources rather than from all"`
	Seed      *int `default:"1" with:"samples" help:"the number 'N' that decides which sources --samples draws"`
	Normalize bool `help:"divide by the number of pairs of other vertices"`
	Weighted  bool `help:"take the weight of an edge as its length"`
}

// Betweenness returns, for each vertex, the sum over pairs of other vertices of the share of their shortest paths
// that pass through it.
func Betweenness(g *graph.Graph, o BetweennessOptions) ([]float64, error) {
	return betweennessKernel.call(g, o)
}

func betweenness(g *graph.Graph, o BetweennessOptions) ([]float64, error) {
	n, sample := float64(g.Vertices()), drawSources(g, o.Samples, o.Seed)
	centrality, err := countPaths(g, sample)
	g.Each(func(v graph.Vertex) {
		// No path from a vertex passes through it, so the other sources stand for the other vertices.
		switch c, others := &centrality[v], sample.others(g, v); {
		case o.Normalize && n > 2:
			*c = min(*c/(others*(n-2)), 1) // which only rounding could pass
		case g.Directed():
			*c *= (n - 1) / others
		default:
			*c *= (n - 1) / others / 2
		}
	})
	return centrality[:g.Owned()], err
}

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
func countPaths(g *graph.Graph, sample sourceSample) ([]float64, error) {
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
	sources := g.Select(func(v graph.Vertex) bool { return s.Left[v] > 0 && (sample == nil || sample[g.Key(v)]) })
	var err error
	if g.Out.Weighted() {
		usual := usualReach(g)
		err = searchFrom(g, sources, &s, newWeightedSearch, func(c *crew[*weightedSearch]) { runWeightedSearches(c, usual) })
	} else {
		err = searchFrom(g, sources, &s, newLevelSearch, runLevelSearches)
	}
	for v := range g.Owned() {
		if s.Weight[v] > 1 {
			s.countBranch(v, float64(reach[v])-s.Weight[v], reach[v])
		}
	}
	return s.Centrality, err
}

// A pathSearch is one task's part of the search from one source.
type pathSearch interface {
	// begin starts a search. Only the task that owns its source need know which that is.
	begin(source graph.Key)
	// addTo adds each vertex's share of the paths, times a factor, and returns the nearest that has none
	// because its paths are endless.
	addTo(centrality []float64, times float64) (endless arrival)
}

// searchFrom adds to the centrality the paths from all tasks' sources. It is collective.
func searchFrom[S pathSearch](g *graph.Graph, sources []graph.Vertex, t *traffic, newSearch func(*graph.Graph, []float64) S, run func(*crew[S])) error {
	p := g.Peer()
	total, source := numberSources(g, sources)
	var weights []float64 // of this task's sources in a batch
	return campaign[S]{
		searches:  total,
		newSearch: func() S { return newSearch(g, t.Weight) },
		start: func(s S, number int) {
			if v, ok := g.Vertex(source(number)); ok {
				weights = append(weights, t.Weight[v])
			}
			s.begin(source(number))
		},
		run: run,
		finish: func(searches []S, _ int) error {
			endless := nowhere
			for i, weight := range slices.Concat(bsp.AllGather(p, weights)...) {
				endless = endless.nearer(searches[i].addTo(t.Centrality, weight))
			}
			weights = weights[:0]
			if endless = bsp.AllReduce(p, endless, arrival.nearer); endless == nowhere {
				return nil
			}
			return fmt.Errorf("the shortest paths to vertex %q cannot be counted, since they can go round a cycle of no length, "+
				"such as an undirected edge of weight 0. Give those edges a weight that adds to a path's length, or pass --weighted=false",
				g.IDs([]graph.Key{endless.ID})[0])
		},
	}.complete(g, &t.Centrality)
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

var betweennessKernel = kernel[BetweennessOptions, []float64]{
	view:    func(o BetweennessOptions) graph.Options { return lengthsIf(o.Weighted, graph.Options{ValueBytes: 150}) },
	compute: betweenness,
	columns: func(_ BetweennessOptions, r []float64) []graph.Column {
		return []graph.Column{graph.Scores("betweenness", r)}
	},
	summarize: func(g *graph.Graph, o BetweennessOptions, _ []float64, say func(name, value string)) {
		summarizeSample(g, o.Samples, say)
	},
}

var betweennessProgram = Program{
	Name:    "betweenness",
	Summary: "measure how many shortest paths pass through each vertex",
	Help: `The betweenness of a vertex is the sum, over all pairs of other vertices, of the share of the pair's
shortest paths that pass through it. A pair counts once in an undirected graph, and once in each order in a
directed one. A path's length is its number of edges, or with --weighted its total weight. Edges of weight 0
must not form a cycle, as any does in an undirected graph.

The exact result takes a search from every vertex, which is slow beyond some 100,000 of them. --samples
estimates it without bias from that many random sources.`,
	Example:       "bspctl submit betweenness --input edges.txt --samples 256 --output centrality",
	barrierWindow: traversalWindow,
	revision:      2,
	kernel:        betweennessKernel,
}
