package vertex

import "math/bits"

// A keySet numbers some of the loaded keys from 0, in order. It takes two bits for each key of the graph, so it stays in
// cache, and a number costs one load.
type keySet []struct{ bits, before uint32 }

// newKeySet returns the set of n different keys, all below limit.
func newKeySet(limit, n int, key func(i int) Key) keySet {
	s := make(keySet, (limit+31)/32)
	for i := range n {
		k := key(i)
		s[k/32].bits |= 1 << (k % 32)
	}
	for i := 1; i < len(s); i++ {
		s[i].before = s[i-1].before + uint32(bits.OnesCount32(s[i-1].bits))
	}
	return s
}

// number returns that of a key, if it is in the set.
func (s keySet) number(k Key) (uint32, bool) {
	if int(k/32) >= len(s) {
		return 0, false
	}
	word := s[k/32]
	upTo := word.bits << (^k % 32)
	return word.before + uint32(bits.OnesCount32(upTo)) - 1, int32(upTo) < 0
}
