package graph

import (
	"fmt"
	"iter"
	"math/bits"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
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
				if !yield(g.byKey[m.To-g.names.base], m.Value) {
					return
				}
			}
		}
	}
}

// Lookup returns the value that the owner of each key has for its vertex, and the zero value for [NoKey].
// A key that is repeated travels once. It is collective, and each task may ask for different keys.
func Lookup[T any](g *Graph, values []T, keys []Key) []T {
	return ask(g, keys, func(place Key) T { return values[g.byKey[place]] }, bsp.HandOver)
}

// ask has the owner of each key answer for the vertex at that place among its own.
func ask[T any](g *Graph, keys []Key, answer func(place Key) T, handOver func(*bsp.Peer, [][]T) [][]T) []T {
	results, base := allocate[T](len(keys)), g.names.base
	parts := make([][]uint64, (len(keys)+chunkWork-1)/chunkWork) // each remote key above its index
	inRanges(g.Cores(), len(keys), func(from, to int) {
		var remote []uint64
		for i := from; i < to; i++ {
			if key := keys[i]; key-base < Key(g.Owned()) {
				results[i] = answer(key - base)
			} else if key != NoKey {
				g.mustHave(key)
				remote = append(remote, uint64(key)<<32|uint64(i))
			}
		}
		parts[from/chunkWork] = remote
	})
	remote := slices.Concat(parts...)
	new(radixSorter[uint64]).sort(remote, 32, bits.Len(uint(g.Vertices())))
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
		at += oneIf(isNew(i))
		results[uint32(r)] = inOrder[at]
	}
	return results
}

func (g *Graph) mustHave(k Key) {
	if int(k) >= g.Vertices() {
		panic(fmt.Sprintf("graph: key %d in a graph of %d vertices", k, g.Vertices()))
	}
}
