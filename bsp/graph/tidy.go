package graph

import (
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// tidy sorts each band into rows and merges their repeats, so that they no longer show the order in which their
// edges were read. It also returns the number of rows with a self loop.
func (g *Graph) tidy(b *banded) (r *Rows, loops int64) {
	r = &Rows{offsets: raw.Large[int64](int(b.owned) + 1), targets: b.entries, weights: b.weights}
	if r.heads = raw.Large[Vertex](int(b.owned)); r.Weighted() {
		r.strengths = raw.Large[float64](int(b.owned))
	}
	sorters := make([]*bandSorter, g.Cores())
	for core := range sorters {
		sorters[core] = &bandSorter{Options: g.options, banded: b}
	}
	g.Parallel(b.count(), func(core, band int) { sorters[core].tidy(r, band) })
	for _, s := range sorters {
		loops += s.loops
	}

	// Each band has closed the gaps inside itself, which leaves those between them.
	var size int64
	for band := range b.count() {
		from, to, _ := b.rows(band)
		start, end := b.starts[band], r.offsets[to]
		if start != size {
			r.move(size, start, end-start)
			for v := from; v < to; v++ {
				r.offsets[v+1] -= start - size
			}
		}
		size += end - start
	}
	raw.Discard(r.targets[size:])
	if r.targets = r.targets[:size]; r.Weighted() {
		raw.Discard(r.weights[size:])
		r.weights = r.weights[:size]
	}
	return r, loops
}

func (r *Rows) move(to, from, n int64) {
	if copy(r.targets[to:], r.targets[from:from+n]); r.Weighted() {
		copy(r.weights[to:], r.weights[from:from+n])
	}
}

// A bandSorter is one core's scratch space for tidying bands.
type bandSorter struct {
	Options
	*banded
	loops   int64
	plain   radixSorter[Vertex]
	indexed radixSorter[uint64]
	order   []uint64
	copied  []float64
}

// tidy leaves the rows of a band at its start.
func (s *bandSorter) tidy(r *Rows, band int) {
	from, to, rowBits := s.rows(band)
	start, end := s.starts[band], s.starts[band+1]
	entries := s.entries[start:end]
	var weights []float64
	if r.Weighted() {
		weights = s.weights[start:end]
		s.sortWeighted(entries, weights, s.targetBits+rowBits)
	} else {
		s.plain.sort(entries, 0, s.targetBits+rowBits)
	}

	bands, read, kept := s.bands, 0, 0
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
				kept -= oneIf(s.DropLoops)
			}
		}
		if r.offsets[v+1] = start + int64(kept); kept > first {
			r.heads[v] = entries[first]
		}
		if weights != nil {
			r.strengths[v] = total(weights[first:kept])
		}
	}
}

func (s *bandSorter) sortWeighted(entries []Vertex, weights []float64, bits int) {
	order := slices.Grow(s.order[:0], len(entries))[:len(entries)]
	for i, entry := range entries {
		order[i] = uint64(entry)<<32 | uint64(i)
	}
	s.indexed.sort(order, 32, bits)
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
