package algo

import (
	"math/bits"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// A tie is the weight of the edges to a group.
type tie struct {
	// key is 1 more than the group's number, so that a free place has 0.
	key    uint32
	weight float64
}

// ties is a hash table that adds up edges by the group they lead to. Only as much of it is used as a
// vertex needs, so that for most it stays in the fastest cache.
//
// The processor cannot foresee whether an edge counts or whether its group is new, so the loops have no branch on either.
// And they fetch the groups of many edges before they look for any, so that the waits for memory overlap.
type ties struct {
	table []tie
	taken []uint32 // places in the table
	shift int

	keys    [tiesAtOnce]uint32
	weights [tiesAtOnce]float64
	// fetched is of no use, but keeps the compiler from dropping the reads of [level.fetch].
	fetched float64
	_       [64]byte // keeps the cores' tables off each other's cache lines
}

const tiesAtOnce = 256

var unitWeights = slices.Repeat([]float64{1}, tiesAtOnce)

// reset makes room for n groups in a table that has been drained.
func (t *ties) reset(n int) {
	width := bits.Len(uint(max(2*n, min(8*n, 1<<11))))
	if t.shift = 64 - width; 1<<width > len(t.table) {
		t.table, t.taken = make([]tie, 1<<width), make([]uint32, 0, 1<<width)
	}
}

// A sieve lets the vertices pass whose kind is from least to most. Its zero value lets all pass.
type sieve struct {
	kind        []graph.Key
	least, most graph.Key
}

// addTies counts the edges from v to the vertices that pass, and so a self loop once.
func addTies[N ~uint32](t *ties, rows *graph.Rows, v graph.Vertex, group []N, f sieve) {
	row, all := rows.Of(v), rows.Weights(v)
	for first := 0; first < len(row); first += tiesAtOnce {
		some, weights, n := row[first:min(len(row), first+tiesAtOnce)], unitWeights, 0
		if all != nil {
			weights = all[first:]
		}
		if weights = weights[:len(some)]; f.kind == nil {
			for i, u := range some {
				t.keys[uint8(i)] = uint32(group[u]) + 1
			}
			t.add(t.keys[:len(some)], weights)
			continue
		}
		for i, u := range some {
			t.keys[uint8(n)], t.weights[uint8(n)] = uint32(u), weights[i]
			n += oneIf(f.kind[u]-f.least <= f.most-f.least)
		}
		for i, u := range t.keys[:n] {
			t.keys[i] = uint32(group[u]) + 1
		}
		t.add(t.keys[:n], t.weights[:n])
	}
}

func (t *ties) add(keys []uint32, weights []float64) {
	table, taken, n := t.table, t.taken[:cap(t.taken)], len(t.taken)
	for i, key := range keys {
		at := uint64(key) * 0x9e3779b97f4a7c15 >> (t.shift & 63)
		for uint64(table[at].key)*uint64(table[at].key^key) != 0 { // neither free nor the group's
			at = (at + 1) & (^uint64(0) >> (t.shift & 63))
		}
		place := &table[at]
		taken[n] = uint32(at)
		n += oneIf(place.key == 0)
		place.key, place.weight = key, place.weight+weights[i]
	}
	t.taken = taken[:n]
}

// drain yields the number and the weight of each group, and empties the table. The loop must run to its end.
func (t *ties) drain(yield func(uint32, float64) bool) {
	for _, at := range t.taken {
		found := t.table[at]
		t.table[at] = tie{}
		yield(found.key-1, found.weight)
	}
	t.taken = t.taken[:0]
}
