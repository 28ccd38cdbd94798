package load

import "math/bits"

// bands groups the owned vertices, so that rows can be built in two steps that both stay in the caches: edges
// are dealt out to about a thousand bands, and then each band is sorted. Dealing them straight to their rows
// misses the cache for nearly every edge.
//
// Degrees fall as the numbers of vertices rise, so the first bands hold one vertex each, and from there they
// double in width after every bandsPerWidth. Until a band is sorted, each entry has its row in the bits that
// the target does not need, and so the widest band is the narrower the more vertices a task knows.
type bands struct {
	owned      Vertex
	targetBits int
	// widest is the logarithm of the greatest width.
	widest int
}

const (
	bandBits      = 6
	bandsPerWidth = 1 << bandBits
	widestBand    = 12
)

func newBands(owned Vertex, known int) bands {
	targetBits := bits.Len(uint(known))
	return bands{owned, targetBits, min(32-targetBits, widestBand)}
}

func (b bands) count() int {
	if b.owned == 0 {
		return 0
	}
	return b.of(uint32(b.owned-1)) + 1
}

// of returns the band of a vertex.
func (b bands) of(v uint32) int {
	shift := min(bits.Len32(v>>bandBits|1)-1, b.widest)
	return int(v>>(shift&31)) + shift<<bandBits
}

// rows returns the vertices of a band, and the number of an entry's bits that tell them apart.
func (b bands) rows(band int) (from, to Vertex, rowBits int) {
	rowBits = min(max(band>>bandBits-1, 0), b.widest)
	first := (band - rowBits<<bandBits) << rowBits
	return Vertex(first), Vertex(min(first+1<<rowBits, int(b.owned))), rowBits
}

// entry packs an edge. Within a band, entries order by row and then by target.
func (b bands) entry(row, target uint32) Vertex {
	return Vertex(uint64(row)<<(b.targetBits&63)) | Vertex(target)
}

// target returns the target of an entry. The rest of its bits are the same for a whole row.
func (b bands) target(entry Vertex) Vertex { return entry & Vertex(1<<(b.targetBits&63)-1) }
