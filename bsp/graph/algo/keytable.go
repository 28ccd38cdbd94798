package algo

import (
	"math/bits"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// A keyTable numbers keys from 0 in the order in which they are added. It is a hash table with linear probing,
// which unlike a map can shrink when it is reset, so that one large use does not slow the small ones after it.
type keyTable struct {
	keys  []graph.Key
	slots []keySlot
	shift uint8
}

// A keySlot holds a key's number plus one, or zero if it is free.
type keySlot struct {
	key   graph.Key
	after uint32
}

// reset empties the table, and makes room for n keys. It must come before any other use.
func (t *keyTable) reset(n int) {
	t.keys = t.keys[:0]
	t.resize(1 << bits.Len(uint(2*n)))
}

func (t *keyTable) resize(slots int) {
	t.slots, t.shift = slices.Grow(t.slots[:0], slots)[:slots], uint8(65-bits.Len(uint(slots)))
	clear(t.slots)
	for i, key := range t.keys {
		*t.slot(key) = keySlot{key, uint32(i + 1)}
	}
}

func (t *keyTable) slot(key graph.Key) *keySlot {
	for i := uint64(key) * 0x9e3779b97f4a7c15 >> t.shift; ; i = (i + 1) & uint64(len(t.slots)-1) {
		if s := &t.slots[i]; s.key == key || s.after == 0 {
			return s
		}
	}
}

func (t *keyTable) find(key graph.Key) (number uint32, found bool) {
	after := t.slot(key).after
	return after - 1, after > 0
}

// add numbers a key that is not in the table.
func (t *keyTable) add(key graph.Key) uint32 {
	if t.keys = append(t.keys, key); 2*len(t.keys) > len(t.slots) {
		t.resize(4 * len(t.slots))
	} else {
		*t.slot(key) = keySlot{key, uint32(len(t.keys))}
	}
	return uint32(len(t.keys) - 1)
}
