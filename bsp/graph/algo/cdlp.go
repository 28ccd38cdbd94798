package algo

// Communities by label propagation, as LDBC Graphalytics defines it. Every vertex starts with its own
// label. In each superstep all at once take the label that is most frequent among their neighbours, the
// least if there is a tie. In a directed graph a neighbour counts once for each direction.

import (
	"flag"
	"fmt"
	"math/bits"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// propagateLabels returns the labels after some iterations, and whether they had stopped changing.
func propagateLabels(g *graph.Graph, iterations int) (label []graph.Key, settled bool) {
	p := g.Peer()
	label, next := graph.Fill(g, graph.NoKey), graph.Fill(g, graph.NoKey)
	g.Each(func(v graph.Vertex) { label[v] = g.Key(v) })
	tallies := make([]tally, g.Cores())
	for step := range p.Supersteps(&label, &settled) {
		if step == iterations || settled {
			break
		}
		p.Activity(int64(g.Owned()), int64(g.Known()-g.Owned()))
		graph.Mirror(g, label)
		g.Chunks(func(core int, from, to graph.Vertex) {
			t := tallies[core]
			for v := from; v < to; v++ {
				var in []graph.Vertex
				if g.Directed() {
					in = g.In.Of(v)
				}
				next[v] = t.mostFrequent(label, g.Out.Of(v), in, label[v])
			}
			tallies[core] = t
		})
		settled = !anyTask(p, !slices.Equal(label[:g.Owned()], next[:g.Owned()]))
		label, next = next, label
	}
	return label, settled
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
	if guess := label[first[0]]; 2*(occurrences(guess, label, out)+occurrences(guess, label, in)) > degree {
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

func occurrences(l graph.Key, label []graph.Key, row []graph.Vertex) (n int) {
	for _, u := range row {
		if label[u] == l {
			n++
		}
	}
	return n
}

var cdlpProgram = Builtin{
	Name:    "cdlp",
	Summary: "find communities by label propagation",
	Help: `Every vertex starts with its own id as its label. In each iteration all vertices take the label that is
most frequent among their neighbours, the least if there is a tie. In a directed graph a neighbour counts
once for each direction. This is the definition of LDBC Graphalytics. Labels may swap back and forth for
ever, so it stops after --iterations, or earlier if nothing changes.`,
	Example: "bspctl submit cdlp --input edges.txt --undirected --iterations 10 --output communities",
	New: func(flags *flag.FlagSet) func(*bsp.Peer) error {
		iterations := countFlag(flags, "iterations", 10, 0, "run at most `N` iterations")
		return func(p *bsp.Peer) error {
			g, err := graph.Load(p, graph.Options{})
			if err != nil {
				return err
			}
			label, settled := propagateLabels(g, *iterations)
			summarizeGroups(g, "communities", label)
			if !settled {
				p.Summarize("stopped", fmt.Sprintf("by the cap of %d iterations, with labels still changing", *iterations))
			}
			return g.Write(graph.Labels("community", label))
		}
	},
}
