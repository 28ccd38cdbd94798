package mesh

import (
	"math/bits"
	"sync"

	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// Buffers of 2^smallestClass to 2^largestClass bytes are reused. A program sends about the same in each
// superstep, and fresh memory would have to be zeroed and collected each time.
const (
	smallestClass = 9
	largestClass  = 27
)

var pools [largestClass + 1]sync.Pool

// Buffer returns n bytes with any content, aligned for any flat type.
func Buffer(n int) []byte {
	class := bits.Len(uint(max(n, 1) - 1))
	if class < smallestClass || class > largestClass {
		return raw.Aligned(n)
	}
	if b, ok := pools[class].Get().(*[]byte); ok {
		return (*b)[:n]
	}
	return raw.Aligned(1 << class)[:n]
}

// recycle takes back a batch's [Buffer].
func recycle(b Batch) {
	class := bits.Len(uint(cap(b.Data))) - 1
	if b.Pooled && class >= smallestClass && class <= largestClass && cap(b.Data) == 1<<class {
		kept := b.Data
		pools[class].Put(&kept)
	}
}
