package algo

import (
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// Communities by the Leiden method of Traag, Waltman and van Eck. It is the Louvain method (louvain.go) with one more step.
// Before a level is contracted, each community is refined into parts that are well connected. Those become the vertices of
// the next level, and start in the community that they came from. So a part can still leave, which a contracted community
// would have ruled out.
//
// A set is well connected if its edges to the rest of its community weigh at least what chance would put there. The paper
// draws the part that a vertex joins at random, with the best the most likely. Always taking the best gives a higher modularity.

// LeidenOptions are the options of [Leiden].
type LeidenOptions = LouvainOptions

// Leiden finds connected communities of a high modularity, and labels each with its least key.
func Leiden(g *graph.Graph, o LeidenOptions) (Communities, error) { return leidenKernel.call(g, o) }

// A refinement divides communities into parts. Every vertex starts alone. One that is still alone and well connected joins
// the well connected part of its community in which it adds most to modularity. So a part always holds its namesake.
type refinement struct {
	*division
	// community is that of each known vertex.
	community []graph.Key
	// around has, for each owned vertex, the volume of its community and the weight of its edges to the rest of that.
	around []balance
	// waits is set for an owned vertex that must choose again.
	waits []bool
}

// refine returns the name of each known vertex's part. It is collective.
func (d *division) refine(salt uint64) []graph.Key {
	r := &refinement{community: d.label, around: graph.Fill(d.Graph, balance{}), waits: graph.Fill(d.Graph, false)}
	d.each(func(v graph.Vertex) { r.around[v] = balance{d.balance[d.slot[v]].Volume, d.weightInside(v)} })
	r.division = d.divide(ownKeys(d.Graph), func(v graph.Vertex) balance { return balance{d.degree[v], r.around[v].Cut} })
	// An edge between two that join a part in one batch stays in its cut, which errs towards letting others join.
	joining := rule{r.bestPart, func(m move) balance { return balance{r.degree[m.v], r.around[m.v].Cut - 2*m.inside} }}
	r.sweep(joining, allOwned(r.Graph), 1, scramble(0, salt))
	waiting := r.Select(func(v graph.Vertex) bool { return r.waits[v] })
	r.sweep(joining, waiting, r.share(waiting), scramble(1, salt))
	return r.label
}

// weightInside returns the weight of v's edges to the others in its group.
func (d *division) weightInside(v graph.Vertex) float64 {
	row, weights := d.row(v)
	label, own, count, sum := d.label, d.label[v], 0, 0.0
	for _, u := range row[len(weights):] {
		count += oneIf(label[u] == own)
	}
	for i, u := range row[:len(weights)] {
		sum += float64(float64(oneIf(label[u] == own)) * weights[i])
	}
	return float64(count) + sum - d.loopInRow(v)
}

func (r *refinement) bestPart(v graph.Vertex, t *ties) move {
	whole, stay := r.around[v].Volume, move{v: v, to: slot(v)}
	wellConnected := func(part balance) bool {
		return part.Cut >= float64(r.resolution*(part.Volume/r.volume)*(whole-part.Volume))
	}
	if !r.alone(v) || !wellConnected(r.balance[v]) {
		return stay
	}
	row, weights := r.row(v)
	t.reset(min(len(row), len(r.balance)))
	t.add(row, weights, r.slot, r.community, r.community[v])
	t.take(slot(v))
	found, pull := t.drain(0), r.resolution*(r.degree[v]/r.volume)
	best, _ := r.best(found, pull)
	if best >= 0 && !wellConnected(r.balance[found[best].group()]) { // That is rare, so the others were not looked at.
		found = slices.DeleteFunc(found, func(t tie) bool { return !wellConnected(r.balance[t.group()]) })
		best, _ = r.best(found, pull)
	}
	if best < 0 {
		return stay
	}
	// The first slots are those of the known vertices. One that is alone may be leaving in this very batch, so v waits.
	if u := graph.Vertex(found[best].group()); !r.small && u < r.Known() && r.alone(u) && r.batchOf(u) == r.now {
		r.waits[v] = true
		return stay
	}
	return move{v, found[best].group(), found[best].weight}
}

// alone reports whether nothing has joined a known vertex that has not moved.
func (r *refinement) alone(v graph.Vertex) bool { return r.balance[v].Volume == r.degree[v] }

var leidenKernel = communityKernel(method{refines: true, shake: 1.0 / 8, smallSize: smallLevelSize})

var leidenProgram = Program{
	Name:     "leiden",
	Summary:  "find communities by raising modularity, with Leiden's refinement",
	Help:     "It reaches a higher modularity than louvain, and takes longer.\n\n" + communityHelp,
	Example:  "bspctl submit leiden --input edges.txt --output communities",
	revision: 2,
	kernel:   leidenKernel,
}
