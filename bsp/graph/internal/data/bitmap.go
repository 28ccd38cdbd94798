package data

// A Bitmap is a set of numbers below a limit.
type Bitmap []uint64

// NewBitmap returns an empty set.
func NewBitmap(limit int) Bitmap { return make(Bitmap, (limit+63)/64) }

// Has reports whether n is in the set.
func (b Bitmap) Has(n uint32) bool { return b[n/64]&(1<<(n%64)) != 0 }

// Add puts n in the set.
func (b Bitmap) Add(n uint32) { b[n/64] |= 1 << (n % 64) }

// Remove takes n out.
func (b Bitmap) Remove(n uint32) { b[n/64] &^= 1 << (n % 64) }
