package algo

import (
	"fmt"
	"math"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// Katz centrality counts the walks that end at a vertex, those of k edges times alpha to the k. Each superstep adds
// the walks of one edge more. Once that adds less than 1 everywhere, the sum is sure to converge, and the share of any
// vertex's sum that is still missing is less than the most that was added. A run that is slow to get there compares
// alpha with the graph's greatest eigenvalue, since the sum converges only if their product is below 1.

// KatzOptions are the options of [Katz].
type KatzOptions struct {
	Alpha      *float64 `default:"0.1" help:"the factor 'A' by which each edge lessens a walk; it must be below 1 over the greatest eigenvalue"`
	Iterations int      `default:"10000" least:"1" help:"run at most 'N' iterations"`
	Tolerance  *float64 `default:"1e-09" most:"0.5" help:"stop when each score lacks at most the share 'T' of its limit"`
	Weighted   bool     `help:"multiply a walk by the weights of its edges"`
}

// Influence is the result of [Katz].
type Influence struct {
	Score []float64
	Convergence
}

// Katz scores each vertex by the walks that end there, short ones the most. The squares add up to 1.
func Katz(g *graph.Graph, o KatzOptions) (Influence, error) { return katzKernel.call(g, o) }

func katz(g *graph.Graph, o KatzOptions) (Influence, error) {
	const patience = 32
	alpha, edges := *o.Alpha, sumsAlong(g, graph.Forward)
	score, received, objection := graph.Fill(g, 1.0), graph.Fill(g, 0.0), ""
	ended := stop{o.Iterations, *o.Tolerance}.iterate(g, func(done int) float64 {
		edges.SendAll(score, received)
		added := greatest(g, func(v graph.Vertex) float64 {
			old := score[v]
			score[v] = 1 + float64(alpha*received[v])
			return score[v] - old
		})
		if added >= 1 && (done == patience || done+1 == o.Iterations || math.IsInf(added, 0)) {
			if objection = checkAlpha(g, alpha, done, math.IsInf(added, 0)); objection != "" {
				return 0
			}
		}
		return added
	}, &score, &objection)
	if objection != "" {
		return Influence{}, refusal{"alpha-too-large", objection}
	}
	return Influence{toUnitLength(g, score), ended}, nil
}

// checkAlpha says what is wrong with an alpha whose sums have overflowed or are known to diverge. It may take as many
// iterations as those have had. It is collective.
func checkAlpha(g *graph.Graph, alpha float64, done int, overflowed bool) (objection string) {
	r, err := dominant(g, stop{max(200, done), 1e-6}, false)
	g.Peer().Fail(err)
	// Lanczos's method never gives too high a value. The power method can, until it has converged.
	sure := !r.Capped || symmetric(g)
	switch {
	case alpha*r.Eigenvalue >= 1-1e-9 && sure:
		return fmt.Sprintf("--alpha %g is too large for the scores to converge: it must be below about %.4g, "+
			"which is 1 over the graph's greatest eigenvalue. Try --alpha %.2g", alpha, 1/r.Eigenvalue, 0.8/r.Eigenvalue)
	case overflowed:
		return fmt.Sprintf("--alpha %g is too large: the scores overflow before they converge. Try --alpha %.2g",
			alpha, 0.8/greatest(g, g.In.Strength))
	}
	return ""
}

var katzKernel = kernel[KatzOptions, Influence]{
	view:    func(o KatzOptions) graph.Options { return weightedIf(o.Weighted, graph.Options{}) },
	compute: katz,
	columns: func(_ KatzOptions, r Influence) []graph.Column { return []graph.Column{graph.Scores("katz", r.Score)} },
	summarize: func(_ *graph.Graph, _ KatzOptions, r Influence, say func(name, value string)) {
		if r.summarize("sums", say); r.Capped {
			say("not converged", "raise --iterations, or lower --alpha")
		}
	},
}

var katzProgram = Program{
	Name:    "katz",
	Summary: "score vertices by the walks that end at them",
	Help: `A vertex's score is 1, plus --alpha times the sum of the scores that point to it. The scores are then scaled
so that their squares add up to 1. A repeated edge counts once, or with --weighted as the sum of its weights.
Self loops count.

The scores converge only if --alpha is below 1 over the graph's greatest eigenvalue. If it is not, the job
fails, and names a value that works.`,
	Example:       "bspctl submit katz --input edges.txt --alpha 0.01 --output scores",
	barrierWindow: traversalWindow,
	revision:      3,
	kernel:        katzKernel,
}
