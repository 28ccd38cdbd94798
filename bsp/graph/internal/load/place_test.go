package load

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestABatchIsClassifiedAsItsEndsWouldBeOneByOne(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		known := 1 + int(uint32(math.MaxUint32-1)>>r.IntN(32))
		b := newBands(Vertex(r.IntN(known+1)), known)
		b.first = r.IntN(3)
		ends, spare := make([]uint32, 2*r.IntN(placeBatch/2+1)), b.count()
		for e := range ends {
			ends[e] = uint32(r.IntN(known)) >> r.IntN(24)
		}
		var c classified
		b.classify(&c, ends, spare)
		for e, v := range ends {
			if band, _ := b.cursorOf(v, spare); c.bands[e] != uint32(band) || c.entries[e] != b.entry(v, ends[e^1]) {
				t.Fatalf("%+v: vertex %d has band %d and entry %#x, want %d and %#x", b, v, c.bands[e], c.entries[e], band, b.entry(v, ends[e^1]))
			}
		}
	}
}
