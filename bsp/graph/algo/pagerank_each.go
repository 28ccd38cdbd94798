package algo

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// Many personalised rankings: a superstep ranks eight sources, one in each lane. A vertex without out-edges matters
// only through the sum of all such ranks, which is what the others leave over, so only the last iteration visits those.
// Unless the number of iterations is given, two more things hasten them.
//
//   - Where many surfers are stranded, sending them back to the source makes waves that die slowly. A steady stream
//     from the source gives ranks in the same proportions, and settles as fast as the surfers are stranded.
//   - Without directions the matrix has real eigenvalues, and an iteration may overshoot its result, away from the
//     one before last (Frankel's second-order Richardson method). That halves their number.

func rankEach(g *graph.Graph, o PageRankOptions) (r Ranks, _ error) {
	if len(o.Personalize) == 0 {
		return r, errors.New("--each needs --personalize")
	}
	sources, err := sortedKeys(g, o.Personalize)
	if err != nil {
		return r, fmt.Errorf("--personalize: %w", err)
	}
	p, s := g.Peer(), newSurfers(g, o)
	if anyTask(p, slices.ContainsFunc(s.senders, func(v graph.Vertex) bool { return math.IsInf(2/g.Out.Strength(v), 0) })) {
		return r, errTinyWeights
	}
	for batch := range p.Supersteps(&r) {
		first := batch * laneCount
		if first >= len(sources) {
			break
		}
		some := sources[first:min(first+laneCount, len(sources))]
		ranks, ended := s.rank(some)
		r.Convergence = r.worse(ended)
		for lane, source := range some {
			r.add(g, source, s.ranking(ranks, lane, (first+lane)*p.Size()/len(sources)))
		}
	}
	return r, nil
}

func (r *Ranks) add(g *graph.Graph, source graph.Key, ranking []ranked) {
	for _, row := range ranking {
		r.Source, r.Vertex, r.Rank = graph.Append(g, r.Source, source), graph.Append(g, r.Vertex, row.Key), graph.Append(g, r.Rank, row.Rank)
	}
}

// surfers rank some sources at a time.
type surfers struct {
	g            *graph.Graph
	o            PageRankOptions
	all, senders []graph.Vertex // the owned vertices, and those with out-edges
	// share is each sender's rank over its strength, and older is that of the iteration before.
	share, older []graph.Lanes
	home         []uint8     // 1 + the lane of which an owned vertex is the source, or 0
	jumps        graph.Lanes // the rank that lands on each source
	flows        []flow      // one for each piece of the senders
	firstKey     graph.Key
}

// A flow has two sums over senders: of their ranks, and of how much an iteration changes those.
type flow struct{ Rank, Change graph.Lanes }

func (f flow) plus(other flow) flow {
	for i := range laneCount {
		f.Rank[i] += other.Rank[i]
		f.Change[i] += other.Change[i]
	}
	return f
}

func newSurfers(g *graph.Graph, o PageRankOptions) *surfers {
	senders := g.Select(func(v graph.Vertex) bool { return g.Out.Strength(v) > 0 })
	return &surfers{
		g: g, o: o, all: allOwned(g), senders: senders, share: graph.Fill(g, graph.Lanes{}), older: graph.Fill(g, graph.Lanes{}), home: make([]uint8, g.Owned()),
		flows: make([]flow, (len(senders)+piece-1)/piece), firstKey: firstKey(g),
	}
}

// rank returns the ranks of the owned vertices, which are good until the next call. It is collective.
func (s *surfers) rank(sources []graph.Key) ([]graph.Lanes, Convergence) {
	g, until := s.g, s.o.stop()
	clear(s.share)
	clear(s.older)
	clear(s.home)
	var f flow
	for lane, source := range sources {
		if v, ok := g.Vertex(source); ok {
			if s.home[v], s.older[v][lane] = uint8(lane+1), 1; g.Out.Strength(v) > 0 {
				s.share[v][lane], f.Rank[lane] = 1/g.Out.Strength(v), 1
			}
		}
	}
	if until.limit == 0 {
		return s.older, until.outcome(0, math.Inf(1))
	}
	f = bsp.AllReduce(g.Peer(), f, flow.plus)
	clear(s.older)
	var steady [laneCount]bool
	var total graph.Lanes // of the ranks after the next iteration
	damping, hasten := *s.o.Damping, s.o.Iterations == nil && *s.o.Damping < 1
	setJumps := func() {
		for i, moving := range f.Rank {
			if following := float64(damping * moving); steady[i] {
				total[i] = s.jumps[i] + following
			} else {
				s.jumps[i], total[i], steady[i] = 1-following, 1, hasten && moving < 0.75
			}
		}
	}
	// The change is a bound on that of the iteration to come, which is at most the damping times that of the one before.
	// No two rankings differ by more than 2, and the other vertices, or the total, change by no more than the senders.
	done, change, overshoot := 1, 2*damping, 0.0
	for setJumps(); !until.reached(done, change); done++ {
		last := change
		f, change = s.advance(overshoot), 0
		setJumps()
		for i := range sources {
			change = max(change, 2*damping*min(f.Change[i]/total[i], 1))
		}
		if overshoot > 0 && until.reached(done+1, change) {
			s.share, s.older = s.older, s.share // The change is that of a plain iteration from those.
		}
		// By now the changes shrink at about the rate of the second eigenvalue, from which the best overshoot follows.
		if rate := min(change/last, damping); done == 8 && hasten && !g.Directed() {
			overshoot = 2/(1+math.Sqrt(1-float64(rate*rate))) - 1
		}
	}
	gatherLanes(g, g.In, s.all, s.share, func(_ int, some []graph.Vertex, received []graph.Lanes) {
		for j, v := range some {
			s.land(v, &received[j])
			for i, rank := range &received[j] {
				s.older[v][i] = rank / total[i]
			}
		}
	})
	return s.older, until.outcome(done, change)
}

// land turns what a vertex has received into its ranks.
func (s *surfers) land(v graph.Vertex, received *graph.Lanes) {
	for i := range received {
		received[i] = float64(received[i] * *s.o.Damping)
	}
	if lane := int(s.home[v]) - 1; lane >= 0 {
		received[lane] += s.jumps[lane]
	}
}

// advance is one iteration for the senders. It is collective.
func (s *surfers) advance(overshoot float64) (total flow) {
	g, share, older := s.g, s.share, s.older
	gatherLanes(g, g.In, s.senders, share, func(i int, some []graph.Vertex, received []graph.Lanes) {
		var f flow
		for j, v := range some {
			out, sum, now, next := g.Out.Strength(v), &received[j], &share[v], &older[v]
			per := *s.o.Damping / out
			if s.home[v] > 0 { // All others save that pass over their lanes.
				s.land(v, sum)
				per = 1 / out
			}
			for lane := range laneCount {
				plain := float64(sum[lane] * per)
				reached := plain + float64(overshoot*(plain-next[lane]))
				next[lane] = reached
				f.Rank[lane] += float64(reached * out)
				f.Change[lane] += float64(math.Abs(plain-now[lane]) * out)
			}
		}
		s.flows[i] = f
	})
	s.share, s.older = older, share
	for _, f := range s.flows {
		total = total.plus(f)
	}
	return bsp.AllReduce(g.Peer(), total, flow.plus)
}

type ranked struct {
	Key  graph.Key
	Rank float64
}

// ranking gives one task the rows of a lane: the best first if they are limited, and else in order of key.
// It is collective.
func (s *surfers) ranking(ranks []graph.Lanes, lane, task int) []ranked {
	g, top := s.g, s.o.Top
	best := func(rows []ranked) []ranked {
		if top == 0 {
			return rows
		}
		slices.SortFunc(rows, func(a, b ranked) int { return cmp.Or(cmp.Compare(b.Rank, a.Rank), cmp.Compare(a.Key, b.Key)) })
		return rows[:min(top, len(rows))]
	}
	var rows []ranked
	floor := 0.0
	for key := s.firstKey; key < s.firstKey+graph.Key(g.Owned()); key++ {
		if v, _ := g.Vertex(key); ranks[v][lane] > floor {
			if rows = append(rows, ranked{key, ranks[v][lane]}); top > 0 && len(rows)/2 == top {
				rows = best(rows)
				floor = rows[top-1].Rank
			}
		}
	}
	out := make([][]ranked, g.Peer().Size())
	out[task] = best(rows)
	return best(slices.Concat(bsp.HandOver(g.Peer(), out)...))
}
