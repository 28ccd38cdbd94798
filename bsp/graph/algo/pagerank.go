package algo

// PageRank by power iteration. In each superstep every vertex shares its rank among its out-edges. A
// surfer follows an edge with the probability of the damping factor, and otherwise jumps; from a vertex
// without out-edges the surfer always jumps. A jump lands on any vertex, or on one of a chosen few.

import (
	"errors"
	"flag"
	"fmt"
	"math"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
)

// pageRank iterates until the ranks change by no more than tolerance in all, or for a number of
// iterations. It returns the ranks and their last change. Jumps land in proportion to landing.
func pageRank(g *graph.Graph, landing []float64, damping, tolerance float64, iterations int) ([]float64, float64) {
	p, combiner := g.Peer(), graph.Sum
	if g.Out.Weighted() {
		combiner = graph.WeightedSum
	}
	links := graph.NewChannel[float64](g, graph.Forward, combiner)
	rank, share, received := graph.Fill(g, 0.0), graph.Fill(g, 0.0), graph.Fill(g, 0.0)
	copy(rank, landing)
	change := math.Inf(1)
	for step := range p.Supersteps(&rank, &change) {
		if step == iterations || change <= tolerance {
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
	return rank, change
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

var pageRankProgram = Builtin{
	Name:    "pagerank",
	Summary: "rank vertices by the links that lead to them",
	Help: `The rank of a vertex is the share of time that a random surfer spends there, so the ranks add up to 1.
The rank of a vertex without out-edges goes where jumps go. A repeated edge counts once, or with
--weighted as the sum of its weights. Self loops count.

It runs until the ranks change by no more than --tolerance in all, and says so if they never do.
With --iterations it runs exactly that many, unless --tolerance is given too and is met first.`,
	Example: "bspctl submit pagerank --input edges.txt --output ranks",
	New: func(flags *flag.FlagSet) func(*bsp.Peer) error {
		damping := numberFlag(flags, "damping", 0.85, 0, 1, "the probability `D` of following an edge rather than jumping")
		iterations := countFlag(flags, "iterations", -1, 0, "run `N` iterations rather than to convergence")
		tolerance := numberFlag(flags, "tolerance", 1e-9, 0, math.Inf(1), "stop when the ranks change by at most `T` in all")
		weighted := flags.Bool("weighted", false, "follow edges in proportion to their weights")
		personalize := idsFlag(flags, "personalize", "jump only to these `IDS` (repeat the flag, or use commas)")
		return func(p *bsp.Peer) error {
			options := graph.Options{SumRepeats: true}
			if *weighted {
				options.Weights = graphio.RequireWeights
			}
			g, err := graph.Load(p, options)
			if err != nil {
				return err
			}
			landing, err := landingOdds(g, personalize)
			if err != nil {
				return err
			}
			limit, enough := *iterations, *tolerance
			if limit < 0 {
				limit = rankIterations(*damping, enough)
			} else if !given(flags, "tolerance") {
				enough = -1
			}
			rank, change := pageRank(g, landing, *damping, enough, limit)
			if math.IsNaN(change) || limit > 0 && math.IsInf(change, 0) {
				return errors.New("some weights are too small to divide a rank by; scale them up")
			}
			if enough >= 0 && change > enough {
				p.Summarize("stopped", fmt.Sprintf("by the cap of %d iterations; the last changed the ranks by %.2g", limit, change))
			} else if limit > 0 {
				p.Summarize("last change", fmt.Sprintf("%.2g", change))
			}
			return g.Write(graph.Scores("rank", rank))
		}
	},
}

// landingOdds returns the probability that a jump lands on each vertex.
func landingOdds(g *graph.Graph, chosen *idList) ([]float64, error) {
	if len(*chosen) == 0 {
		return graph.Fill(g, 1/float64(g.Vertices())), nil
	}
	owned, err := chosen.find(g)
	if err != nil {
		return nil, fmt.Errorf("--personalize: %w", err)
	}
	odds, n := graph.Fill(g, 0.0), bsp.AllReduce(g.Peer(), len(owned), bsp.Sum)
	for _, v := range owned {
		odds[v] = 1 / float64(n)
	}
	return odds, nil
}
