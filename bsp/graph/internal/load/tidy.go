package load

import (
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/radix"
	"github.com/lockstep-bsp/lockstep/bsp/internal/memory"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// tidy sorts each band into rows and merges their repeats, so that they no longer show the order in which their
// edges were read. It also returns the number of rows with a self loop.
func (l *loader) tidy(b *banded, form data.Form) (r *data.Rows, loops int64) {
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
	if r.Offsets[v+1] = to; to > from {
		r.Heads[v] = r.Targets[from]
	}
	if r.Weights != nil {
		r.Strengths[v] = total(r.Weights[from:to])
	}
}

// closeGaps moves bands together, each of which has its rows at its start.
func (l *loader) closeGaps(r *data.Rows, b bands, start func(band int) int64) {
	var size int64
	for band := range b.count() {
		from, to, _ := b.rows(band)
		from, to = from-b.from(), to-b.from()
		start, end := start(band), r.Offsets[to]
		if l.budget.Pace(); start != size {
			if copy(r.Targets[size:], r.Targets[start:end]); r.Weights != nil {
				copy(r.Weights[size:], r.Weights[start:end])
			}
			for v := from; v < to; v++ {
				r.Offsets[v+1] -= start - size
			}
		}
		size += end - start
	}
	raw.Discard(r.Targets[size:])
	if r.Targets = r.Targets[:size]; r.Weights != nil {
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
	var weights []float64
	if s.Weighted {
		weights = s.weights[start:end]
		s.sortWeighted(entries, weights, s.targetBits+rowBits)
	} else {
		s.plain.Spare = workspace(s.l, s.plain.Spare, len(entries))
		s.plain.Sort(entries, 0, s.targetBits+rowBits)
	}

	bands, base, read, kept := s.bands, s.from(), 0, 0
	for v := from; v < to; v++ {
		row, first := bands.entry(uint32(v), 0), kept
		for read < len(entries) && bands.target(entries[read]) == entries[read]^row {
			entry, next := entries[read], read+1
			for next < len(entries) && entries[next] == entry {
				next++
			}
			loop := entry^row == v
			if entries[kept] = entry ^ row; weights != nil {
				weights[kept] = s.merge(weights[read:next], loop && s.Undirected)
			}
			if read, kept = next, kept+1; loop {
				s.loops++
				kept -= raw.OneIf(s.DropLoops)
			}
		}
		endRow(r, v-base, start+int64(first), start+int64(kept))
	}
}

func (s *bandSorter) release() {
	memory.Release(s.l.budget, s.plain.Spare)
	memory.Release(s.l.budget, s.indexed.Spare)
	memory.Release(s.l.budget, s.order)
	memory.Release(s.l.budget, s.copied)
}

func (s *bandSorter) sortWeighted(entries []Vertex, weights []float64, bits int) {
	order := workspace(s.l, s.order, len(entries))
	s.indexed.Spare, s.copied = workspace(s.l, s.indexed.Spare, len(entries)), workspace(s.l, s.copied, len(entries))
	for i, entry := range entries {
		order[i] = uint64(entry)<<32 | uint64(i)
	}
	s.indexed.Sort(order, 32, bits)
	s.order, s.copied = order, append(s.copied[:0], weights...)
	for i, o := range order {
		entries[i], weights[i] = Vertex(o>>32), s.copied[uint32(o)]
	}
}

// merge returns the weight of a repeated edge. A sum is made in ascending order, so that it is the same
// however the repeats arrived. An undirected self loop has arrived once for each of its ends.
func (s *bandSorter) merge(weights []float64, doubled bool) float64 {
	if len(weights) == 1 {
		return weights[0]
	}
	return s.mergeRepeats(weights, doubled)
}

func (s *bandSorter) mergeRepeats(weights []float64, doubled bool) float64 {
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
