package load

import "math/bits"

// bands groups the owned vertices, so that rows can be built in two steps that both stay in the caches: edges
// are dealt out to about a thousand bands, and then each band is sorted. Dealing them straight to their rows
// misses the cache for nearly every edge.
//
// Degrees fall as the numbers of vertices rise, so the first bands hold one vertex each, and from there they
// double in width after every bandsPerWidth. Until a band is sorted, each entry has its row in the bits that
// the target does not need, and so the widest band is the narrower the more vertices a task knows.
//
// A graph that does not fit in memory is built a run of its bands at a time.
type bands struct {
	// The run starts with this band among all, and ends before this vertex. A fifth field would keep the struct
	// out of registers, and slow a load by a twentieth.
	first      int
	to         Vertex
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
	return bands{to: owned, targetBits: targetBits, widest: min(32-targetBits, widestBand)}
}

func (b bands) count() int {
	if b.to == 0 {
		return 0
	}
	return b.of(uint32(b.to-1)) + 1
}

// from returns the first vertex of the run.
func (b bands) from() Vertex {
	from, _, _ := b.rows(0)
	return from
}

// of returns the band of a vertex.
func (b bands) of(v uint32) int {
	shift := min(bits.Len32(v>>bandBits|1)-1, b.widest)
	return int(v>>(shift&31)) + shift<<bandBits - b.first
}

// rows returns the vertices of a band, and the number of an entry's bits that tell them apart.
func (b bands) rows(band int) (from, to Vertex, rowBits int) {
	band += b.first
	rowBits = min(max(band>>bandBits-1, 0), b.widest)
	first := (band - rowBits<<bandBits) << rowBits
	return Vertex(first), Vertex(min(first+1<<rowBits, int(b.to))), rowBits
}

// cut divides the bands into runs whose rows take at most room bytes, unless one band alone takes more.
func (b bands) cut(entries func(band int) int64, weighted bool, room int64) (runs []bands) {
	var taken int64
	for band := range b.count() {
		from, to, _ := b.rows(band)
		size := rowBytes(int64(to-from), entries(band), weighted)
		if taken += size; band == 0 || taken > room {
			run := b
			run.first, taken = b.first+band, size
			runs = append(runs, run)
		}
		runs[len(runs)-1].to = to
	}
	return runs
}

// rowBytes returns the size of some rows.
func rowBytes(rows, entries int64, weighted bool) int64 {
	if weighted {
		return 20*rows + 12*entries
	}
	return 12*rows + 4*entries
}

// entry packs an edge. Within a band, entries order by row and then by target.
func (b bands) entry(row, target uint32) Vertex {
	return Vertex(uint64(row)<<(b.targetBits&63)) | Vertex(target)
}

// target returns the target of an entry. The rest of its bits are the same for a whole row.
func (b bands) target(entry Vertex) Vertex { return entry & Vertex(1<<(b.targetBits&63)-1) }
