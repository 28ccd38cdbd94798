package graph

import (
	"runtime/debug"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// buildRows makes Out and In from edges between known vertices, discards the edges, and returns the
// number of distinct self loops.
func (g *Graph) buildRows(edges []*block) (loops int64) {
	var out, in *banded
	if g.options.Undirected {
		out = g.scatter(edges, 0, 1)
	} else {
		out, in = g.scatter(edges, 0), g.scatter(edges, 1)
	}
	for _, b := range edges {
		b.discard()
	}
	g.Out, loops = g.tidy(out)
	if g.In = g.Out; in != nil {
		g.In, _ = g.tidy(in)
	}
	g.chunks = cutChunks(g.Owned(), func(v Vertex) int { return max(g.Out.Degree(v), g.In.Degree(v)) })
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
func (g *Graph) scatter(edges []*block, sides ...int) *banded {
	b, parts := &banded{bands: newBands(g.Owned(), g.mirrors.known())}, pieces(edges)
	spare := b.count()
	cursors := make([][]int64, lanes(g.Cores(), edges, spare))
	inLanes := func(work func(cursor []int64, part block, side int)) {
		g.Parallel(len(cursors), func(_, lane int) {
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
	if b.entries = raw.Large[Vertex](int(size)); g.options.Weights != graphio.IgnoreWeights {
		b.weights = raw.Large[float64](int(size))
	}
	if size > mostBlock {
		// Filling the rows is the peak of a job's memory, so first return what numbering the vertices left.
		debug.FreeOSMemory()
	}
	faultIn(g, b.entries)
	faultIn(g, b.weights)
	inLanes(b.place)
	for _, cursor := range cursors {
		raw.Discard(cursor)
	}
	return b
}

// cursorOf returns the band of an owned vertex and 1, or spare and 0 for a mirror.
func (b bands) cursorOf(v uint32, spare int) (cursor, step int) {
	step = oneIf(v < uint32(b.owned))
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
func faultIn[T Vertex | float64](g *Graph, s []T) {
	const piece, page = 1 << 21, 1 << 9 // in elements
	g.Parallel((len(s)+piece-1)/piece, func(_, i int) {
		for at := i * piece; at < min(len(s), (i+1)*piece); at += page {
			s[at] = 0
		}
	})
}
