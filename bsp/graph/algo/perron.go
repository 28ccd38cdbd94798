package algo

import (
	"math"
	"math/bits"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// The greatest eigenvalue of a directed graph is that of one of its strong components. An edge between two adds
// nothing to it, but such edges can make scores grow for so long that they seem to have converged. So the power method
// runs inside the components, and the scores of the best are then passed downstream.
//
// A small change of the vector proves nothing either, since what is small may yet grow. The test is that of Collatz and
// Wielandt: the eigenvalue is at most the greatest factor by which a step multiplies a score, and at least the least
// such factor among any vertices that count only each other's scores.

// faint is the score below which rounding could spoil a factor.
const faint = 1e-280

// strongParts is a matrix without the edges between strong components.
type strongParts struct {
	matrix
	component []graph.Key // of each known vertex, or NoKey if it is on no cycle
}

// newStrongParts is collective.
func newStrongParts(m matrix) (strongParts, error) {
	labels, err := weightyComponents(m.Graph)
	if err != nil {
		return strongParts{}, err
	}
	s := strongParts{m, graph.Fill(m.Graph, graph.NoKey)}
	copy(s.component, labels)
	graph.Mirror(m.Graph, s.component)
	for _, v := range m.Select(func(v graph.Vertex) bool {
		return !anyEdge(m.In, v, func(u graph.Vertex) bool { return s.component[u] == s.component[v] })
	}) {
		s.component[v] = graph.NoKey
	}
	graph.Mirror(m.Graph, s.component)
	return s, nil
}

// weightyComponents labels the strong components of the edges that weigh more than 0. It is collective.
func weightyComponents(g *graph.Graph) ([]graph.Key, error) {
	weightless := g.Select(func(v graph.Vertex) bool { return slices.Contains(g.Out.Weights(v), 0) })
	if !anyTask(g.Peer(), len(weightless) > 0) {
		return strongComponents(g)
	}
	var edges edgeList
	key := ownKeys(g)
	for v := range g.Owned() {
		for i, u := range g.Out.Of(v) {
			if g.Out.Weights(v)[i] > 0 {
				edges.add(g, key[v], key[u])
			}
		}
	}
	weighty, err := edges.build(g, graph.Options{})
	if err != nil {
		return nil, err
	}
	defer weighty.Release()
	labels, err := strongComponents(weighty)
	found := make([]graph.Message[graph.Key], len(labels))
	for v, label := range labels {
		found[v] = graph.Message[graph.Key]{To: inputKey(weighty, graph.Vertex(v)), Value: label}
	}
	for v, label := range graph.Deliver(g, found) {
		key[v] = label
	}
	return key, err
}

// anyEdge reports whether an edge of v that weighs more than 0 has such a vertex at its other end.
func anyEdge(rows *graph.Rows, v graph.Vertex, such func(u graph.Vertex) bool) bool {
	for i, u := range rows.Of(v) {
		if such(u) && (!rows.Weighted() || rows.Weights(v)[i] > 0) {
			return true
		}
	}
	return false
}

// inflow returns what a step along the edges of its own component brings to v.
func (s strongParts) inflow(v graph.Vertex, x []float64) (sum float64) {
	weights := s.In.Weights(v)
	for i, u := range s.In.Of(v) {
		if s.component[u] != s.component[v] {
			continue
		}
		if weights == nil {
			sum += x[u]
		} else {
			sum += float64(weights[i] * x[u])
		}
	}
	return sum / s.unit
}

// power returns the greatest eigenvalue, and scores in the components that have it. It is collective.
func (s strongParts) power(until stop) (r Eigenpair) {
	x, next, leading := graph.Fill(s.Graph, 0.0), make([]float64, s.Owned()), graph.Fill(s.Graph, 0.0)
	fed := make([]bool, s.Owned()) // by another component, so that the channel's faster sum will not do
	s.Each(func(v graph.Vertex) {
		if own := s.component[v]; own != graph.NoKey {
			x[v] = 1 / float64(s.Vertices())
			fed[v] = anyEdge(s.In, v, func(u graph.Vertex) bool { return s.component[u] != own && s.component[u] != graph.NoKey })
		}
	})
	r.Convergence = until.iterate(s.Graph, func(done int) float64 {
		total := s.edges.SendAllAndSum(x, func(v graph.Vertex, received float64) float64 {
			if fed[v] {
				next[v] = s.inflow(v, x)
			} else if s.component[v] != graph.NoKey {
				next[v] = received / s.unit
			}
			return next[v]
		})
		if r.Eigenvalue = total; total == 0 {
			return 0
		}
		gap := math.Inf(1)
		if done%(1<<bits.Len(uint(done/32))) == 0 || done+1 == until.limit { // A look costs more than a step, so looks get rarer.
			gap = s.lead(x, next, leading, until.tolerance/2)
		}
		if gap <= until.tolerance {
			r.Eigenvalue = s.Sum(func(v graph.Vertex) float64 {
				if x[v] = leading[v]; x[v] == 0 {
					return 0
				}
				return next[v]
			}) / s.Sum(func(v graph.Vertex) float64 { return x[v] })
			return gap
		}
		// Unless a vertex keeps some of its score, that goes round a ring for ever. Keeping more would slow all else.
		const kept = 0.2
		return max(2*until.tolerance, s.Sum(func(v graph.Vertex) float64 {
			old := x[v]
			if x[v] = float64(kept*old) + float64((1-kept)*(next[v]/total)); x[v] < faint/1e20 {
				x[v] = 0
			}
			return math.Abs(x[v] - old)
		}))
	}, &x, &r.Eigenvalue)
	r.Score = x
	return r
}

// lead puts in leading the scores that grow fastest, to within the share slack. It returns how far below the upper bound
// they put the lower one, as a share of it. Those that are lost in rounding beside the rest are left out. It is collective.
func (s strongParts) lead(x, next, leading []float64, slack float64) (gap float64) {
	upper := greatest(s.Graph, func(v graph.Vertex) float64 { return next[v] / max(x[v], faint) })
	floor := 0x1p-53 * greatest(s.Graph, func(v graph.Vertex) float64 {
		if leading[v] = 0; next[v]/max(x[v], faint) >= upper*(1-slack) {
			leading[v] = x[v]
		}
		return leading[v]
	})
	if floor == 0 {
		return math.Inf(1)
	}
	graph.Mirror(s.Graph, leading)
	gap = greatest(s.Graph, func(v graph.Vertex) float64 {
		if leading[v] < floor {
			return 0
		}
		return 1 - s.inflow(v, leading)/x[v]/upper
	})
	if gap <= 2*slack {
		s.Each(func(v graph.Vertex) {
			if leading[v] < floor {
				leading[v] = 0
			}
		})
	}
	return gap
}

// spread completes the result of power with the scores downstream, which rise from 0 to their limits. It is collective.
func (s strongParts) spread(r Eigenpair, until stop) Eigenpair {
	x, received := slices.Clone(r.Score), graph.Fill(s.Graph, 0.0)
	most := greatest(s.Graph, func(v graph.Vertex) float64 { return x[v] })
	given := make([]bool, s.Owned())
	s.Each(func(v graph.Vertex) { given[v] = x[v] > 0 && (!r.Capped || x[v] > most/1000) })
	if !r.Capped {
		s.dropFeeders(given)
	}
	s.Each(func(v graph.Vertex) {
		if !given[v] {
			x[v] = 0
		}
	})
	ended := until.iterate(s.Graph, func(int) float64 {
		s.edges.SendAll(x, received)
		most := greatest(s.Graph, func(v graph.Vertex) float64 {
			// A score never falls, as it would once those far upstream have been scaled down to 0.
			if received[v] = max(x[v], received[v]/s.unit/r.Eigenvalue); given[v] {
				received[v] = x[v]
			}
			return received[v]
		})
		return greatest(s.Graph, func(v graph.Vertex) float64 {
			rise := (received[v] - x[v]) / max(received[v], faint*most)
			x[v] = received[v] / most
			return rise
		})
	}, &x)
	r.Score = toUnitLength(s.Graph, x)
	r.Convergence = r.worse(ended)
	return r
}

// dropFeeders unmarks the components that reach another marked one. Where two tie, the scores of the one downstream
// grow without bound beside those of the other. It is collective.
func (s strongParts) dropFeeders(marked []bool) {
	const plain, rival, feeder = 0, 1, 2
	state, first, last := graph.Fill(s.Graph, uint8(plain)), graph.NoKey, graph.Key(0)
	for v := range s.Owned() {
		if marked[v] {
			state[v], first, last = rival, min(first, s.component[v]), max(last, s.component[v])
		}
	}
	if bsp.AllReduce(s.Peer(), first, bsp.Min) == bsp.AllReduce(s.Peer(), last, bsp.Max) {
		return
	}
	for range s.Peer().Supersteps(&state) {
		graph.Mirror(s.Graph, state)
		found := s.Select(func(v graph.Vertex) bool {
			return state[v] != feeder && anyEdge(s.Out, v, func(u graph.Vertex) bool {
				return state[u] == feeder || state[u] == rival && s.component[u] != s.component[v]
			})
		})
		if !anyTask(s.Peer(), len(found) > 0) {
			break
		}
		for len(found) > 0 { // They go on as far as this task's vertices do.
			v := found[len(found)-1]
			found, state[v] = found[:len(found)-1], feeder
			for i, u := range s.In.Of(v) {
				if u < s.Owned() && state[u] != feeder && (!s.In.Weighted() || s.In.Weights(v)[i] > 0) {
					found, state[u] = append(found, u), feeder
				}
			}
		}
	}
	s.Each(func(v graph.Vertex) { marked[v] = state[v] == rival })
}
