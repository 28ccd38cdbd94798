package algo

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// Eigenvector centrality: the scores that passing them along the edges only multiplies, by the greatest eigenvalue.
//
// If every edge has an equal one back, Lanczos's method finds them (lanczos.go), in about the square root of the
// iterations that the power method needs. Other graphs get that (perron.go).
//
// An iteration takes O(m). Tens of them do on most graphs, but on a long one Lanczos's method needs about the diameter.

// EigenvectorOptions are the options of [Eigenvector].
type EigenvectorOptions struct {
	Iterations int      `least:"1" help:"run at most 'N' iterations, and take the scores as they then are"`
	Tolerance  *float64 `default:"1e-09" help:"stop when one more step along the edges would change the scores by at most 'T'"`
	Weighted   bool     `help:"multiply a score by the weight of each edge that it follows"`
}

// Eigenpair is the result of [Eigenvector].
type Eigenpair struct {
	Score      []float64
	Eigenvalue float64
	Convergence
}

// Eigenvector scores each vertex in proportion to the sum of the scores that point to it. The squares add up to 1.
func Eigenvector(g *graph.Graph, o EigenvectorOptions) (Eigenpair, error) {
	return eigenvectorKernel.call(g, o)
}

func eigenvector(g *graph.Graph, o EigenvectorOptions) (Eigenpair, error) {
	const patience = 10000
	r, err := dominant(g, stop{cmp.Or(o.Iterations, patience), *o.Tolerance}, true)
	switch {
	case err != nil || g.Vertices() == 0:
	case r.Capped && o.Iterations == 0:
		err = fmt.Errorf("eigenvector centrality did not converge in %d iterations, as happens if a graph is long and thin or two of its "+
			"parts nearly tie; the last changed the scores by %.2g: allow more with --iterations, raise --tolerance, or use katz or pagerank",
			patience, r.Change)
	case r.Eigenvalue > 0:
	case greatest(g, g.In.Strength) == 0:
		err = errors.New("eigenvector centrality needs an edge that weighs more than 0, and the graph has none: check the weights, or use pagerank")
	default:
		err = refusal{"no-cycle", "eigenvector centrality cannot converge on a graph without a cycle, since all scores drain away: " +
			"use katz or pagerank, or --undirected"}
	}
	return r, err
}

// dominant returns the greatest eigenvalue, which is 0 for a graph without a cycle, and if asked its vector. It is collective.
func dominant(g *graph.Graph, until stop, withVector bool) (r Eigenpair, _ error) {
	m := matrix{g, sumsAlong(g, graph.Forward), greatest(g, g.In.Strength)}
	if m.unit == 0 {
		return r, nil
	}
	if symmetric(g) {
		r = m.lanczos(until)
	} else {
		parts, err := newStrongParts(m)
		if err != nil {
			return r, err
		}
		until.tolerance = max(until.tolerance, 1e-13) // Each score must meet it, and a hub's sum is rounded many times.
		if r = parts.power(until); withVector && r.Eigenvalue > 0 {
			r = parts.spread(r, until)
		}
	}
	r.Eigenvalue *= m.unit
	return r, nil
}

// matrix is that of a graph's edges over a unit, which keeps the squares of any weights in range.
type matrix struct {
	*graph.Graph
	edges *graph.Channel[float64]
	unit  float64
}

// symmetric reports whether each edge has one back, of the same weight. It is collective.
func symmetric(g *graph.Graph) bool {
	same := true
	for v := graph.Vertex(0); g.Directed() && same && v < g.Owned(); v++ {
		same = slices.Equal(g.Out.Of(v), g.In.Of(v)) && slices.Equal(g.Out.Weights(v), g.In.Weights(v))
	}
	return !anyTask(g.Peer(), !same)
}

var eigenvectorKernel = kernel[EigenvectorOptions, Eigenpair]{
	view:    func(o EigenvectorOptions) graph.Options { return weightedIf(o.Weighted, graph.Options{ValueBytes: 32}) },
	compute: eigenvector,
	columns: func(_ EigenvectorOptions, r Eigenpair) []graph.Column {
		return []graph.Column{graph.Scores("eigenvector", r.Score)}
	},
	summarize: func(g *graph.Graph, _ EigenvectorOptions, r Eigenpair, say func(name, value string)) {
		say("eigenvalue", fmt.Sprintf("%.9g", r.Eigenvalue))
		if r.summarize("scores", say); r.Capped {
			say("not converged", "the scores may be far from their limit: raise --iterations, or use katz or pagerank")
			return
		}
		const negligible = 1e-9
		if n := countVertices(g, func(v graph.Vertex) bool { return r.Score[v] < negligible }); n > 0 {
			say("near zero", fmt.Sprintf("%d of the scores, cut off or far from the best-linked part; katz ranks those vertices too", n))
		}
	},
}

var eigenvectorProgram = Program{
	Name:    "eigenvector",
	Summary: "score vertices by the scores of those that point to them",
	Help: `A vertex's score is in proportion to the sum of the scores that point to it, and the squares add up to 1.
A repeated edge counts once, or with --weighted as the sum of its weights. Self loops count.

Only the part of the graph with the greatest eigenvalue, and what it reaches, scores above 0. A directed graph
without a cycle has no such scores, and is refused. A run that has not converged after 10000 iterations fails.
If --iterations ends it first, it gives the scores as they are, and the summary says so.`,
	Example:       "bspctl submit eigenvector --input edges.txt --undirected --output scores",
	barrierWindow: traversalWindow,
	revision:      3,
	kernel:        eigenvectorKernel,
}
