package graph

import (
	"fmt"
	"iter"
	"math/bits"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/parallel"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/radix"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// Message is a value for any vertex of the graph.
type Message[T any] struct {
	To    Key
	Value T
}

// Deliver sends messages to the owners of their vertices, and returns those for this task's vertices, in
// the order of their senders' ranks. Nothing combines them, so the loop over the result can do that
// in any way it likes. The result must be read before the next collective, which Deliver is too.
func Deliver[T any](g *Graph, messages []Message[T]) iter.Seq2[Vertex, T] {
	out := outbox[Message[T]](g)
	for _, m := range messages {
		g.mustHave(m.To)
		task := g.Owner(m.To)
		out[task] = append(out[task], m)
	}
	in := bsp.AllToAll(g.peer, out)
	return func(yield func(Vertex, T) bool) {
		for _, list := range in {
			for _, m := range list {
				if !yield(g.data.ByKey[m.To-g.data.Base], m.Value) {
					return
				}
			}
		}
	}
}

// Lookup returns the value that the owner of each key has for its vertex, and the zero value for [NoKey].
// A key that is repeated travels once. It is collective, and each task may ask for different keys.
func Lookup[T any](g *Graph, values []T, keys []Key) []T {
	return ask(g, keys, func(at Key) T { return values[g.data.ByKey[at]] }, bsp.HandOver)
}

// ask has the owner of each key answer for the vertex at that position among its own.
func ask[T any](g *Graph, keys []Key, answer func(at Key) T, handOver func(*bsp.Peer, [][]T) [][]T) []T {
	results, base := raw.Array[T](len(keys)), g.data.Base
	parts := make([][]uint64, (len(keys)+parallel.Chunk-1)/parallel.Chunk) // each remote key above its index
	parallel.Ranges(g.Cores(), len(keys), func(from, to int) {
		var remote []uint64
		for i := from; i < to; i++ {
			if key := keys[i]; key-base < Key(g.Owned()) {
				results[i] = answer(key - base)
			} else if key != NoKey {
				g.mustHave(key)
				remote = append(remote, uint64(key)<<32|uint64(i))
			}
		}
		parts[from/parallel.Chunk] = remote
	})
	remote := slices.Concat(parts...)
	new(radix.Sorter[uint64]).Sort(remote, 32, bits.Len(uint(g.Vertices())))
	isNew := func(i int) bool { return i == 0 || remote[i]>>32 != remote[i-1]>>32 }

	questions := outbox[Key](g)
	for i, r := range remote {
		if key := Key(r >> 32); isNew(i) {
			task := g.Owner(key)
			questions[task] = append(questions[task], key)
		}
	}
	answers := make([][]T, g.peer.Size())
	for task, asked := range bsp.AllToAll(g.peer, questions) {
		answers[task] = make([]T, len(asked))
		for i, key := range asked {
			answers[task][i] = answer(key - base)
		}
	}
	inOrder, at := slices.Concat(handOver(g.peer, answers)...), -1
	for i, r := range remote {
		at += raw.OneIf(isNew(i))
		results[uint32(r)] = inOrder[at]
	}
	return results
}

func (g *Graph) mustHave(k Key) {
	if int(k) >= g.Vertices() {
		panic(fmt.Sprintf("graph: key %d in a graph of %d vertices", k, g.Vertices()))
	}
}

// GroupSizes returns, for each owned vertex, the number of vertices that have its key as their label.
// It is collective.
func (g *Graph) GroupSizes(labels []Key) []int64 {
	sizes, remote := make([]int64, g.Owned()), []Key(nil)
	// The vertex of the highest degree is likely to be in a giant group, whose members then need no sorting.
	common := Message[int64]{To: NoKey}
	if g.Owned() > 0 {
		common.To = labels[0]
	}
	for _, label := range labels[:g.Owned()] {
		if label == common.To {
			common.Value++
		} else if v, ok := g.Vertex(label); ok {
			sizes[v]++
		} else if label != NoKey {
			remote = append(remote, label)
		}
	}
	slices.Sort(remote)
	var counts []Message[int64]
	for i, label := range remote {
		if i == 0 || label != remote[i-1] {
			counts = append(counts, Message[int64]{To: label})
		}
		counts[len(counts)-1].Value++
	}
	if common.To != NoKey {
		counts = append(counts, common)
	}
	for v, count := range Deliver(g, counts) {
		sizes[v] += count
	}
	return sizes
}
