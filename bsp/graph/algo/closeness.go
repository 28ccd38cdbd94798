package algo

// Closeness and harmonic centrality, which add up the distances from all sources, or from a sample, at each vertex.
//
// Without weights, one breadth-first search serves 64 sources, with a bit for each, as in the method of Then and
// others. A vertex that many of them reach at one depth has its edges read once, so the 64 are chosen close together.
// With weights, each source has a Dijkstra's search of its own.
//
// It takes at most O(m) for each source, and a superstep for 64 searches.

import (
	"maps"
	"math/bits"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
)

// ClosenessOptions are the options of [Closeness] and [Harmonic].
type ClosenessOptions struct {
	Samples  int  `least:"1" help:"estimate from 'K' random sources rather than from all"`
	Seed     *int `default:"1" with:"samples" help:"the number 'N' that decides which sources --samples draws"`
	Weighted bool `help:"take the weight of an edge as its length"`
}

// Closeness returns, for each vertex, the share of the other vertices that can reach it, divided by their mean distance to it.
func Closeness(g *graph.Graph, o ClosenessOptions) ([]float64, error) {
	return closenessKernel.call(g, o)
}

// Harmonic returns, for each vertex, the sum of the reciprocals of the other vertices' distances to it.
func Harmonic(g *graph.Graph, o ClosenessOptions) ([]float64, error) {
	return harmonicKernel.call(g, o)
}

func closeness(g *graph.Graph, o ClosenessOptions) ([]float64, error) {
	sample, scores := drawSources(g, o.Samples, o.Seed), make([]float64, g.Owned())
	sums, err := sumDistances(g, sample, func(d float64) float64 { return d })
	g.Each(func(v graph.Vertex) {
		if t := sums[v]; t.Sum > 0 {
			if sample == nil || sample[g.Key(v)] {
				t.Sources-- // itself
			}
			scores[v] = t.Sources / t.Sum * (t.Sources / sample.others(g, v))
		}
	})
	return scores, err
}

func harmonic(g *graph.Graph, o ClosenessOptions) ([]float64, error) {
	sample, scores := drawSources(g, o.Samples, o.Seed), make([]float64, g.Owned())
	sums, err := sumDistances(g, sample, func(d float64) float64 {
		if d == 0 {
			return 0
		}
		return 1 / d
	})
	g.Each(func(v graph.Vertex) { scores[v] = sums[v].Sum * (float64(g.Vertices()-1) / sample.others(g, v)) })
	return scores, err
}

// A distanceSum counts the sources that reach a vertex, and adds up a term for the distance from each.
type distanceSum struct{ Sources, Sum float64 }

// sumDistances returns the sum at each owned vertex. It is collective.
func sumDistances(g *graph.Graph, sample sourceSample, term func(distance float64) float64) (sums []distanceSum, err error) {
	var own []graph.Vertex
	if sample == nil {
		own = inClusters(g, 64)
	} else {
		own = ownedAmong(g, slices.Sorted(maps.Keys(sample)))
	}
	sources, source := numberSources(g, own)
	sums = make([]distanceSum, g.Owned())
	if g.Out.Weighted() {
		c := dijkstraCampaign(g, unbounded(), sources, source)
		c.finish = func(searches []*dijkstra, _ int) error {
			for _, s := range searches {
				g.Peer().Activity(int64(len(s.touched)), 0)
				s.reached(func(v graph.Vertex, d float64) { sums[v] = distanceSum{sums[v].Sources + 1, sums[v].Sum + term(d)} })
			}
			return nil
		}
		err = c.complete(g, &sums)
		return sums, err
	}
	err = campaign[*wave]{
		searches:  (sources + 63) / 64,
		newSearch: func() *wave { return &wave{g: g, marks: graph.Fill(g, waveMarks{}), sum: make([]float64, g.Owned())} },
		start: func(w *wave, number int) {
			for bit := range min(64, sources-64*number) {
				if v, ok := g.Vertex(source(64*number + bit)); ok {
					w.receive(v, 1<<bit)
				}
			}
		},
		run: func(c *crew[*wave]) {
			for depth, work := 0.0, 1; work > 0; depth++ {
				work = agree(c, c.step(func(w *wave) int { return w.advance(term(depth)) }), bsp.Sum)
				relay(c, func(w *wave) *outbox[uint64] { return &w.outbox }, (*wave).receive)
			}
		},
		finish: func(waves []*wave, _ int) error {
			for _, w := range waves {
				w.addTo(sums)
			}
			return nil
		},
	}.complete(g, &sums)
	return sums, err
}

// inClusters returns the owned vertices in runs of a size, each grown breadth first from the edge of an earlier one.
func inClusters(g *graph.Graph, size int) (order []graph.Vertex) {
	placed, seeded := make([]bool, g.Owned()), make([]bool, g.Owned())
	var seeds []graph.Vertex
	for v := range g.Owned() {
		for seeds = append(seeds, v); len(seeds) > 0; {
			seed, at := seeds[0], len(order)
			if seeds = seeds[1:]; !placed[seed] {
				order, placed[seed] = append(order, seed), true
			}
			for ; at < len(order); at++ {
				for _, u := range g.Out.Of(order[at]) {
					switch {
					case u >= g.Owned() || placed[u]:
					case len(order)%size != 0:
						order, placed[u] = append(order, u), true
					case !seeded[u]:
						seeds, seeded[u] = append(seeds, u), true
					}
				}
			}
		}
	}
	return order
}

// A wave is one task's part of the breadth-first searches from up to 64 sources.
type wave struct {
	g        *graph.Graph
	marks    []waveMarks
	sum      []float64
	touched  []graph.Vertex // those that a source has reached
	next     []graph.Vertex // those that one has just reached
	frontier []waveFront
	outbox   outbox[uint64]
}

// waveMarks have a bit for each source that has reached a vertex, and for each that has just done so.
type waveMarks struct{ seen, fresh uint64 }

type waveFront struct {
	v       graph.Vertex
	sources uint64
}

func (w *wave) receive(v graph.Vertex, sources uint64) {
	m := &w.marks[v]
	if sources &^= m.seen; sources == 0 {
		return
	}
	if m.fresh == 0 {
		if w.next = append(w.next, v); m.seen == 0 {
			w.touched = append(w.touched, v)
		}
	}
	m.seen, m.fresh = m.seen|sources, m.fresh|sources
}

// advance adds a term for each source at the vertices that it has just reached, and goes one edge further.
func (w *wave) advance(term float64) (work int) {
	marks, rows, owned := w.marks, w.g.Out, w.g.Owned()
	w.frontier = w.frontier[:0]
	for _, v := range w.next {
		if v < owned {
			w.frontier = append(w.frontier, waveFront{v, marks[v].fresh})
			w.sum[v] += float64(term * float64(bits.OnesCount64(marks[v].fresh)))
		}
		marks[v].fresh = 0
	}
	w.next = w.next[:0]
	for _, f := range w.frontier {
		row := rows.Of(f.v)
		work += 1 + len(row)
		for _, u := range row {
			if f.sources&^marks[u].seen != 0 {
				w.receive(u, f.sources)
			}
		}
	}
	if owned < w.g.Known() {
		for _, v := range w.next {
			if v >= owned {
				w.outbox.post(w.g.Key(v), marks[v].fresh)
			}
		}
	}
	return work
}

// addTo moves the result of a wave that has ended to the sums.
func (w *wave) addTo(sums []distanceSum) {
	w.g.Peer().Activity(int64(len(w.touched)), 0)
	for _, v := range w.touched {
		if v < w.g.Owned() {
			sums[v].Sources += float64(bits.OnesCount64(w.marks[v].seen))
			sums[v].Sum, w.sum[v] = sums[v].Sum+w.sum[v], 0
		}
		w.marks[v] = waveMarks{}
	}
	w.touched = w.touched[:0]
}

// lengthsIf is the view of a search, in which a repeated edge has its least weight.
func lengthsIf(weighted bool, view graph.Options) graph.Options {
	if view.DropLoops = true; weighted {
		view.Weights = graphio.RequireWeights
	}
	return view
}

func nearnessKernel(column string, compute func(*graph.Graph, ClosenessOptions) ([]float64, error)) kernel[ClosenessOptions, []float64] {
	return kernel[ClosenessOptions, []float64]{
		view:    func(o ClosenessOptions) graph.Options { return lengthsIf(o.Weighted, graph.Options{ValueBytes: 80}) },
		compute: compute,
		columns: func(_ ClosenessOptions, r []float64) []graph.Column { return []graph.Column{graph.Scores(column, r)} },
		summarize: func(g *graph.Graph, o ClosenessOptions, _ []float64, say func(name, value string)) {
			summarizeSample(g, o.Samples, say)
		},
	}
}

var (
	closenessKernel = nearnessKernel("closeness", closeness)
	harmonicKernel  = nearnessKernel("harmonic", harmonic)
)

const nearnessHelp = `A distance is the least number of edges, or with --weighted the least total weight. The exact result
takes a search from every vertex. --samples estimates it from that many random sources.`

var closenessProgram = Program{
	Name:    "closeness",
	Summary: "measure how near each vertex is to the others, on average",
	Help: `The closeness of a vertex is the share of the other vertices that can reach it, divided by their mean
distance to it. It is 0 if none can.

` + nearnessHelp,
	Example:       "bspctl submit closeness --input edges.txt --samples 256 --output centrality",
	barrierWindow: traversalWindow,
	revision:      1,
	kernel:        closenessKernel,
}

var harmonicProgram = Program{
	Name:    "harmonic",
	Summary: "add up the reciprocals of the distances to each vertex",
	Help: `The harmonic centrality of a vertex is the sum of 1/d over the other vertices that can reach it, where d is
their distance to it. Those at a distance of 0 add nothing.

` + nearnessHelp,
	Example:       "bspctl submit harmonic --input edges.txt --samples 256 --output centrality",
	barrierWindow: traversalWindow,
	revision:      1,
	kernel:        harmonicKernel,
}
