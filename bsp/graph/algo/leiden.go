package algo

import (
	"sync/atomic"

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
}

// refine returns the name of each known vertex's part. It is collective.
func (d *division) refine(salt uint64) []graph.Key {
	// Only a vertex that had to wait has a turn in the second sweep.
	const sweeps = 2
	r := &refinement{community: d.label, around: graph.Fill(d.Graph, balance{})}
	d.Each(func(v graph.Vertex) { r.around[v] = balance{d.balance[d.slot[v]].Volume, d.weightInside(v)} })
	r.division = d.divide(ownKeys(d.Graph), func(v graph.Vertex) balance { return balance{d.degree[v], r.around[v].Cut} })
	joining := func(m move) balance { return balance{r.degree[m.v], r.around[m.v].Cut - m.inside} }
	for sweep := range graph.Key(sweeps) {
		r.sweep(rule{choose: r.bestPart, brings: joining}, scramble(sweep, salt))
	}
	return r.label
}

// weightInside returns the weight of v's edges to the others in its group.
func (d *division) weightInside(v graph.Vertex) float64 {
	own, weights, sum := d.label[v], d.Out.Weights(v), 0.0
	if weights == nil {
		sum = float64(occurrences(own, d.label, d.Out.Of(v)))
	}
	for i, u := range d.Out.Of(v)[:len(weights)] {
		sum += float64(float64(oneIf(d.label[u] == own)) * weights[i])
	}
	return sum - d.loop(v)
}

func (r *refinement) bestPart(v graph.Vertex, t *ties) slot {
	whole, best := r.around[v].Volume, choice{at: slot(v)}
	wellConnected := func(part balance) bool {
		return part.Cut >= float64(r.resolution*(part.Volume/r.volume)*(whole-part.Volume))
	}
	if !r.alone(v) || !wellConnected(r.balance[v]) {
		return best.at
	}
	t.reset(r.Out.Degree(v))
	addTies(t, r.Out, v, r.slot, sieve{r.community, r.community[v], r.community[v]})
	pull := r.resolution * (r.degree[v] / r.volume)
	for at, weight := range t.drain {
		if slot(at) != slot(v) && weight >= best.gain && wellConnected(r.balance[at]) {
			r.offer(&best, slot(at), weight-float64(pull*r.balance[at].Volume))
		}
	}
	// The first slots are those of the known vertices. One that is alone may be leaving in this very batch, so v waits.
	if u := graph.Vertex(best.at); u != v && u < r.Known() && atomic.LoadUint32(&r.turn[u])&^woken == r.now && r.alone(u) {
		atomic.StoreUint32(&r.turn[v], r.now|woken)
		return slot(v)
	}
	return best.at
}

// alone reports whether nothing has joined a known vertex that has not moved.
func (r *refinement) alone(v graph.Vertex) bool { return r.balance[v].Volume == r.degree[v] }

var leidenKernel = communityKernel(method{refines: true, smallSize: smallLevelSize})

var leidenProgram = Program{
	Name:     "leiden",
	Summary:  "find communities by raising modularity, with Leiden's refinement",
	Help:     "It reaches a higher modularity than louvain, and takes longer.\n\n" + communityHelp,
	Example:  "bspctl submit leiden --input edges.txt --output communities",
	revision: 1,
	kernel:   leidenKernel,
}
