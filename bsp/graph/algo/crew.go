package algo

// Searches from many sources, side by side. Each runs on one core with arrays of its own, and costs only what it
// reaches. With several tasks they go in step, so that one exchange serves them all. Their results are taken in
// order, so the number that run at once changes no bit.

import (
	"fmt"
	"math/rand/v2"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// searchesPerStep is the number of searches between two barriers.
const searchesPerStep = 64

// A campaign is a number of searches of the type S, which are used again and again.
type campaign[S any] struct {
	searches  int
	newSearch func() S
	// start readies a search to be the one of some number.
	start func(s S, number int)
	// run takes a crew to the end of its searches. It may exchange only through [relay] and [agree].
	run func(*crew[S])
	// finish takes the results of some searches, from the one numbered first on, and clears them. It may be collective.
	finish func(searches []S, first int) error
}

// complete runs all the searches, with checkpoints of what result points to. It is collective.
func (c campaign[S]) complete(g *graph.Graph, result any) error {
	p, done := g.Peer(), 0
	// More searches than cores even out the cores' work, and share the cost of an exchange, but take memory.
	width := max(g.Cores(), 1<<22/(1+int(g.Known())))
	if p.Size() == 1 {
		width = max(g.Cores(), min(width/4, 4*g.Cores()))
	}
	searches := make([]S, min(bsp.AllReduce(p, width, bsp.Min), searchesPerStep, c.searches))
	g.Parallel(len(searches), func(_, i int) { searches[i] = c.newSearch() })
	for range p.Supersteps(result, &done) {
		if p.Progress(done, c.searches, "searches"); done == c.searches {
			break
		}
		for end := min(done+searchesPerStep, c.searches); done < end; {
			batch := searches[:min(len(searches), end-done)]
			for i, s := range batch {
				c.start(s, done+i)
			}
			if p.Size() == 1 { // no search need wait for another
				g.Parallel(len(batch), func(_, i int) { c.run(&crew[S]{g: g, searches: batch[i : i+1]}) })
			} else {
				c.run(&crew[S]{g: g, searches: batch})
			}
			if err := c.finish(batch, done); err != nil {
				return err
			}
			done += len(batch)
		}
	}
	return nil
}

// numberSources numbers all tasks' sources in order of rank. Source returns [graph.NoKey] for those of other tasks.
// It is collective.
func numberSources(g *graph.Graph, own []graph.Vertex) (total int, source func(number int) graph.Key) {
	before, total := placeAmongTasks(g.Peer(), len(own))
	return total, func(number int) graph.Key {
		if at := number - before; at >= 0 && at < len(own) {
			return g.Key(own[at])
		}
		return graph.NoKey
	}
}

// A crew is some searches that go in step.
type crew[S any] struct {
	g        *graph.Graph
	searches []S
	quiet    bool // whether the last step was too short to be worth waking other cores
	work     [searchesPerStep]int
}

// step has each search do a part of its work, and returns the number of edges and vertices that they looked at.
func (c *crew[S]) step(do func(S) (work int)) (total int) {
	if c.quiet || len(c.searches) == 1 {
		for _, s := range c.searches {
			total += do(s)
		}
	} else {
		c.g.Parallel(len(c.searches), func(_, i int) { c.work[i] = do(c.searches[i]) })
		for _, work := range c.work[:len(c.searches)] {
			total += work
		}
	}
	c.quiet = total < shortRound/4
	return total
}

// agree is [bsp.AllReduce] for a crew, which on a lone task may not be on the task's own goroutine.
func agree[S, T any](c *crew[S], value T, combine func(T, T) T) T {
	if c.g.Peer().Size() == 1 {
		return value
	}
	return bsp.AllReduce(c.g.Peer(), value, combine)
}

// An outbox holds what a search has for its own part on other tasks.
type outbox[T any] []graph.Message[letter[T]]

type letter[T any] struct {
	Search uint32
	Value  T
}

func (o *outbox[T]) post(to graph.Key, value T) {
	*o = append(*o, graph.Message[letter[T]]{To: to, Value: letter[T]{Value: value}})
}

// relay empties the outboxes of a crew's searches, in one exchange.
func relay[S, T any](c *crew[S], boxOf func(S) *outbox[T], receive func(S, graph.Vertex, T)) {
	if c.g.Peer().Size() == 1 {
		return
	}
	all := boxOf(c.searches[0])
	for i := 1; i < len(c.searches); i++ {
		box := boxOf(c.searches[i])
		for _, m := range *box {
			m.Value.Search = uint32(i)
			*all = append(*all, m)
		}
		*box = (*box)[:0]
	}
	c.g.Peer().Activity(0, int64(len(*all)))
	arrived := graph.Deliver(c.g, *all)
	*all = (*all)[:0]
	for v, l := range arrived {
		receive(c.searches[l.Search], v, l.Value)
	}
}

// sampleKeys draws k different keys below n, by Floyd's method.
func sampleKeys(n, k, seed int) map[graph.Key]bool {
	random, sample := rand.New(rand.NewPCG(uint64(seed), 0)), map[graph.Key]bool{}
	for limit := n - k; limit < n; limit++ {
		key := graph.Key(random.IntN(limit + 1))
		if sample[key] {
			key = graph.Key(limit)
		}
		sample[key] = true
	}
	return sample
}

// A sourceSample is the sources from which a centrality is estimated, or nil if it is exact.
type sourceSample map[graph.Key]bool

func drawSources(g *graph.Graph, samples int, seed *int) sourceSample {
	if samples == 0 || samples >= g.Vertices() {
		return nil
	}
	return sampleKeys(g.Vertices(), samples, *seed)
}

// others returns the number of sources other than v, which stand for all vertices other than v. It is never 0.
func (s sourceSample) others(g *graph.Graph, v graph.Vertex) float64 {
	switch {
	case s == nil:
		return float64(max(g.Vertices()-1, 1))
	case s[g.Key(v)]:
		return float64(max(len(s)-1, 1))
	}
	return float64(len(s))
}

func summarizeSample(g *graph.Graph, samples int, say func(name, value string)) {
	if 0 < samples && samples < g.Vertices() {
		say("estimated from", fmt.Sprintf("%d of %d sources", samples, g.Vertices()))
	}
}
