package algo

import (
	"strconv"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
)

// An edgeList is a task's part of a graph that a program has made. Checkpoints hold no topology, so the
// program keeps this in its state, and builds the graph in the turn that uses it.
type edgeList struct {
	Ends    blocks[[2]graph.Key]
	Weights blocks[float64] // for all edges or for none
}

func (l *edgeList) add(g *graph.Graph, from, to graph.Key) { l.Ends.add(g, [2]graph.Key{from, to}) }

// build makes a graph whose ids are the ends of all tasks' edges. It empties the list as it goes, so that the edges
// are not held twice. It is collective.
func (l *edgeList) build(g *graph.Graph, options graph.Options) (*graph.Graph, error) {
	const batchSize = 1 << 14
	return graph.Build(g.Peer(), options, func(add func(*graphio.Batch) error) error {
		var b graphio.Batch
		for i, block := range l.Ends {
			for first := 0; first < len(block); first += batchSize {
				end := min(first+batchSize, len(block))
				b.Src, b.Dst = b.Src[:0], b.Dst[:0]
				for _, ends := range block[first:end] {
					b.Src, b.Dst = append(b.Src, int64(ends[0])), append(b.Dst, int64(ends[1]))
				}
				if l.Weights != nil {
					b.Weights = l.Weights[i][first:end]
				}
				if err := add(&b); err != nil {
					return err
				}
			}
			if graph.Release(g, block); l.Weights != nil {
				graph.Release(g, l.Weights[i])
			}
		}
		*l = edgeList{}
		return nil
	})
}

// blocks is a list that grows without moving, in memory or past the budget in files. Each block is half as long again
// as the last, and unlike an array from [graph.Append] can be released as soon as it has been read.
// The cuts follow from the length alone, and a checkpoint is the same bytes however the list was filled.
type blocks[T any] [][]T

func (b *blocks[T]) add(g *graph.Graph, items ...T) {
	for len(items) > 0 {
		if n := len(*b); n == 0 {
			*b = append(*b, graph.Large[T](g, 1<<10)[:0])
		} else if full := (*b)[n-1]; len(full) == cap(full) {
			*b = append(*b, graph.Large[T](g, len(full)+len(full)/2)[:0])
		}
		last := &(*b)[len(*b)-1]
		n := min(len(items), cap(*last)-len(*last))
		*last, items = append(*last, items[:n]...), items[n:]
	}
}

// inputKey returns the key that a vertex of a graph from [edgeList.build] was listed by.
func inputKey(g *graph.Graph, v graph.Vertex) graph.Key {
	key, _ := strconv.ParseUint(g.ID(v), 10, 32)
	return graph.Key(key)
}
