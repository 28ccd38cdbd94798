package load

import (
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/parallel"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// buildRows makes the rows of g from edges between known vertices, and returns the number of distinct self loops.
// The last call discards the edges.
func (l *loader) buildRows(g *data.Graph, edges []*block, last bool) (loops int64) {
	var out, in *banded
	if g.Undirected {
		out = l.scatter(edges, g.Weighted, 0, 1)
	} else {
		out, in = l.scatter(edges, g.Weighted, 0), l.scatter(edges, g.Weighted, 1)
	}
	for i := 0; i < len(edges) && last; i++ {
		edges[i].discard()
	}
	g.Out, loops = l.tidy(out, g.Form)
	if g.In = g.Out; in != nil {
		g.In, _ = l.tidy(in, g.Form)
	}
	return loops
}

// banded holds entries in the order of their bands, in the arrays that become the rows.
type banded struct {
	bands
	starts  []int64 // of each band, and the end of the last
	entries []Vertex
	weights []float64
}

// scatter is a counting sort of edges into the bands of their sources (side 0), their targets (side 1) or
// both. Each lane has a cursor of its own in every band, which is several times faster than atomic ones.
// Mirrors have no rows: their entries all go to a spare place, since a branch would be mispredicted.
func (l *loader) scatter(edges []*block, weighted bool, sides ...int) *banded {
	b, parts := &banded{bands: newBands(l.Owned(), l.Known())}, pieces(edges)
	spare := b.count()
	cursors := make([][]int64, lanes(l.p.Cores(), edges, spare))
	inLanes := func(work func(cursor []int64, part block, side int)) {
		parallel.For(l.p.Cores(), len(cursors), func(_, lane int) {
			for i := lane; i < len(parts); i += len(cursors) {
				for _, side := range sides {
					work(cursors[lane], parts[i], side)
				}
			}
		})
	}
	for lane := range cursors {
		cursors[lane] = raw.Large[int64](spare + cacheLine)[:spare+1]
	}
	inLanes(b.tally)

	b.starts = make([]int64, spare+1)
	var size int64
	for band := range spare {
		for _, cursor := range cursors {
			cursor[band], size = size, size+cursor[band]
		}
		b.starts[band+1] = size
	}
	for _, cursor := range cursors {
		cursor[spare], size = size, size+cacheLine
	}
	if b.entries = raw.Large[Vertex](int(size)); weighted {
		b.weights = raw.Large[float64](int(size))
	}
	faultIn(l.p.Cores(), b.entries)
	faultIn(l.p.Cores(), b.weights)
	inLanes(b.place)
	for _, cursor := range cursors {
		raw.Discard(cursor)
	}
	return b
}

// cursorOf returns the band of an owned vertex and 1, or spare and 0 for a mirror.
func (b bands) cursorOf(v uint32, spare int) (cursor, step int) {
	step = raw.OneIf(v < uint32(b.owned))
	return spare + (b.of(v)-spare)&-step, step
}

// tally counts the entries that one side's ends add to each band.
func (b *banded) tally(counts []int64, part block, side int) {
	bands := b.bands
	for e := side; e < len(part.ends); e += 2 {
		band, _ := bands.cursorOf(part.ends[e], len(counts)-1)
		counts[band]++
	}
}

// place writes edges at the cursors of one side's ends. The processor cannot follow so many streams of writes,
// so place finds a batch of places first and fetches what follows each.
func (b *banded) place(cursors []int64, part block, side int) {
	var space [fetchBatch / 2]int64
	bands, entries, weights := b.bands, b.entries, b.weights
	for first := 0; first < len(part.ends); first += fetchBatch {
		batch := part.view(first, min(first+fetchBatch, len(part.ends)))
		places := space[:len(batch.ends)/2]
		for i := range places {
			band, step := bands.cursorOf(batch.ends[2*i+side], len(cursors)-1)
			places[i] = cursors[band]
			cursors[band] += int64(step)
		}
		raw.PrefetchAt(entries[cacheLine:], places)
		for i, at := range places {
			entries[at] = bands.entry(batch.ends[2*i+side], batch.ends[2*i+1-side])
		}
		if weights != nil {
			raw.PrefetchAt(weights[cacheLine:], places)
			for i, at := range places {
				weights[at] = batch.weights[i]
			}
		}
	}
}

// faultIn brings the pages of a fresh array into memory. Cores that write all over it instead fault on the
// same pages at once, and the kernel then clears each page once for every core.
func faultIn[T Vertex | float64](cores int, s []T) {
	const piece, page = 1 << 21, 1 << 9 // in elements
	parallel.For(cores, (len(s)+piece-1)/piece, func(_, i int) {
		for at := i * piece; at < min(len(s), (i+1)*piece); at += page {
			s[at] = 0
		}
	})
}
