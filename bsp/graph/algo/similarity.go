package algo

import (
	"fmt"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// Similarity as a search engine ranks documents. Each task indexes its own vertices by the neighbours that they
// point to. A vertex's row goes as a query to the tasks that share a neighbour with it, each answers with its
// best few (similarity_index.go), and the owner merges the answers. So no pair is stored unless it is among the
// best, and a superstep takes only as many queries as make a bounded exchange.
//
// The work is at most the sum of the squared in-degrees, but O(n Top) on a star. The index holds each edge once more.

// SimilarityOptions are the options of [Similarity].
type SimilarityOptions struct {
	Metric string   `of:"jaccard,cosine,adamic-adar,common" default:"jaccard" help:"the 'NAME' of the score: jaccard, cosine, adamic-adar or common"`
	Top    int      `least:"1" default:"10" help:"keep the 'K' most alike for each vertex"`
	New    bool     `help:"leave out pairs that have an edge between them, in either direction"`
	Source []string `help:"answer only for the vertex with this 'ID'; repeat it, use commas or give @FILE for several"`
}

// Pairs are rows of two vertices and their score, in order of ID, then of falling score, then of Other.
// A task has the rows of the vertices that it owns.
type Pairs struct {
	ID, Other []graph.Key
	Score     []float64
}

// Similarity returns, for each vertex, the others whose out-neighbours are most like its own. A pair with none in
// common has no row.
func Similarity(g *graph.Graph, o SimilarityOptions) (Pairs, error) {
	return similarityKernel.call(g, o)
}

// A match is a row of [Pairs].
type match struct {
	ID, Other graph.Key
	Score     float64
}

func (m match) beats(n match) bool {
	return m.Score > n.Score || m.Score == n.Score && m.Other < n.Other
}

// bestMatches sorts the matches of one vertex, and returns the first k.
func bestMatches(matches []match, k int) []match {
	slices.SortFunc(matches, func(m, n match) int {
		if m.beats(n) {
			return -1
		}
		return 1 // No two have the same Other.
	})
	return matches[:min(k, len(matches))]
}

func mostAlike(g *graph.Graph, o SimilarityOptions, round int) (pairs Pairs, err error) {
	listed, err := sortedKeys(g, o.Source)
	if err != nil {
		return pairs, fmt.Errorf("--source: %w", err)
	}
	sources := ownedAmong(g, listed)
	if len(listed) == 0 {
		sources = slices.DeleteFunc(inKeyOrder(g), func(v graph.Vertex) bool { return g.Out.Degree(v) == 0 })
	}
	o.Top = min(o.Top, g.Vertices())
	p, index, asked := g.Peer(), newNeighbourIndex(g, o), 0
	defer graph.Release(g, index.places)
	audiences := audiencesOf(g)
	for range p.Supersteps(&pairs, &asked) {
		queries, first := make([][]graph.Key, p.Size()), asked
		for room := max(1, round/p.Size()); room > 0 && asked < len(sources); asked++ {
			room -= addQuery(g, queries, sources[asked], audiences, o.Top)
		}
		p.Activity(int64(asked-first), 0)
		pairs.merge(g, bsp.HandOver(p, index.answer(bsp.HandOver(p, queries))), sources[first:asked], o.Top)
		if asked == len(sources) {
			p.VoteToHalt()
		}
	}
	return pairs, nil
}

// An audience describes the vertices that point to one: their number, and a bit for the rank of each owner, modulo 32.
type audience struct{ Size, Tasks uint32 }

// audiencesOf returns the audience of each known vertex. It is collective.
func audiencesOf(g *graph.Graph) []audience {
	audiences, task := graph.Fill(g, audience{}), make([]uint8, g.Known())
	for v := range task {
		task[v] = uint8(g.Owner(g.Key(graph.Vertex(v))) % 32)
	}
	g.Each(func(w graph.Vertex) {
		audiences[w].Size = uint32(g.In.Degree(w))
		for _, v := range g.In.Of(w) {
			audiences[w].Tasks |= 1 << task[v]
		}
	})
	graph.Mirror(g, audiences)
	return audiences
}

// addQuery appends v's key, degree and neighbours to the list of each task that may have a match for it. It returns
// the most words that the query and an answer can take.
func addQuery(g *graph.Graph, queries [][]graph.Key, v graph.Vertex, audiences []audience, top int) int {
	row, tasks, others := g.Out.Of(v), uint32(0), 0
	for _, w := range row {
		tasks, others = tasks|audiences[w].Tasks, others+int(audiences[w].Size)-1
	}
	for task, list := range queries {
		if others > 0 && tasks>>(task%32)&1 != 0 {
			list = append(list, g.Key(v), graph.Key(len(row)))
			for _, w := range row {
				list = append(list, g.Key(w))
			}
			queries[task] = list
		}
	}
	return 2 + len(row) + 4*min(top, others)
}

// merge appends the best of the tasks' answers, which are in the order of the sources.
func (pairs *Pairs) merge(g *graph.Graph, answers [][]match, sources []graph.Vertex, top int) {
	var matches []match
	for _, v := range sources {
		matches = matches[:0]
		for task, list := range answers {
			n := 0
			for n < len(list) && list[n].ID == g.Key(v) {
				n++
			}
			matches, answers[task] = append(matches, list[:n]...), list[n:]
		}
		if len(answers) > 1 {
			matches = bestMatches(matches, top)
		}
		for _, m := range matches {
			pairs.ID, pairs.Other = graph.Append(g, pairs.ID, m.ID), graph.Append(g, pairs.Other, m.Other)
			pairs.Score = graph.Append(g, pairs.Score, m.Score)
		}
	}
}

var similarityKernel = kernel[SimilarityOptions, Pairs]{
	view:    always[SimilarityOptions](graph.Options{DropLoops: true, ValueBytes: 80}),
	compute: func(g *graph.Graph, o SimilarityOptions) (Pairs, error) { return mostAlike(g, o, roundWords) },
	rows:    func(_ SimilarityOptions, r Pairs) (int, bool) { return len(r.ID), true },
	columns: func(_ SimilarityOptions, r Pairs) []graph.Column {
		return []graph.Column{graph.Labels("id", r.ID), graph.Labels("other", r.Other), graph.Scores("score", r.Score)}
	},
}

var similarityProgram = Program{
	Name:    "similarity",
	Summary: "find the vertices most like each vertex, by the neighbours that they share",
	Help: `Two vertices are alike if they point to the same vertices, as customers do who bought the same things. Each
vertex gets a row for each of its --top best matches, best first, and the least id wins a tie. The result is exact.
If two vertices have a and b out-neighbours, of which they share c, the metrics are:

  jaccard      c / (a + b - c)
  cosine       c / sqrt(a * b)
  adamic-adar  the sum of 1 / ln(in-degree) over the shared neighbours, so that rare ones count more
  common       c

A pair that shares nothing has no row. Weights, repeats and self loops are ignored. With --undirected the things are
compared too, by who bought them. To predict links, use --undirected --new.`,
	Example:       "bspctl submit similarity --input purchases.csv --top 5 --output alike.csv",
	barrierWindow: traversalWindow,
	revision:      1,
	kernel:        similarityKernel,
}
