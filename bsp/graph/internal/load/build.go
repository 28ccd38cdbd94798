package load

import (
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/parallel"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// buildRows makes the rows of g from edges between known vertices, and returns the number of distinct self loops.
// The last call discards the edges.
func (l *loader) buildRows(g *data.Graph, edges *blockList, last bool) (loops int64) {
	all, directions := newBands(l.Owned(), l.Known()), [][]int{{0}, {1}}
	if g.Undirected {
		directions = [][]int{{0, 1}}
	}
	fits := !slices.ContainsFunc(edges.blocks, (*block).spilled) && l.budget.Fits(rowBytes(int64(len(directions))*int64(l.Owned()), int64(countEnds(edges.blocks)), g.Weighted))
	if !fits {
		edges.spill()
	}
	builds := make([]func() *data.Rows, len(directions))
	for i, sides := range directions {
		tidy := func(b *banded) *data.Rows {
			r, n := l.tidy(b, g.Form)
			loops += n * int64(1-i)
			return r
		}
		if fits {
			b := l.scatter(all, edges.blocks, g.Weighted, sides...)
			builds[i] = func() *data.Rows { return tidy(b) }
			continue
		}
		runs, dealt := l.deal(all, edges.blocks, g.Weighted, sides...)
		builds[i] = func() *data.Rows {
			defer discard(slices.Concat(dealt...))
			return spillRows(l.budget, g.Weighted, len(runs), func(run int) *data.Rows {
				return tidy(l.scatter(runs[run], dealt[run], g.Weighted, 0))
			})
		}
	}
	if last {
		discard(edges.blocks)
	}
	g.Out = builds[0]()
	if g.In = g.Out; !g.Undirected {
		g.In = builds[1]()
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

// A laneWalk gives each of some lanes the same share of the edges every time, for each of some sides.
type laneWalk struct {
	cores, lanes int
	parts        []block
	sides        []int
}

func (w laneWalk) each(weights bool, work func(lane int, part block, side int)) {
	parallel.For(w.cores, w.lanes, func(_, lane int) {
		var buffer block
		for i := lane; i < len(w.parts); i += w.lanes {
			part := w.parts[i].open(&buffer, weights)
			for _, side := range w.sides {
				work(lane, part, side)
			}
		}
	})
}

// measure counts the entries that each lane of a walk adds to each band, and last those that it leaves out.
func (l *loader) measure(b bands, edges []*block, sides []int) (laneWalk, [][]int64) {
	walk := laneWalk{l.p.Cores(), lanes(l.p.Cores(), edges, b.count()), pieces(edges), sides}
	counts := make([][]int64, walk.lanes)
	for lane := range counts {
		counts[lane] = raw.Large[int64](b.count() + cacheLine)[:b.count()+1]
	}
	walk.each(false, func(lane int, part block, side int) { b.tally(counts[lane], part, side) })
	return walk, counts
}

// scatter is a counting sort of edges into the bands of their sources (side 0), their targets (side 1) or
// both. Each lane has a cursor of its own in every band, which is several times faster than atomic ones.
// Mirrors have no rows: their entries all go to a spare place, since a branch would be mispredicted.
func (l *loader) scatter(run bands, edges []*block, weighted bool, sides ...int) *banded {
	b, spare := &banded{bands: run}, run.count()
	walk, cursors := l.measure(run, edges, sides)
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
	b.entries, b.weights = l.newEntries(int(size), weighted)
	walk.each(weighted, func(lane int, part block, side int) {
		l.budget.Pace()
		b.place(cursors[lane], part, side)
	})
	for _, cursor := range cursors {
		raw.Discard(cursor)
	}
	return b
}

// newEntries returns the arrays for some rows. Whether those are to stay in memory has been settled, so they are
// files only for a band that is too large by itself.
func (l *loader) newEntries(size int, weighted bool) (entries []Vertex, weights []float64) {
	if entries = workspace[Vertex](l, nil, size); weighted {
		weights = workspace(l, []float64{}, size) // Even with no entries, nil would mean no weights.
	}
	faultIn(l, entries)
	faultIn(l, weights)
	return entries, weights
}

// cursorOf returns the band of an owned vertex and 1, or spare and 0 for a mirror.
func (b bands) cursorOf(v uint32, spare int) (cursor, step int) {
	step = raw.OneIf(v < uint32(b.to))
	return spare + (b.of(v)-spare)&-step, step
}

// tally counts the entries that one side's ends add to each band.
func (b bands) tally(counts []int64, part block, side int) {
	for e := side; e < len(part.ends); e += 2 {
		band, _ := b.cursorOf(part.ends[e], len(counts)-1)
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
func faultIn[T Vertex | float64](l *loader, s []T) {
	const piece, page = 1 << 21, 1 << 9 // in elements
	l.inParallel((len(s)+piece-1)/piece, func(_, i int) {
		for at := i * piece; at < min(len(s), (i+1)*piece); at += page {
			s[at] = 0
		}
	})
}
