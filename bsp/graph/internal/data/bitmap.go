package data

// A Bitmap is a set of numbers below a limit.
//
// Generic loops are compiled in the program that uses them, which does not import this package. There the compiler
// can always inline a generic method, but a plain one only if package graph happens to call it outside generic code.
// A call for each message makes a vertex program a tenth slower.
type Bitmap[N ~uint32] []uint64

// NewBitmap returns an empty set.
func NewBitmap[N ~uint32](limit int) Bitmap[N] { return make(Bitmap[N], (limit+63)/64) }

// Has reports whether n is in the set.
func (b Bitmap[N]) Has(n N) bool { return b[n/64]&(1<<(n%64)) != 0 }

// Add puts n in the set.
func (b Bitmap[N]) Add(n N) { b[n/64] |= 1 << (n % 64) }

// Remove takes n out.
func (b Bitmap[N]) Remove(n N) { b[n/64] &^= 1 << (n % 64) }
