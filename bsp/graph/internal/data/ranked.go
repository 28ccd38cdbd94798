package data

import (
	"iter"
	"math/bits"
	"sync/atomic"
)

// A RankedSet is a bitmap that also numbers its members from 0, in order. Each word lies beside the count of the members
// before it, so a rank costs one load, and at two bits for each possible member the set mostly stays in cache.
type RankedSet []struct{ bits, before uint32 }

// NewRankedSet returns an empty set for numbers below a limit. The limit itself has a rank too.
func NewRankedSet(limit int) RankedSet { return make(RankedSet, limit/32+1) }

// Add puts n in the set.
func (s RankedSet) Add(n uint32) { s[n/32].bits |= 1 << (n % 32) }

// AddAtomically is Add for several goroutines at once.
func (s RankedSet) AddAtomically(n uint32) {
	if word, bit := &s[n/32].bits, uint32(1)<<(n%32); atomic.LoadUint32(word)&bit == 0 {
		atomic.OrUint32(word, bit)
	}
}

// Finish works out the ranks once all members have been added, and returns their number.
func (s RankedSet) Finish() (members uint32) {
	for i := range s {
		s[i].before = members
		members += uint32(bits.OnesCount32(s[i].bits))
	}
	return members
}

// Has reports whether n is a member. It may be past the limit.
func (s RankedSet) Has(n uint32) bool { return int(n/32) < len(s) && s[n/32].bits&(1<<(n%32)) != 0 }

// Rank returns the number of members that are less than n.
func (s RankedSet) Rank(n uint32) uint32 {
	word := s[n/32]
	return word.before + uint32(bits.OnesCount32(word.bits&(1<<(n%32)-1)))
}

// All yields the members in ascending order.
func (s RankedSet) All() iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for i := range s {
			for word := s[i].bits; word != 0; word &= word - 1 {
				if !yield(uint32(32*i + bits.TrailingZeros32(word))) {
					return
				}
			}
		}
	}
}
