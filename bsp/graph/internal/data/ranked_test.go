package data

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestARankIsAPlaceInTheSortedMembers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, limit := range []int{0, 1, 31, 32, 33, 64, 1000} {
		set, members := NewRankedSet(limit), []uint32(nil)
		for i, n := range random.Perm(limit)[:(limit+1)/2] {
			[]func(uint32){set.Add, set.AddAtomically}[i%2](uint32(n))
			members = append(members, uint32(n))
		}
		slices.Sort(members)
		if size := set.Finish(); int(size) != len(members) || !slices.Equal(slices.Collect(set.All()), members) || set.Has(uint32(NoKey)) {
			t.Errorf("below %d: got %d members, %v, want %v", limit, size, slices.Collect(set.All()), members)
		}
		for n := range uint32(limit + 1) {
			if rank, has := slices.BinarySearch(members, n); int(set.Rank(n)) != rank || set.Has(n) != has {
				t.Errorf("below %d: %d has rank %d and %t, want %d and %t", limit, n, set.Rank(n), set.Has(n), rank, has)
			}
		}
	}
}
