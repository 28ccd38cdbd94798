package algo

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/lockstep-bsp/lockstep/bsp"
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
	Personalize []string `help:"jump only to these 'IDS' (repeat the flag, or use commas)"`
}

// Ranks is the result of [PageRank].
type Ranks struct {
	Rank []float64
	Convergence
}

// Convergence says how a power iteration ended.
type Convergence struct {
	// Change is how much the last of the iterations changed the values, in all.
	Iterations int
	Change     float64
	// Capped is true if that was more than the tolerance.
	Capped bool
}

// PageRank returns the share of time that a random surfer spends at each vertex.
func PageRank(g *graph.Graph, o PageRankOptions) (Ranks, error) { return pageRankKernel.call(g, o) }

func pageRank(g *graph.Graph, o PageRankOptions) (Ranks, error) {
	landing, err := landingOdds(g, o.Personalize)
	if err != nil {
		return Ranks{}, err
	}
	damping, tolerance := *o.Damping, *cmp.Or(o.Tolerance, new(1e-9))
	limit := *cmp.Or(o.Iterations, new(rankIterations(damping, tolerance)))
	if o.Iterations != nil && o.Tolerance == nil {
		tolerance = -1
	}
	p, combiner := g.Peer(), graph.Sum
	if g.Out.Weighted() {
		combiner = graph.WeightedSum
	}
	links := graph.NewChannel[float64](g, graph.Forward, combiner)
	rank, share, received := graph.Fill(g, 0.0), graph.Fill(g, 0.0), graph.Fill(g, 0.0)
	copy(rank, landing)
	change, done := math.Inf(1), 0
	for done = range p.Supersteps(&rank, &change) {
		if done == limit || change <= tolerance {
			break
		}
		stranded := g.Sum(func(v graph.Vertex) float64 {
			if out := g.Out.Strength(v); out > 0 {
				share[v] = rank[v] / out
				return 0
			}
			return rank[v]
		})
		links.SendAll(share, received)
		jumping := 1 - damping + float64(damping*stranded) // a conversion makes arm64 round as amd64 does
		change = g.Sum(func(v graph.Vertex) float64 {
			old := rank[v]
			rank[v] = float64(jumping*landing[v]) + float64(damping*received[v])
			return math.Abs(rank[v] - old)
		})
	}
	if math.IsNaN(change) || done > 0 && math.IsInf(change, 0) {
		return Ranks{}, errors.New("some weights are too small to divide a rank by; scale them up")
	}
	return Ranks{rank[:g.Owned()], Convergence{done, change, tolerance >= 0 && change > tolerance}}, nil
}

// landingOdds returns the probability that a jump lands on each vertex.
func landingOdds(g *graph.Graph, chosen []string) ([]float64, error) {
	if len(chosen) == 0 {
		return graph.Fill(g, 1/float64(g.Vertices())), nil
	}
	owned, err := findIDs(g, chosen)
	if err != nil {
		return nil, fmt.Errorf("--personalize: %w", err)
	}
	odds, n := graph.Fill(g, 0.0), bsp.AllReduce(g.Peer(), len(owned), bsp.Sum)
	for _, v := range owned {
		odds[v] = 1 / float64(n)
	}
	return odds, nil
}

// mostIterations ends a power iteration that is not known to converge.
const mostIterations = 1000

// rankIterations returns a cap that only rounding, or a damping of 1, lets a run reach: each iteration
// multiplies the change by at most the damping.
func rankIterations(damping, tolerance float64) int {
	if damping == 1 {
		return mostIterations
	}
	return mostIterations + int(max(0, math.Log(max(tolerance, 1e-16))/math.Log(damping)))
}

func (c Convergence) summarize(values string, say func(name, value string)) {
	if c.Capped {
		say("stopped", fmt.Sprintf("by the cap of %d iterations; the last changed the %s by %.2g", c.Iterations, values, c.Change))
	} else if c.Iterations > 0 {
		say("last change", fmt.Sprintf("%.2g", c.Change))
	}
}

var pageRankKernel = kernel[PageRankOptions, Ranks]{
	view:    func(o PageRankOptions) graph.Options { return weightedIf(o.Weighted, graph.Options{}) },
	compute: pageRank,
	columns: func(_ PageRankOptions, r Ranks) []graph.Column { return []graph.Column{graph.Scores("rank", r.Rank)} },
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
With --iterations it runs exactly that many, unless --tolerance is given too and is met first.`,
	Example:  "bspctl submit pagerank --input edges.txt --output ranks",
	revision: 1,
	kernel:   pageRankKernel,
}

// rankPrograms score each vertex by the edges that lead to it.
var rankPrograms = []Program{pageRankProgram, hitsProgram, degreeProgram}
