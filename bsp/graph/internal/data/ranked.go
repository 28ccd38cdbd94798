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

// Find returns the rank of n and whether it is a member, which nothing past the limit is.
// Vertex.Send relies on its being inlined, which package vertex ensures by calling it in plain code too; see [Bitmap].
func (s RankedSet) Find(n uint32) (rank uint32, member bool) {
	if int(n/32) >= len(s) {
		return 0, false
	}
	word := s[n/32]
	upTo := word.bits << (^n % 32) // n's own bit is now the highest
	return word.before + uint32(bits.OnesCount32(upTo<<1)), int32(upTo) < 0
}

// Has reports whether n is a member.
func (s RankedSet) Has(n uint32) bool {
	_, member := s.Find(n)
	return member
}

// Rank returns the number of members that are less than n.
func (s RankedSet) Rank(n uint32) uint32 {
	rank, _ := s.Find(n)
	return rank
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
