package algo

import (
	"errors"
	"fmt"
	"math"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// Communities by the Louvain method of Blondel and others. Vertices move to the neighbouring community
// that raises modularity most (moves.go). When that stops paying, each community becomes one vertex of a
// smaller graph, the next level (level.go, contract.go), and those move. A level is spread over
// the tasks like the first until one is small enough for a single task (small_level.go).
//
// Moves can leave a community in pieces, so each is cut into its connected parts before it is contracted,
// which only raises modularity. When the top level has no move left, another pass (climb.go) starts from the
// communities found. That frees the vertices that an early contraction tied to the wrong side.
//
// A level takes at most one superstep. Its first sweep is O(m), and later ones work only around the moves.

// LouvainOptions are the options of [Louvain].
type LouvainOptions struct {
	Resolution *float64 `default:"1" help:"the resolution 'R': above 1 for smaller communities, below for larger"`
	Seed       *int     `default:"1" help:"the number 'N' that decides the order in which vertices move"`
	Weighted   bool     `help:"count edges by their weights"`
	Sizes      bool     `help:"also write the number of vertices in the community"`
	Passes     int      `least:"1" help:"make up to 'N' passes over the graph, in place of 2 on a large graph and up to 64 on a small one"`
}

// Communities is the result of [Louvain] and [Leiden].
type Communities struct {
	Groups
	Modularity float64
}

// Louvain finds connected communities of a high modularity, and labels each with its least key.
func Louvain(g *graph.Graph, o LouvainOptions) (Communities, error) { return louvainKernel.call(g, o) }

// roundingGain is a gain that may be only an error of rounding.
const roundingGain = 1e-12

// A method is Louvain's or Leiden's.
type method struct {
	refines bool
	// shake is the slack with which a pass starts where another has ended. There hardly any single move gains, but those
	// at a small loss lead on to others. On a Kronecker graph 1/16 gains 1% for next to nothing, and 1/8 gains 2% for a sweep.
	shake float64
	// smallSize is the most vertices and edges that a small level has.
	smallSize int64
}

// An outcome is a division into communities, each of which is labelled with its least key.
type outcome struct {
	// Label is nil if all vertices are alone.
	Label      []graph.Key
	Modularity float64
	// Climbed is about the most that the levels above the input have added to it in one pass.
	Climbed float64
}

func (m method) run(g *graph.Graph, o LouvainOptions) (r Communities, err error) {
	input, seed := newLevel(g, *o.Resolution), uint64(*o.Seed)
	switch {
	case input.volume == 0:
		return Communities{Groups: newGroups(g, ownKeys(g), o.Sizes)}, nil
	case math.IsInf(input.volume, 0):
		return r, errors.New("the weights add up to more than a 64-bit float can hold; scale them down")
	case o.Passes == 0: // More cost little on a small graph, where chance also matters most.
		o.Passes = min(2+int(math.Sqrt(1<<19/float64(input.size()))), 64)
	}
	var best outcome
	if input.size() <= m.smallSize {
		best, err = m.onOneTask(input, ownKeys(g), o.Passes, seed)
	} else {
		best, err = m.iterate(input, nil, o.Passes, seed)
	}
	if err != nil {
		return r, err
	}
	return Communities{newGroups(g, best.Label, o.Sizes), best.Modularity}, nil
}

// iterate returns the best outcome of some passes, each of which starts from the one before. Once they cease to gain
// it stops, or on a small level starts afresh.
func (m method) iterate(input *level, start []graph.Key, passes int, seed uint64) (outcome, error) {
	const worthwhileGain, worthRefining = 1e-4, 0.02
	best, last := outcome{Modularity: math.Inf(-1)}, outcome{Label: start, Modularity: math.Inf(-1)}
	for pass := range input.Peer().Supersteps(&best, &last) {
		c := &climb{method: m, input: input, seed: scramble(graph.Key(pass), seed)}
		if !math.IsInf(last.Modularity, 0) { // It goes on from another.
			// Where single vertices have found nearly all, parts add a few in a thousand, for most of the cost of a pass.
			idle := pass+1 == passes && !input.small && last.Climbed < worthRefining
			c.slack, c.refines = m.shake, m.refines && !idle
		}
		found, err := c.run(last.Label)
		if err != nil {
			return best, err
		}
		found.Climbed = max(found.Climbed, last.Climbed)
		if pass == 0 || found.Modularity > best.Modularity+roundingGain {
			best = found
		}
		stalled := found.Modularity < last.Modularity+worthwhileGain
		if pass+1 == passes || stalled && !input.small {
			break
		} else if last = found; stalled {
			last = outcome{Modularity: math.Inf(-1)}
		}
	}
	return best, input.Peer().Err()
}

func communityKernel(m method) kernel[LouvainOptions, Communities] {
	return kernel[LouvainOptions, Communities]{
		view: func(o LouvainOptions) graph.Options {
			return weightedIf(o.Weighted, graph.Options{Undirected: true, ValueBytes: 130})
		},
		compute: m.run,
		columns: func(o LouvainOptions, r Communities) []graph.Column {
			return r.columns(graph.Communities("community", r.Label), o.Sizes)
		},
		summarize: func(g *graph.Graph, _ LouvainOptions, r Communities, say func(name, value string)) {
			say("modularity", fmt.Sprintf("%.6f", r.Modularity))
			r.summarize(g, "communities", say)
		},
	}
}

const communityHelp = `A community has more edges inside it than its vertices' degrees would lead one to expect. Each vertex is
labelled with the least id in its community, and each community is connected. The summary has the
modularity that was reached. Directions are ignored, and a self loop counts twice in its vertex's degree.
A repeated edge counts once, or with --weighted as the sum of its weights.

The method is a heuristic: another --seed gives other communities of about the same modularity. The task
count changes nothing, except through the rounding of weights that are not whole numbers.`

var louvainKernel = communityKernel(method{shake: 1.0 / 16, smallSize: smallLevelSize})

var louvainProgram = Program{
	Name:     "louvain",
	Summary:  "find communities by raising modularity",
	Help:     communityHelp,
	Example:  "bspctl submit louvain --input edges.txt --output communities",
	revision: 3,
	kernel:   louvainKernel,
}
