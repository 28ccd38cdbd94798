package load

import (
	"math"
	"testing"
)

// The largest graphs leave an entry few bits for its row, or none, and are too large to load in a test.
func TestBandsTileTheVerticesAndTheirEntriesKeepOrder(t *testing.T) {
	for _, size := range []struct{ owned, known int }{
		{0, 0}, {1, 1}, {128, 128}, {129, 300}, {600_000, 1 << 20}, {600_000, 1<<29 - 1}, {5000, math.MaxUint32},
	} {
		b, next := newBands(Vertex(size.owned), size.known), Vertex(0)
		greatest := uint32(size.known - 1)
		for band := range b.count() {
			from, to, rowBits := b.rows(band)
			if from != next || to <= from {
				t.Fatalf("%v: band %d is from %d to %d, and follows %d", size, band, from, to, next)
			}
			for next = from; next < to; next++ {
				v := uint32(next)
				if b.of(v) != band || b.target(b.entry(v, greatest)) != Vertex(greatest) {
					t.Fatalf("%v: vertex %d of band %d is in band %d, with the entry %#x", size, v, band, b.of(v), b.entry(v, greatest))
				}
				sorted := Vertex(1<<(b.targetBits+rowBits) - 1)
				if next > from && b.entry(v-1, greatest)&sorted >= b.entry(v, 0)&sorted {
					t.Fatalf("%v: the entries of vertex %d do not follow those of the one before", size, v)
				}
			}
		}
		if int(next) != size.owned {
			t.Errorf("%v: the bands end at %d", size, next)
		}
	}
}
