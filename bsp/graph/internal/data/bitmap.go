package data

import (
	"iter"
	"math/bits"
)

// A Bitmap is a set of numbers below a limit.
type Bitmap []uint64

// NewBitmap returns an empty set.
func NewBitmap(limit int) Bitmap { return make(Bitmap, (limit+63)/64) }

// Has reports whether n is in the set.
func (b Bitmap) Has(n uint32) bool { return b[n/64]&(1<<(n%64)) != 0 }

// All yields the members in ascending order.
func (b Bitmap) All() iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for i, word := range b {
			for ; word != 0; word &= word - 1 {
				if !yield(uint32(64*i + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// Add puts n in the set.
func (b Bitmap) Add(n uint32) { b[n/64] |= 1 << (n % 64) }

// Remove takes n out.
func (b Bitmap) Remove(n uint32) { b[n/64] &^= 1 << (n % 64) }
