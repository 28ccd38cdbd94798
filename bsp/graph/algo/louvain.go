package algo

// Communities by the Louvain method of Blondel and others. Vertices move to the neighbouring community
// that raises modularity most, a sweep in each superstep (louvain_moves.go). When that stops paying, each
// community becomes one vertex of a smaller graph, spread over the tasks like the first, and those move.
//
// Moves can leave a community in pieces, so each is cut into its connected parts before it is contracted,
// which only raises modularity. When the smallest graph has no move left, the whole is done once more from
// the communities found. That frees the vertices that an early contraction tied to the wrong side.

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"math"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
)

const (
	louvainPasses = 2
	// A small level ends after idleSweeps that each raise modularity by less than worthwhileGain. One would
	// not do, since neighbours that move at the same moment can undo each other's gain.
	idleSweeps     = 3
	worthwhileGain = 1e-4
	// roundingGain is a gain that may be only an error of rounding.
	roundingGain = 1e-12
)

// climb is the state of the search for communities.
type climb struct {
	Pass, Level int
	Edges       edgeList    // of the level's graph, unless that is the input
	Member      []graph.Key // for each owned vertex of the input, the level's vertex that holds it
	// Label is the community of each of the level's vertices, and Best what it was at the highest modularity.
	Label, Best []graph.Key
	// Modularity is that of Best, and Floor what it was when the level began.
	Modularity, Floor float64
	Sweeps, Idle      int
}

// louvain labels each owned vertex of an undirected graph with the least key of its community.
func louvain(g *graph.Graph, resolution float64, seed uint64) (label []graph.Key, modularity float64, err error) {
	p, input := g.Peer(), newLevel(g, resolution)
	if label = ownKeys(g); input.volume == 0 {
		return label, 0, nil
	}
	if math.IsInf(input.volume, 0) {
		return nil, 0, errors.New("the weights add up to more than a 64-bit float can hold; scale them down")
	}
	s := climb{Member: ownKeys(g)[:g.Owned()], Label: ownKeys(g)}
	var l *level
	for step := range p.Supersteps(&s) {
		if l == nil { // a new level, or the first superstep after a recovery
			if l, err = s.level(input); err != nil {
				return nil, 0, err
			}
		}
		if s.sweep(l, scramble(graph.Key(step), seed)) {
			continue
		}
		// The first level of a later pass starts with communities, so it contracts even if nothing moved.
		if (s.Level == 0 || s.Modularity > s.Floor) && s.contract(l) {
			l = nil
			continue
		}
		copy(label, graph.Lookup(l.Graph, s.Best, s.Member))
		if label = connectedParts(g, label); s.Pass+1 == louvainPasses {
			break
		}
		s, l = climb{Pass: s.Pass + 1, Member: ownKeys(g)[:g.Owned()], Label: slices.Clone(label)}, nil
	}
	return label, input.modularity(label), p.Err()
}

// level returns the graph that the state is about. It is collective.
func (s *climb) level(input *level) (*level, error) {
	if s.Level == 0 {
		return input, nil
	}
	g, err := s.Edges.build(input.Peer(), graph.Options{Undirected: true, Weights: graphio.RequireWeights, SumRepeats: true})
	if err != nil {
		return nil, err
	}
	if s.Sweeps == 0 {
		s.Label = ownKeys(g)
	}
	return newLevel(g, input.resolution), nil
}

// sweep lets every vertex move once, and reports whether to do so again. It is collective.
func (s *climb) sweep(l *level, salt uint64) (again bool) {
	if s.Sweeps++; s.Sweeps == 1 {
		s.Floor = l.modularity(s.Label)
		s.Best, s.Modularity = slices.Clone(s.Label), s.Floor
	}
	if !l.sweep(s.Label, salt) {
		return false
	}
	modularity := l.modularity(s.Label)
	if modularity < s.Modularity+worthwhileGain {
		s.Idle++
	}
	if modularity > s.Modularity+roundingGain {
		s.Best, s.Modularity = append(s.Best[:0], s.Label...), modularity
	}
	if l.large() && s.Modularity > s.Floor { // the next level will make up for a few clashes
		return s.Idle == 0
	}
	return s.Idle < idleSweeps
}

// contract goes up to the level that has a vertex for each connected part of a community, and reports
// whether that is a smaller one. It is collective.
func (s *climb) contract(l *level) (smaller bool) {
	part := connectedParts(l.Graph, s.Best)
	// The parts are numbered from 0 in order, so that in the next graph each one's id is also its key.
	firsts := l.Select(func(v graph.Vertex) bool { return part[v] == l.Key(v) })
	slices.SortFunc(firsts, func(a, b graph.Vertex) int { return cmp.Compare(l.Key(a), l.Key(b)) })
	before, parts := placeAmongTasks(l.Peer(), len(firsts))
	if parts == l.Vertices() {
		return false
	}
	number := graph.Fill(l.Graph, graph.NoKey)
	for i, v := range firsts {
		number[v] = graph.Key(before + i)
	}
	copy(part, graph.Lookup(l.Graph, number, part[:l.Owned()]))
	graph.Mirror(l.Graph, part)
	*s = climb{Pass: s.Pass, Level: s.Level + 1, Edges: l.edgesBetween(part), Member: graph.Lookup(l.Graph, part, s.Member)}
	return true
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

var louvainProgram = Builtin{
	Name:    "louvain",
	Summary: "find communities by raising modularity",
	Help: `A community has more edges inside it than its vertices' degrees would lead one to expect. Each vertex is
labelled with the least id in its community, and each community is connected. The summary has the
modularity that was reached. Directions are ignored, and a self loop counts twice in its vertex's degree.
A repeated edge counts once, or with --weighted as the sum of its weights.

The method is a heuristic: another --seed gives other communities of about the same modularity. The task
count changes nothing, except through the rounding of weights that are not whole numbers.`,
	Example: "bspctl submit louvain --input edges.txt --output communities",
	New: func(flags *flag.FlagSet) func(*bsp.Peer) error {
		resolution := numberFlag(flags, "resolution", 1, 0, math.Inf(1), "the resolution `R`: above 1 for smaller communities, below for larger")
		seed := countFlag(flags, "seed", 1, 0, "the number `N` that decides the order in which vertices move")
		weighted := flags.Bool("weighted", false, "count edges by their weights")
		return func(p *bsp.Peer) error {
			options := graph.Options{Undirected: true, SumRepeats: true}
			if *weighted {
				options.Weights = graphio.RequireWeights
			}
			g, err := graph.Load(p, options)
			if err != nil {
				return err
			}
			label, modularity, err := louvain(g, *resolution, uint64(*seed))
			if err != nil {
				return err
			}
			p.Summarize("modularity", fmt.Sprintf("%.6f", modularity))
			summarizeGroups(g, "communities", label)
			return g.Write(graph.Labels("community", label))
		}
	},
}
