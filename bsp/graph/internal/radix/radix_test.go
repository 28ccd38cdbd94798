package radix

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortOrdersByTheGivenBitsAndKeepsTiesInOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var s Sorter[uint64]
	for range 500 {
		bits, list := r.IntN(33), make([]uint64, r.IntN(1<<r.IntN(13)))
		for i := range list {
			list[i] = r.Uint64N(1<<bits)<<32 | uint64(i)
		}
		want := slices.Sorted(slices.Values(list))
		if s.Sort(list, 32, bits); !slices.Equal(list, want) {
			t.Fatalf("%d numbers of %d bits are out of order", len(list), bits)
		}
	}
}
