package load

import (
	"math"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/radix"
	"github.com/lockstep-bsp/lockstep/bsp/internal/memory"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// tidy sorts each band into rows and merges their repeats, so that they no longer show the order in which their
// edges were read. It also returns the number of rows with a self loop.
func (l *loader) tidy(b *banded, form data.Form) (r *data.Rows, loops int64) {
	if b.packed {
		b.entries = newArray[Vertex](l, len(b.weights))
	}
	r = newRows(b.to-b.from(), b.entries, b.weights)
	sorters := make([]*bandSorter, l.p.Cores())
	for core := range sorters {
		sorters[core] = &bandSorter{Form: form, banded: b, l: l}
	}
	l.inParallel(b.count(), func(core, band int) { sorters[core].tidy(r, band) })
	for _, s := range sorters {
		loops += s.loops
		s.release()
	}
	l.closeGaps(r, b.bands, func(band int) int64 { return b.starts[band] })
	return r, loops
}

// newRows returns rows that are yet to be laid out in their arrays.
func newRows(owned Vertex, targets []Vertex, weights []float64) *data.Rows {
	r := &data.Rows{Offsets: raw.Large[int64](int(owned) + 1), Targets: targets, Weights: weights, Heads: raw.Large[Vertex](int(owned))}
	if weights != nil {
		r.Strengths = raw.Large[float64](int(owned))
	}
	return r
}

// endRow records where the row of v lies.
func endRow(r *data.Rows, v Vertex, from, to int64) {
	r.Offsets[v+1] = to
	if to > from {
		r.Heads[v] = r.Targets[from]
	}
	if r.Weights != nil {
		r.Strengths[v] = raw.Sum(r.Weights[from:to])
	}
}

// closeGaps moves bands together, each of which has its rows at its start.
func (l *loader) closeGaps(r *data.Rows, b bands, start func(band int) int64) {
	var size int64
	for band := range b.count() {
		from, to, _ := b.rows(band)
		from, to = from-b.from(), to-b.from()
		start, end := start(band), r.Offsets[to]
		l.budget.Pace()
		if start != size {
			copy(r.Targets[size:], r.Targets[start:end])
			if r.Weights != nil {
				copy(r.Weights[size:], r.Weights[start:end])
			}
			for v := from; v < to; v++ {
				r.Offsets[v+1] -= start - size
			}
		}
		size += end - start
	}
	raw.Discard(r.Targets[size:])
	r.Targets = r.Targets[:size]
	if r.Weights != nil {
		raw.Discard(r.Weights[size:])
		r.Weights = r.Weights[:size]
	}
}

// A bandSorter is one core's scratch space for tidying bands.
type bandSorter struct {
	data.Form
	*banded
	l       *loader
	loops   int64
	plain   radix.Sorter[Vertex]
	indexed radix.Sorter[uint64]
	order   []uint64
	copied  []float64
}

// tidy leaves the rows of a band at its start.
func (s *bandSorter) tidy(r *data.Rows, band int) {
	from, to, rowBits := s.rows(band)
	start, end := s.starts[band], s.starts[band+1]
	entries := s.entries[start:end]
	sorted, weights := entries, []float64(nil)
	if s.Weighted {
		weights = s.weights[start:end]
		s.sortWeighted(entries, weights, s.targetBits+rowBits)
	} else {
		s.plain.Spare = workspace(s.l, s.plain.Spare, len(entries))
		sorted = s.plain.Sorted(entries, 0, s.targetBits+rowBits)
	}

	base, read, kept := s.from(), 0, 0
	for v := from; v < to; v++ {
		row := rowOf{v, s.entry(uint32(v), 0), s.target(math.MaxUint32)}
		taken, n, loop := 0, 0, false
		if s.Weighted {
			taken, n, loop = s.mergeRow(row, entries[kept:], weights[kept:], read-kept)
		} else {
			taken, n, loop = row.distinct(entries[kept:], sorted[read:])
		}
		s.loops += int64(raw.OneIf(loop))
		if loop && s.DropLoops {
			at, _ := slices.BinarySearch(entries[kept:kept+n], v)
			copy(entries[kept+at:], entries[kept+at+1:kept+n])
			if s.Weighted {
				copy(weights[kept+at:], weights[kept+at+1:kept+n])
			}
			n--
		}
		endRow(r, v-base, start+int64(kept), start+int64(kept+n))
		read, kept = read+taken, kept+n
	}
}

// rowOf tells the entries of a vertex: without the bits of mark, they are targets, and so no greater than most.
type rowOf struct{ v, mark, most Vertex }

// distinct writes each target of the row with which sorted starts once. It returns the number of the row's entries
// and of its targets, and whether it has a self loop. It is kept apart so that its variables stay in registers.
//
//go:noinline
func (row rowOf) distinct(to, sorted []Vertex) (taken, n int, loop bool) {
	last := Vertex(math.MaxUint32)
	for i, entry := range sorted {
		target := entry ^ row.mark
		if target > row.most {
			return i, n, loop
		} else if target == row.v {
			loop = true
		}
		to[n] = target
		n, last = n+raw.OneIf(target != last), target
	}
	return len(sorted), n, loop
}

// mergeRow is [rowOf.distinct] with weights, for a row that starts at the place first and moves to 0.
func (s *bandSorter) mergeRow(row rowOf, entries []Vertex, weights []float64, first int) (taken, n int, loop bool) {
	read := first
	for weights = weights[:len(entries)]; read < len(entries) && entries[read]^row.mark <= row.most; n++ {
		entry, weight, from := entries[read], weights[read], read
		for read++; read < len(entries) && entries[read] == entry; {
			read++
		}
		target := entry ^ row.mark
		if read-from > 1 {
			weight = s.merge(weights[from:read], target == row.v && s.Undirected)
		}
		entries[n], weights[n] = target, weight
		if target == row.v {
			loop = true
		}
	}
	return read - first, n, loop
}

func (s *bandSorter) release() {
	memory.Release(s.l.budget, s.plain.Spare)
	memory.Release(s.l.budget, s.indexed.Spare)
	memory.Release(s.l.budget, s.order)
	memory.Release(s.l.budget, s.copied)
}

func (s *bandSorter) sortWeighted(entries []Vertex, weights []float64, bits int) {
	s.indexed.Spare = workspace(s.l, s.indexed.Spare, len(entries))
	if s.packed {
		for i, word := range s.indexed.Sorted(asWords(weights), 32, bits) {
			entries[i], weights[i] = Vertex(word>>32), math.Float64frombits(word<<32)
		}
		return
	}
	order, copied := workspace(s.l, s.order, len(entries)), workspace(s.l, s.copied, len(entries))
	s.order, s.copied = order, copied
	for i, entry := range entries {
		order[i] = uint64(entry)<<32 | uint64(i)
	}
	copy(copied, weights)
	for i, word := range s.indexed.Sorted(order, 32, bits) {
		entries[i], weights[i] = Vertex(word>>32), copied[uint32(word)]
	}
}

// merge returns the weight of a repeated edge. A sum is made in ascending order, so that it is the same
// however the repeats arrived. An undirected self loop has arrived once for each of its ends.
func (s *bandSorter) merge(weights []float64, doubled bool) float64 {
	if !s.SumRepeats {
		return slices.Min(weights)
	}
	slices.Sort(weights)
	if doubled {
		return raw.Sum(weights) / 2
	}
	return raw.Sum(weights)
}
