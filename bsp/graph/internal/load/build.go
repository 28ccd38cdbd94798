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
	all, directions := newBands(l.Owned(), l.Known()), []sides{sources, targets}
	if g.Undirected {
		directions = []sides{bothEnds}
	}
	size := rowBytes(int64(len(directions))*int64(l.Owned()), int64(countEnds(edges.blocks)), g.Weighted)
	fits := !slices.ContainsFunc(edges.blocks, (*block).spilled) && l.budget.Fits(size)
	if !fits {
		edges.spill()
	}
	builds := make([]func() *data.Rows, len(directions))
	for i, sides := range directions {
		tidy := func(b *banded) *data.Rows {
			r, n := l.tidy(b, g.Form)
			if i == 0 { // Both directions have the same loops.
				loops += n
			}
			return r
		}
		if fits {
			b := l.scatter(all, edges.blocks, g.Weighted, sides)
			builds[i] = func() *data.Rows { return tidy(b) }
			continue
		}
		runs, dealt := l.deal(all, edges.blocks, g.Weighted, sides)
		builds[i] = func() *data.Rows {
			defer discard(slices.Concat(dealt...))
			return spillRows(l.budget, g.Weighted, len(runs), func(run int) *data.Rows {
				return tidy(l.scatter(runs[run], dealt[run], g.Weighted, sources))
			})
		}
	}
	if last {
		discard(edges.blocks)
	}
	g.Out = builds[0]()
	g.In = g.Out
	if !g.Undirected {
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
	// If packed is set, the entries have no array yet, and each weight's place holds its entry and then its own high
	// half. That leaves one array to scatter and to sort, and lets the other take the memory of the edges.
	packed bool
}

// A laneWalk gives each of some lanes the same share of the edges every time.
type laneWalk struct {
	cores, lanes int
	parts        []block
}

func (w laneWalk) each(weights bool, work func(lane int, part block)) {
	parallel.For(w.cores, w.lanes, func(_, lane int) {
		var buffer block
		for i := lane; i < len(w.parts); i += w.lanes {
			work(lane, w.parts[i].open(&buffer, weights))
		}
	})
}

// measure counts the entries that each lane of a walk adds to each band, and last those that it leaves out.
func (l *loader) measure(b bands, edges []*block, s sides) (laneWalk, [][]int64) {
	walk := laneWalk{l.p.Cores(), lanes(l.p.Cores(), edges, b.count()), pieces(edges)}
	counts := make([][]int64, walk.lanes)
	for lane := range counts {
		counts[lane] = raw.Large[int64](b.count() + cacheLine)[:b.count()+1]
	}
	walk.each(false, func(lane int, part block) { b.tally(counts[lane], part.ends, s) })
	return walk, counts
}

// scatter is a counting sort of edges into the bands of their ends. Each lane has a cursor of its own in every band,
// which is several times faster than atomic ones.
func (l *loader) scatter(run bands, edges []*block, weighted bool, s sides) *banded {
	b, spare := &banded{bands: run, packed: weighted && weightsAreShort(l.p.Cores(), edges)}, run.count()
	walk, cursors := l.measure(run, edges, s)
	b.starts = make([]int64, spare+1)
	var size int64
	for band := range spare {
		for _, cursor := range cursors {
			cursor[band], size = size, size+cursor[band]
		}
		b.starts[band+1] = size
	}
	for _, cursor := range cursors {
		cursor[spare], size = size, size+min(cursor[spare], placeBatch)+cacheLine
	}
	if b.packed {
		b.weights = newArray[float64](l, int(size))
	} else {
		b.entries, b.weights = l.newEntries(int(size), weighted)
	}
	walk.each(weighted, func(lane int, part block) {
		l.budget.Pace()
		b.place(cursors[lane], part, s)
	})
	for _, cursor := range cursors {
		raw.Discard(cursor)
	}
	return b
}

// newEntries returns the arrays for some rows.
func (l *loader) newEntries(size int, weighted bool) (entries []Vertex, weights []float64) {
	if weighted {
		weights = newArray[float64](l, size)
	}
	return newArray[Vertex](l, size), weights
}

// newArray returns an array for rows, which is not nil. Whether the rows are to stay in memory has been settled, so it
// is a file only for a band that is too large by itself.
//
// It brings the pages into memory. Cores that write all over it instead fault on the same pages at once, and the
// kernel then clears each page once for every core.
func newArray[T Vertex | float64](l *loader, size int) []T {
	const piece, page = 1 << 21, 1 << 9 // in elements
	s := workspace(l, []T{}, size)
	l.inParallel((len(s)+piece-1)/piece, func(_, i int) {
		for at := i * piece; at < min(len(s), (i+1)*piece); at += page {
			s[at] = 0
		}
	})
	return s
}
