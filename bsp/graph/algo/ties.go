package algo

import (
	"math/bits"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// A tie is the weight of the edges to a group.
type tie struct {
	// key is 1 more than the group's slot, so that a free place has 0.
	key    uint32
	weight float64
}

func (t tie) group() slot { return slot(t.key - 1) }

// ties is a hash table that adds up edges by the group they lead to. Only as much of it is used as a
// vertex needs, so that for most it stays in the fastest cache. The processor cannot foresee whether an edge counts or
// whether its group is new, so the loops have no branch on either, and the waits for many edges' groups overlap.
type ties struct {
	table []tie
	taken []uint32 // places in the table
	found []tie    // see drain

	passed  [tiesAtOnce]graph.Vertex
	weights [tiesAtOnce]float64
	_       [64]byte // keeps the cores' tables off each other's cache lines
}

const tiesAtOnce = 256

var unitWeights = slices.Repeat([]float64{1}, tiesAtOnce)

// reset makes room for n groups in a table that has been drained.
func (t *ties) reset(n int) {
	size := 1 << bits.Len(uint(max(2*n, min(8*n, 1<<11))))
	if size > cap(t.table) {
		t.table, t.taken, t.found = make([]tie, size), make([]uint32, 0, size), make([]tie, size/2)
	}
	t.table = t.table[:size]
}

// add counts the edges of a row. If kind is not nil, only those count that lead to a vertex of the kind only.
func (t *ties) add(row []graph.Vertex, all []float64, group []slot, kind []graph.Key, only graph.Key) {
	for first := 0; first < len(row); first += tiesAtOnce {
		some, weights := row[first:min(len(row), first+tiesAtOnce)], unitWeights
		if all != nil {
			weights = all[first:]
		}
		if kind != nil {
			if all != nil {
				weights = t.weights[:sift(&t.weights, weights, some, kind, only)]
			}
			some = t.passed[:sift(&t.passed, some, some, kind, only)]
		}
		t.taken = t.taken[:addEdges(t.table, t.taken, some, weights, group)]
	}
}

// sift copies the values of the vertices of one kind, and returns their number. Inlined, its loop runs out of registers.
//
//go:noinline
func sift[T any](kept *[tiesAtOnce]T, values []T, some []graph.Vertex, kind []graph.Key, only graph.Key) (n int) {
	for i, value := range values[:len(some)] {
		kept[uint8(n)] = value
		n += oneIf(kind[some[i]] == only)
	}
	return n
}

// probe returns where a key is in a table, or would be.
func probe(table []tie, key uint32) int {
	at := int(uint64(key)*0x9e3779b97f4a7c15>>32) & (len(table) - 1)
	for uint64(table[at].key)*uint64(table[at].key^key) != 0 { // neither free nor the key's
		at = (at + 1) & (len(table) - 1)
	}
	return at
}

// addEdgesInGo puts edges in a table. It appends the places that they take to a list that has room, and returns its length.
func addEdgesInGo(table []tie, taken []uint32, row []graph.Vertex, weights []float64, group []slot) int {
	n, taken := len(taken), taken[:cap(taken)]
	for i, weight := range weights[:len(row)] {
		key := uint32(group[row[i]]) + 1
		at := probe(table, key)
		taken[n] = uint32(at)
		n += oneIf(table[at].key == 0)
		table[at] = tie{key, table[at].weight + weight}
	}
	return n
}

// take returns the weight of the edges to a group, and keeps that out of the next drain.
func (t *ties) take(group slot) (weight float64) {
	if found := &t.table[probe(t.table, uint32(group)+1)]; found.key != 0 {
		weight, found.weight = found.weight, -1
	}
	return weight
}

// drain empties the table. It returns the ties that weigh at least so much, which are good until the next.
//
//go:noinline
func (t *ties) drain(least float64) []tie {
	table, found, n := t.table, t.found, 0
	for _, at := range t.taken {
		one := table[at]
		found[n], table[at] = one, tie{}
		n += oneIf(one.weight >= least)
	}
	t.taken = t.taken[:0]
	return found[:n]
}
