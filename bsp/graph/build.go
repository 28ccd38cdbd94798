package graph

import (
	"math/bits"
	"runtime/debug"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// buildRows makes Out and In from edges between known vertices, discards the edges, and returns the
// number of distinct self loops.
func (g *Graph) buildRows(edges []*block) (loops int64) {
	if g.options.Undirected {
		g.Out = g.scatter(edges, 0, 1)
		g.In = g.Out
	} else {
		g.Out, g.In = g.scatter(edges, 0), g.scatter(edges, 1)
	}
	for _, b := range edges {
		b.discard()
	}
	loops = g.tidy(g.Out)
	if g.Directed() {
		g.tidy(g.In)
	}
	g.chunks = cutChunks(g.Owned(), func(v Vertex) int { return max(g.Out.Degree(v), g.In.Degree(v)) })
	return loops
}

// scatter is a counting sort of edges into the rows of their sources (side 0), their targets (side 1) or
// both. Each lane has a cursor of its own in every row, which is several times faster than atomic ones.
// Mirrors have no rows: their entries all go to a spare place, since a branch would be mispredicted.
func (g *Graph) scatter(edges []*block, sides ...int) *Rows {
	owned, parts := uint32(g.Owned()), pieces(edges)
	cursors := make([][]int64, lanes(g.Cores(), edges, int(owned)))
	inLanes := func(work func(cursor []int64, batch block, side int)) {
		g.Parallel(len(cursors), func(_, lane int) {
			for i := lane; i < len(parts); i += len(cursors) {
				for first, ends := range fetched(parts[i].ends, cursors[lane]) {
					for _, side := range sides {
						work(cursors[lane], parts[i].view(first, first+len(ends)), side)
					}
				}
			}
		})
	}
	for lane := range cursors {
		cursors[lane] = raw.Large[int64](int(owned) + 1)
	}
	inLanes(func(counts []int64, part block, side int) {
		for e := side; e < len(part.ends); e += 2 {
			counts[atMost(part.ends[e], owned)]++
		}
	})

	r := &Rows{offsets: raw.Large[int64](int(owned) + 1)}
	var size int64
	for v := range owned {
		for _, cursor := range cursors {
			cursor[v], size = size, size+cursor[v]
		}
		r.offsets[v+1] = size
	}
	for _, cursor := range cursors {
		cursor[owned], size = size, size+cacheLine
	}
	if r.targets = raw.Large[Vertex](int(size)); g.options.Weights != graphio.IgnoreWeights {
		r.weights = raw.Large[float64](int(size))
	}
	if size > mostBlock {
		// Filling the rows is the peak of a job's memory, so first return what numbering the vertices left.
		debug.FreeOSMemory()
	}
	faultIn(g, r.targets)
	faultIn(g, r.weights)
	inLanes(r.place)
	for _, cursor := range cursors {
		raw.Discard(cursor)
	}
	return r
}

// place writes a batch of edges at the cursors of one side's ends. Nearly every write misses the cache, so it
// finds the places first and fetches them together.
func (r *Rows) place(cursor []int64, batch block, side int) {
	var space [fetchBatch / 2]int64
	places, owned := space[:len(batch.ends)/2], uint32(len(cursor)-1)
	for i := range places {
		v := atMost(batch.ends[2*i+side], owned)
		places[i] = cursor[v]
		cursor[v] += int64(oneIf(v < owned))
	}
	raw.PrefetchAt(r.targets, places)
	for i, at := range places {
		r.targets[at] = Vertex(batch.ends[2*i+1-side])
	}
	if r.Weighted() {
		raw.PrefetchAt(r.weights, places)
		for i, at := range places {
			r.weights[at] = batch.weights[i]
		}
	}
}

// atMost is min without a branch, which the compiler would use where the result is an index.
func atMost(n, limit uint32) uint32 { return limit + (n-limit)&-uint32(oneIf(n < limit)) }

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

// tidy sorts each row, merges its repeats, and returns the number of rows with a self loop. The rows
// then no longer show the order in which their edges were read.
func (g *Graph) tidy(r *Rows) (loops int64) {
	type tidied struct{ from, to, loops int64 }
	chunks := cutChunks(g.Owned(), r.Degree)
	results := make([]tidied, len(chunks)-1)
	for i := range results {
		results[i].from = r.offsets[chunks[i]]
	}
	sorters := make([]*rowSorter, g.Cores())
	for core := range sorters {
		sorters[core] = &rowSorter{bits: bits.Len(uint(g.mirrors.known())), Options: g.options}
	}
	if r.heads = raw.Large[Vertex](int(g.Owned())); r.Weighted() {
		r.strengths = raw.Large[float64](int(g.Owned()))
	}
	// First each chunk closes the gaps inside itself.
	g.Parallel(len(results), func(core, i int) {
		result := results[i]
		result.to = result.from
		for v, from := chunks[i], result.from; v < chunks[i+1]; v++ {
			to := r.offsets[v+1]
			row := r.targets[from:to]
			var weights []float64
			if r.Weighted() {
				weights = r.weights[from:to]
			}
			n, loop := sorters[core].tidy(v, row, weights)
			if n > 0 {
				r.heads[v] = row[0]
			}
			if r.Weighted() {
				r.strengths[v] = total(weights[:n])
			}
			r.move(result.to, from, int64(n))
			result.to += int64(n)
			result.loops += int64(oneIf(loop))
			r.offsets[v+1], from = result.to, to
		}
		results[i] = result
	})
	var size int64
	for i, result := range results {
		r.move(size, result.from, result.to-result.from)
		for v := chunks[i]; v < chunks[i+1]; v++ {
			r.offsets[v+1] -= result.from - size
		}
		size += result.to - result.from
		loops += result.loops
	}
	raw.Discard(r.targets[size:])
	if r.targets = r.targets[:size]; r.Weighted() {
		raw.Discard(r.weights[size:])
		r.weights = r.weights[:size]
	}
	return loops
}

func (r *Rows) move(to, from, n int64) {
	if to == from {
		return
	}
	if copy(r.targets[to:], r.targets[from:from+n]); r.Weighted() {
		copy(r.weights[to:], r.weights[from:from+n])
	}
}

// A rowSorter is one core's scratch space for tidying rows.
type rowSorter struct {
	Options
	bits    int // in a Vertex
	plain   radixSorter[Vertex]
	indexed radixSorter[uint64]
	order   []uint64
	weights []float64
}

// tidy leaves the distinct neighbours of v at the start of row, in order, and returns their number.
func (s *rowSorter) tidy(v Vertex, row []Vertex, weights []float64) (n int, loop bool) {
	if weights == nil {
		s.plain.sort(row, 0, s.bits)
		n = len(slices.Compact(row))
	} else {
		n = s.mergeWeighted(v, row, weights)
	}
	at, loop := slices.BinarySearch(row[:n], v)
	if loop && s.DropLoops {
		if copy(row[at:], row[at+1:n]); weights != nil {
			copy(weights[at:], weights[at+1:n])
		}
		n--
	}
	return n, loop
}

func (s *rowSorter) mergeWeighted(v Vertex, row []Vertex, weights []float64) (n int) {
	order := s.order[:0]
	for i, u := range row {
		order = append(order, uint64(u)<<32|uint64(i))
	}
	s.indexed.sort(order, 32, s.bits)
	s.order, s.weights = order, append(s.weights[:0], weights...)
	for i, o := range order {
		row[i], weights[i] = Vertex(o>>32), s.weights[uint32(o)]
	}
	for from, to := 0, 1; from < len(row); from, to, n = to, to+1, n+1 {
		for to < len(row) && row[to] == row[from] {
			to++
		}
		weight := weights[from]
		if to-from > 1 {
			weight = s.merge(weights[from:to], s.Undirected && row[from] == v)
		}
		row[n], weights[n] = row[from], weight
	}
	return n
}

// merge returns the weight of a repeated edge. A sum is made in ascending order, so that it is the same
// however the repeats arrived. An undirected self loop has arrived once for each of its ends.
func (s *rowSorter) merge(weights []float64, doubled bool) float64 {
	if !s.SumRepeats {
		return slices.Min(weights)
	}
	slices.Sort(weights)
	if doubled {
		return total(weights) / 2
	}
	return total(weights)
}

func total(terms []float64) (sum float64) {
	for _, term := range terms {
		sum += term
	}
	return sum
}
