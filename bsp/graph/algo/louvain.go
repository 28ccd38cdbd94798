package algo

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// Communities by the Louvain method of Blondel and others. Vertices move to the neighbouring community
// that raises modularity most, a sweep in each superstep (louvain_moves.go). When that stops paying, each
// community becomes one vertex of a smaller graph, spread over the tasks like the first, and those move.
//
// Moves can leave a community in pieces, so each is cut into its connected parts before it is contracted,
// which only raises modularity. When the smallest graph has no move left, the whole is done once more from
// the communities found. That frees the vertices that an early contraction tied to the wrong side.

// LouvainOptions are the options of [Louvain].
type LouvainOptions struct {
	Resolution *float64 `default:"1" help:"the resolution 'R': above 1 for smaller communities, below for larger"`
	Seed       *int     `default:"1" help:"the number 'N' that decides the order in which vertices move"`
	Weighted   bool     `help:"count edges by their weights"`
	Sizes      bool     `help:"also write the number of vertices in the community"`
}

// Communities is the result of [Louvain].
type Communities struct {
	Groups
	Modularity float64
}

// Louvain finds connected communities of a high modularity, and labels each with its least key.
func Louvain(g *graph.Graph, o LouvainOptions) (Communities, error) { return louvainKernel.call(g, o) }

const (
	louvainPasses = 2
	// A small level ends after idleSweeps that each raise modularity by less than worthwhileGain. One would
	// not do, since neighbours that move at the same moment can undo each other's gain.
	idleSweeps     = 3
	worthwhileGain = 1e-4
	// roundingGain is a gain that may be only an error of rounding.
	roundingGain = 1e-12
)

// lots gives each sweep an order of its own.
type lots struct{ Seed, Sweeps uint64 }

func (l *lots) draw() uint64 {
	l.Sweeps++
	return scramble(graph.Key(l.Sweeps-1), l.Seed)
}

func louvain(g *graph.Graph, o LouvainOptions) (r Communities, err error) {
	input, label, order := newLevel(g, *o.Resolution), ownKeys(g), lots{Seed: uint64(*o.Seed)}
	switch {
	case input.volume == 0:
		return Communities{Groups: newGroups(g, label, o.Sizes)}, nil
	case math.IsInf(input.volume, 0):
		return r, errors.New("the weights add up to more than a 64-bit float can hold; scale them down")
	}
	for pass := range g.Peer().Supersteps(&label, &order) {
		if label, err = climb(input, label, &order); err != nil {
			return r, err
		}
		if pass+1 == louvainPasses {
			break
		}
	}
	return Communities{newGroups(g, label, o.Sizes), input.modularity(label)}, nil
}

// climb improves the communities of the input level by level, and returns their connected parts.
func climb(input *level, start []graph.Key, order *lots) ([]graph.Key, error) {
	var edges edgeList // of the next level
	// member is the vertex of the level that holds each owned vertex of the input.
	p, member, found := input.Peer(), ownKeys(input.Graph)[:input.Owned()], graph.Fill(input.Graph, graph.NoKey)
	for height := range p.Supersteps(&edges, &member) {
		l, label := input, start
		if height > 0 {
			g, err := edges.build(p, weightedIf(true, graph.Options{Undirected: true}))
			if err != nil {
				return nil, err
			}
			l, label = newLevel(g, input.resolution), ownKeys(g)
		}
		best, gained := l.improve(label, order)
		// The first level of a later pass starts with communities, so it contracts even if nothing moved.
		if height == 0 || gained {
			if part, smaller := l.numberParts(best); smaller {
				edges, member = l.edgesBetween(part), graph.Lookup(l.Graph, part, member)
				continue
			}
		}
		copy(found, graph.Lookup(l.Graph, best, member))
		break
	}
	return connectedParts(input.Graph, found), nil
}

// improve lets every vertex move once in each superstep, for as long as that pays. It returns the communities at
// the highest modularity, and whether that is above the start's.
func (l *level) improve(start []graph.Key, order *lots) (best []graph.Key, gained bool) {
	label := slices.Clone(start)
	floor := l.modularity(label)
	best, highest, idle := slices.Clone(label), floor, 0
	for range l.Peer().Supersteps(&label, &best, &highest, &idle) {
		if !l.sweep(label, order.draw()) {
			break
		}
		modularity := l.modularity(label)
		if modularity < highest+worthwhileGain {
			idle++
		}
		if modularity > highest+roundingGain {
			best, highest = append(best[:0], label...), modularity
		}
		// On a large level, the next will make up for a few clashes.
		if idle == idleSweeps || idle > 0 && l.large() && highest > floor {
			break
		}
	}
	return best, highest > floor
}

// numberParts gives each known vertex the number of its connected part of a community, and reports whether those
// are fewer than the vertices. It is collective.
func (l *level) numberParts(label []graph.Key) (part []graph.Key, smaller bool) {
	part = connectedParts(l.Graph, label)
	// The parts are numbered from 0 in order, so that in the next graph each one's id is also its key.
	firsts := l.Select(func(v graph.Vertex) bool { return part[v] == l.Key(v) })
	slices.SortFunc(firsts, func(a, b graph.Vertex) int { return cmp.Compare(l.Key(a), l.Key(b)) })
	before, parts := placeAmongTasks(l.Peer(), len(firsts))
	if parts == l.Vertices() {
		return nil, false
	}
	number := graph.Fill(l.Graph, graph.NoKey)
	for i, v := range firsts {
		number[v] = graph.Key(before + i)
	}
	copy(part, graph.Lookup(l.Graph, number, part[:l.Owned()]))
	graph.Mirror(l.Graph, part)
	return part, true
}

// edgesBetween adds up the edges of the owned vertices by the parts that they join. Every part gets a self
// loop for the edges inside it, if only of no weight, so that none is missing from the next graph.
func (l *level) edgesBetween(part []graph.Key) edgeList {
	const pieceSize = 1 << 10
	byPart := make([]uint64, l.Owned())
	for v := range byPart {
		byPart[v] = uint64(part[v])<<32 | uint64(v)
	}
	slices.Sort(byPart)
	pieces := slices.Collect(slices.Chunk(byPart, pieceSize))
	return listEdges(l.Graph, len(pieces), func(core, i int, edges *edgeList) {
		for rest, t := pieces[i], l.ties[core]; len(rest) > 0; {
			own, members, degree := graph.Key(rest[0]>>32), 0, 0
			for ; members < len(rest) && graph.Key(rest[members]>>32) == own; members++ {
				degree += l.Out.Degree(graph.Vertex(rest[members]))
			}
			t.reset(min(degree, int(l.Known())))
			inside := 0.0
			for _, member := range rest[:members] {
				v := graph.Vertex(member)
				t.add(l.Out, v, part)
				inside += l.loop(v)
			}
			// An edge is seen from both its ends.
			for _, tie := range t.found {
				if tie.community == own {
					inside += tie.weight / 2
				} else if tie.community > own {
					edges.add(own, tie.community)
					edges.Weights = append(edges.Weights, tie.weight)
				}
			}
			edges.add(own, own)
			edges.Weights, rest = append(edges.Weights, inside), rest[members:]
		}
	})
}

var louvainKernel = kernel[LouvainOptions, Communities]{
	view:    func(o LouvainOptions) graph.Options { return weightedIf(o.Weighted, graph.Options{Undirected: true}) },
	compute: louvain,
	columns: func(o LouvainOptions, r Communities) []graph.Column { return r.columns("community", o.Sizes) },
	summarize: func(g *graph.Graph, _ LouvainOptions, r Communities, say func(name, value string)) {
		say("modularity", fmt.Sprintf("%.6f", r.Modularity))
		r.summarize(g, "communities", say)
	},
}

var louvainProgram = Program{
	Name:    "louvain",
	Summary: "find communities by raising modularity",
	Help: `A community has more edges inside it than its vertices' degrees would lead one to expect. Each vertex is
labelled with the least id in its community, and each community is connected. The summary has the
modularity that was reached. Directions are ignored, and a self loop counts twice in its vertex's degree.
A repeated edge counts once, or with --weighted as the sum of its weights.

The method is a heuristic: another --seed gives other communities of about the same modularity. The task
count changes nothing, except through the rounding of weights that are not whole numbers.`,
	Example:  "bspctl submit louvain --input edges.txt --output communities",
	revision: 1,
	kernel:   louvainKernel,
}
