package algo

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// PageRank by power iteration. In each superstep every vertex shares its rank among its out-edges. A
// surfer follows an edge with the probability of the damping factor, and otherwise jumps; from a vertex
// without out-edges the surfer always jumps. A jump lands on any vertex, or on one of a chosen few.

// PageRankOptions are the options of [PageRank]. With Iterations, Tolerance counts only if it is set.
type PageRankOptions struct {
	Damping     *float64 `default:"0.85" most:"1" help:"the probability 'D' of following an edge rather than jumping"`
	Iterations  *int     `help:"run 'N' iterations rather than to convergence"`
	Tolerance   *float64 `help:"stop when the ranks change by at most 'T' in all (default 1e-09)"`
	Weighted    bool     `help:"follow edges in proportion to their weights"`
	Personalize []string `help:"jump only to these 'IDS' (repeat the flag, or use commas or @FILE); ID=W gives one a weight"`
	// Weights, if set, has the odds of a jump to each of Personalize, in any unit. They are ignored if Each is set.
	Weights []float64 `weighs:"personalize"`
	Each    bool      `with:"personalize" help:"give each id of --personalize a ranking of its own"`
	// Top counts only with Each.
	Top int `least:"1" help:"with --each, the 'N' best of each ranking"`
}

// Ranks is the result of [PageRank].
type Ranks struct {
	// Rank has a value for each owned vertex or, with Each, for each of this task's rows.
	Rank []float64
	// With Each, row i gives the rank of Vertex[i] as seen from Source[i]. One task has all the rows of a source.
	Source, Vertex []graph.Key
	Convergence
}

// PageRank returns the share of time that a random surfer spends at each vertex.
func PageRank(g *graph.Graph, o PageRankOptions) (Ranks, error) { return pageRankKernel.call(g, o) }

func pageRank(g *graph.Graph, o PageRankOptions) (Ranks, error) {
	if o.Each {
		return rankEach(g, o)
	}
	landing, err := landingOdds(g, o)
	if err != nil {
		return Ranks{}, err
	}
	damping, links := *o.Damping, sumsAlong(g, graph.Forward)
	rank, share := make([]float64, g.Owned()), graph.Fill(g, 0.0)
	g.Each(func(v graph.Vertex) { rank[v] = landing.at(v) })
	ended := o.stop().iterate(g, func(int) float64 {
		stranded := g.Sum(func(v graph.Vertex) float64 {
			if out := g.Out.Strength(v); out > 0 {
				share[v] = rank[v] / out
				return 0
			}
			return rank[v]
		})
		jumping := 1 - damping + float64(damping*stranded)
		return links.SendAllAndSum(share, func(v graph.Vertex, received float64) float64 {
			old := rank[v]
			rank[v] = float64(jumping*landing.at(v)) + float64(damping*received)
			return math.Abs(rank[v] - old)
		})
	}, &rank)
	if math.IsNaN(ended.Change) || ended.Iterations > 0 && math.IsInf(ended.Change, 0) {
		return Ranks{}, errTinyWeights
	}
	return Ranks{Rank: rank, Convergence: ended}, nil
}

var errTinyWeights = errors.New("some weights are too small to divide a rank by; scale them up")

// odds are the probability that a jump lands on each owned vertex.
type odds struct {
	even   float64
	chosen []float64 // nil if they are even
}

func (o *odds) at(v graph.Vertex) float64 {
	if o.chosen == nil {
		return o.even
	}
	return o.chosen[v]
}

func landingOdds(g *graph.Graph, o PageRankOptions) (*odds, error) {
	if len(o.Personalize) == 0 && o.Weights == nil {
		return &odds{even: 1 / float64(g.Vertices())}, nil
	}
	keys, err := findKeys(g, o.Personalize)
	if err != nil {
		return nil, fmt.Errorf("--personalize: %w", err)
	}
	weights := o.Weights
	if weights == nil {
		weights = slices.Repeat([]float64{1}, len(keys))
	}
	if len(weights) != len(keys) {
		return nil, fmt.Errorf("--personalize: %d weights for %d ids", len(weights), len(keys))
	}
	weightOf, total := map[graph.Key]float64{}, 0.0
	for i, key := range keys {
		if earlier, repeated := weightOf[key]; !repeated {
			weightOf[key], total = weights[i], total+weights[i]
		} else if earlier != weights[i] {
			return nil, fmt.Errorf("--personalize: %s has two weights, %g and %g; give it one", g.IDs(keys[i : i+1])[0], earlier, weights[i])
		}
	}
	if !(total > 0) || math.IsInf(total, 0) || slices.Min(weights) < 0 {
		return nil, errors.New("--personalize: want weights of 0 or more, with a sum that is above 0 and finite")
	}
	chosen := make([]float64, g.Owned())
	for key, weight := range weightOf {
		if v, ok := g.Vertex(key); ok {
			chosen[v] = weight / total
		}
	}
	return &odds{chosen: chosen}, nil
}

// stop has, without Iterations, a cap that only rounding or a damping of 1 lets a run reach: each iteration
// multiplies the change by at most the damping.
func (o PageRankOptions) stop() stop {
	if o.Iterations != nil {
		return stop{*o.Iterations, *cmp.Or(o.Tolerance, new(float64(noTolerance)))}
	}
	s := stop{1000, *cmp.Or(o.Tolerance, new(1e-9))}
	if *o.Damping < 1 {
		s.limit += int(max(0, math.Log(max(s.tolerance, 1e-16))/math.Log(*o.Damping)))
	}
	return s
}

var pageRankKernel = kernel[PageRankOptions, Ranks]{
	view: func(o PageRankOptions) graph.Options {
		return weightedIf(o.Weighted, holdingIf(o.Each, 140, graph.Options{}))
	},
	compute: pageRank,
	rows:    func(o PageRankOptions, r Ranks) (int, bool) { return len(r.Rank), o.Each },
	columns: func(o PageRankOptions, r Ranks) []graph.Column {
		if o.Each {
			return []graph.Column{graph.Labels("source", r.Source), graph.Labels("id", r.Vertex), graph.Scores("rank", r.Rank)}
		}
		return []graph.Column{graph.Scores("rank", r.Rank)}
	},
	summarize: func(_ *graph.Graph, _ PageRankOptions, r Ranks, say func(name, value string)) {
		r.summarize("ranks", say)
	},
}

var pageRankProgram = Program{
	Name:    "pagerank",
	Summary: "rank vertices by the links that lead to them",
	Help: `The rank of a vertex is the share of time that a random surfer spends there, so the ranks add up to 1.
The rank of a vertex without out-edges goes where jumps go. A repeated edge counts once, or with
--weighted as the sum of its weights. Self loops count.

It runs until the ranks change by no more than --tolerance in all, and says so if they never do.
With --iterations it runs exactly that many, unless --tolerance is given too and is met first.

A repeated id of --personalize counts once, and may not have two different weights.

With --each, every id of --personalize gets the ranking that it would get alone, to the same tolerance. The
rows are source, id and rank, and leave out ranks of 0. With --top they are the best of each source.`,
	Example:  "bspctl submit pagerank --input edges.txt --output ranks",
	revision: 2,
	kernel:   pageRankKernel,
}
