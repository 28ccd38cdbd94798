// Package radix sorts the numbers of vertices.
package radix

import "slices"

// A Sorter sorts numbers by some of their bits, keeping its scratch space between calls. On rows
// of neighbours it is about five times faster than a comparison sort.
type Sorter[N ~uint32 | ~uint64] struct {
	// Spare is that space, which a caller may supply.
	Spare  []N
	counts [2]histogram
}

type histogram [1 << widestDigit]uint32

const (
	widestDigit = 11
	shortList   = 24
)

// Sort orders list by the given number of bits, above the lowest skip.
func (s *Sorter[N]) Sort(list []N, skip, bits int) { copy(list, s.Sorted(list, skip, bits)) }

// Sorted is Sort without a last copy: it returns the numbers in list or in Spare, wherever they end up.
func (s *Sorter[N]) Sorted(list []N, skip, bits int) []N {
	if len(list) <= shortList {
		insertionSort(list)
		return list
	}
	// A digit's counters cost as much as the numbers do, so short lists take narrow digits.
	width := widestDigit
	if len(list) < 512 {
		width = 7
	}
	passes := max(1, (bits+width-1)/width)
	width = (bits + passes - 1) / passes
	s.Spare = slices.Grow(s.Spare[:0], len(list))
	from, to, mask := list, s.Spare[:len(list)], uint64(1)<<width-1
	clear(s.counts[0][:mask+1])
	count(&s.counts[0], from, uint(skip), mask)
	for pass := range passes {
		starts, next, shift := &s.counts[pass%2], &s.counts[1-pass%2], uint(skip+pass*width)
		var start uint32
		for digit, count := range starts[:mask+1] {
			starts[digit], start = start, start+count
		}
		if pass == passes-1 {
			distribute(to, from, starts, shift, mask)
		} else {
			clear(next[:mask+1])
			distributeAndCount(to, from, starts, shift, mask, next, 1<<(32-width))
		}
		from, to = to, from
	}
	return from
}

// count and the two loops after it are kept apart so that their variables stay in registers.
//
//go:noinline
func count[N ~uint32 | ~uint64](counts *histogram, list []N, shift uint, mask uint64) {
	mask %= 1 << widestDigit
	_ = counts[0]
	for _, n := range list {
		counts[uint64(n)>>(shift%64)&mask]++
	}
}

// distribute is a stable counting sort by one digit.
//
//go:noinline
func distribute[N ~uint32 | ~uint64](to, from []N, starts *histogram, shift uint, mask uint64) {
	mask %= 1 << widestDigit
	_ = starts[0]
	for _, n := range from {
		digit := uint64(n) >> (shift % 64) & mask
		at := starts[digit]
		to[at], starts[digit] = n, at+1
	}
}

// distributeAndCount also counts the digit above, while the processor waits for the writes. Scale stands for a
// second shift, since amd64 has one register to shift by.
//
//go:noinline
func distributeAndCount[N ~uint32 | ~uint64](to, from []N, starts *histogram, shift uint, mask uint64, next *histogram, scale uint64) {
	mask %= 1 << widestDigit
	_, _ = starts[0], next[0]
	for _, n := range from {
		digits := uint64(n) >> (shift % 64)
		at := starts[digits&mask]
		to[at], starts[digits&mask] = n, at+1
		next[digits*scale>>32&mask]++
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
