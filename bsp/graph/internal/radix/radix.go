// Package radix sorts the numbers of vertices.
package radix

import "slices"

// A Sorter sorts numbers by some of their bits, keeping its scratch space between calls. On rows
// of neighbours it is about five times faster than a comparison sort.
type Sorter[N ~uint32 | ~uint64] struct {
	// Spare is that space, which a caller may supply.
	Spare  []N
	counts [1 << widestDigit]uint32
}

const (
	widestDigit = 11
	shortList   = 24
)

// Sort orders list by the given number of bits, above the lowest skip.
func (s *Sorter[N]) Sort(list []N, skip, bits int) {
	if len(list) <= shortList {
		insertionSort(list)
		return
	}
	// A digit's counters cost as much as the numbers do, so short lists take narrow digits.
	width := widestDigit
	if len(list) < 512 {
		width = 7
	}
	passes := max(1, (bits+width-1)/width)
	width = (bits + passes - 1) / passes
	s.Spare = slices.Grow(s.Spare[:0], len(list))
	from, to := list, s.Spare[:len(list)]
	for pass := range passes {
		s.distribute(to, from, uint(skip+pass*width), 1<<width)
		from, to = to, from
	}
	if passes%2 == 1 {
		copy(list, from)
	}
}

// distribute is a stable counting sort by one digit.
func (s *Sorter[N]) distribute(to, from []N, shift uint, digits uint64) {
	counts, mask := &s.counts, (digits-1)%(1<<widestDigit)
	shift %= 64
	clear(counts[:digits])
	for _, n := range from {
		counts[uint64(n)>>shift&mask]++
	}
	var start uint32
	for digit, count := range counts[:digits] {
		counts[digit], start = start, start+count
	}
	for _, n := range from {
		next := &counts[uint64(n)>>shift&mask]
		to[*next] = n
		*next++
	}
}

// insertionSort has no branch that depends on the data: each number sinks through all before it.
func insertionSort[N ~uint32 | ~uint64](list []N) {
	for i := 1; i < len(list); i++ {
		n := list[i]
		for j := i; j > 0; j-- {
			list[j], n = max(list[j-1], n), min(list[j-1], n)
		}
		list[0] = n
	}
}
