package graph

// A bitmap is a set of numbers below a limit.
type bitmap []uint64

func newBitmap(limit int) bitmap { return make(bitmap, (limit+63)/64) }

func (b bitmap) has(n uint32) bool { return b[n/64]&(1<<(n%64)) != 0 }
func (b bitmap) add(n uint32)      { b[n/64] |= 1 << (n % 64) }
func (b bitmap) remove(n uint32)   { b[n/64] &^= 1 << (n % 64) }
