package algo

import (
	"fmt"
	"math/bits"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// Communities by label propagation, as LDBC Graphalytics defines it. Every vertex starts with its own
// label. In each superstep all at once take the label that is most frequent among their neighbours, the
// least if there is a tie. In a directed graph a neighbour counts once for each direction.

// CDLPOptions are the options of [CDLP].
type CDLPOptions struct {
	Iterations *int `default:"10" help:"run at most 'N' iterations"`
	Sizes      bool `help:"also write the number of vertices in the community"`
}

// Labels is the result of [CDLP].
type Labels struct {
	Groups
	// Capped is true if labels were still changing in the last of the iterations.
	Iterations int
	Capped     bool
}

// CDLP finds communities by label propagation.
func CDLP(g *graph.Graph, o CDLPOptions) (Labels, error) { return cdlpKernel.call(g, o) }

func propagateLabels(g *graph.Graph, o CDLPOptions) (Labels, error) {
	p, settled, done := g.Peer(), false, 0
	label, next := ownKeys(g), make([]graph.Key, g.Owned())
	tallies := make([]tally, g.Cores())
	for done = range p.Supersteps(&label, &settled) {
		if p.Progress(done, *o.Iterations, "iterations"); done == *o.Iterations || settled {
			break
		}
		p.Activity(int64(g.Owned()), int64(g.Known()-g.Owned()))
		g.Chunks(func(core int, from, to graph.Vertex) {
			t := tallies[core]
			for v := from; v < to; v++ {
				var in []graph.Vertex
				if g.Directed() {
					in = g.In.Of(v)
				}
				if out := g.Out.Of(v); done == 0 && len(in) == 0 && len(out) > 0 { // All labels still differ, and none counts twice.
					next[v] = leastLabel(label, out)
				} else {
					next[v] = t.mostFrequent(label, out, in, label[v])
				}
			}
			tallies[core] = t
		})
		changed := g.Select(func(v graph.Vertex) bool { return next[v] != label[v] })
		copy(label, next)
		// After the first few iterations most labels stay, and then only the others travel.
		switch all := bsp.AllReduce(p, len(changed), bsp.Sum); {
		case all == 0 || done+1 == *o.Iterations:
			settled = all == 0
		case all > g.Vertices()/2:
			graph.Mirror(g, label)
		default:
			graph.MirrorSome(g, label, changed)
		}
	}
	return Labels{newGroups(g, label, o.Sizes), done, !settled}, nil
}

// A tally is a hash table that counts labels. Only as much of it is used as a vertex needs, so that for
// most vertices it stays in the fastest cache.
type tally []struct {
	label graph.Key
	count uint32
}

// mostFrequent returns the most frequent label among out and in, or own if they are empty.
func (t *tally) mostFrequent(label []graph.Key, out, in []graph.Vertex, own graph.Key) graph.Key {
	degree := len(out) + len(in)
	if degree == 0 {
		return own
	}
	// Once labels have spread, one mostly has a majority, and it is likely the first neighbour's.
	first := out
	if len(first) == 0 {
		first = in
	}
	if guess := label[first[0]]; lacking(lacking(degree/2+1, guess, label, out), guess, label, in) == 0 {
		return guess
	}

	size := bits.Len(uint(degree)) + 1
	if len(*t) < 1<<size {
		*t = make(tally, 1<<size)
	}
	table := (*t)[:1<<size]
	var best uint64 // the count, above the complement of the label
	for _, row := range [][]graph.Vertex{out, in} {
		for _, u := range row {
			l := label[u]
			i := uint64(l) * 0x9e3779b97f4a7c15 >> (64 - size)
			for table[i].count != 0 && table[i].label != l {
				i = (i + 1) & uint64(len(table)-1)
			}
			table[i].label = l
			table[i].count++
			best = max(best, uint64(table[i].count)<<32|uint64(^l))
		}
	}
	clear(table)
	return ^graph.Key(best)
}

// lacking returns by how much a row falls short of n vertices with the label l. It reads no further than it must.
func lacking(n int, l graph.Key, label []graph.Key, row []graph.Vertex) int {
	for n > 0 && len(row) > 0 {
		some := row[:min(n, len(row))]
		for _, u := range some {
			n -= oneIf(label[u] == l)
		}
		row = row[len(some):]
	}
	return n
}

func leastLabel(label []graph.Key, row []graph.Vertex) graph.Key {
	least := graph.NoKey
	for _, u := range row {
		least = min(least, label[u])
	}
	return least
}

var cdlpKernel = kernel[CDLPOptions, Labels]{
	view:    always[CDLPOptions](graph.Options{}),
	compute: propagateLabels,
	columns: func(o CDLPOptions, r Labels) []graph.Column {
		return r.columns(graph.Communities("community", r.Label), o.Sizes)
	},
	summarize: func(g *graph.Graph, _ CDLPOptions, r Labels, say func(name, value string)) {
		if r.summarize(g, "communities", say); r.Capped {
			say("stopped", fmt.Sprintf("by the cap of %d iterations, with labels still changing", r.Iterations))
		}
	},
}

var cdlpProgram = Program{
	Name:    "cdlp",
	Summary: "find communities by label propagation",
	Help: `Every vertex starts with its own id as its label. In each iteration all vertices take the label that is
most frequent among their neighbours, the least if there is a tie. In a directed graph a neighbour counts
once for each direction. This is the definition of LDBC Graphalytics. Labels may swap back and forth for
ever, so it stops after --iterations, or earlier if nothing changes.`,
	Example:  "bspctl submit cdlp --input edges.txt --undirected --iterations 10 --output communities",
	revision: 2,
	kernel:   cdlpKernel,
}
