package load

import (
	"iter"
	"math"
	"slices"
	"sync/atomic"

	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/parallel"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// fetched cuts ends into batches. If table is too large for the caches, it starts to load the entries that a
// batch indexes before it yields the batch.
func fetched[T any](ends []uint32, table []T) iter.Seq2[int, []uint32] {
	return func(yield func(first int, batch []uint32) bool) {
		for first := 0; first < len(ends); first += fetchBatch {
			batch := ends[first:min(first+fetchBatch, len(ends))]
			if len(table)*raw.Size[T]() > 1<<20 {
				raw.PrefetchAt(table, batch)
			}
			if !yield(first, batch) {
				return
			}
		}
	}
}

const fetchBatch = 512

// lanes says how many goroutines, or lanes, should each fill a table of the given size from blocks: as
// many as there are cores, unless the tables would be large beside the blocks themselves.
func lanes(cores int, blocks []*block, size int) int {
	if size > 1<<20 && slices.ContainsFunc(blocks, (*block).spilled) {
		return min(cores, 2) // Memory is short.
	}
	tables := countEnds(blocks) / (size + 1) // that many would be as large as the blocks
	return max(1, min(cores, tables, max(2, tables/6)))
}

// countCodes counts how often each code occurs, up to the limit of a uint32. Each lane counts in bytes, of which the
// caches hold four times as many, and carries over into the totals.
func countCodes(cores int, blocks []*block, size int) []uint32 {
	totals, tables := raw.Large[uint32](size), make([][]uint8, lanes(cores, blocks, size))
	for i := range tables {
		tables[i] = raw.Large[uint8](size)
	}
	inPieces(len(tables), blocks, func(lane int, b block) {
		for _, batch := range fetched(b.ends, tables[lane]) {
			countBatch(totals, tables[lane], batch)
		}
	})
	parallel.Ranges(cores, size, func(from, to int) {
		for _, table := range tables {
			for i, count := range table[from:to] {
				totals[from+i] = addCounts(totals[from+i], uint32(count))
			}
		}
	})
	for _, table := range tables {
		raw.Discard(table)
	}
	return totals
}

// countBatch is kept apart so that its variables stay in registers.
//
//go:noinline
func countBatch(totals []uint32, counts []uint8, codes []uint32) {
	for _, code := range codes {
		count := counts[code] + 1
		counts[code] = count
		if count != 0 {
			continue
		}
		for total := &totals[code]; ; {
			if before := atomic.LoadUint32(total); atomic.CompareAndSwapUint32(total, before, addCounts(before, 1<<8)) {
				break
			}
		}
	}
}

func addCounts(a, b uint32) uint32 { return uint32(min(uint64(a)+uint64(b), math.MaxUint32)) }

// renumber replaces each end by its entry in table.
func renumber(cores int, blocks []*block, table []uint32) {
	changePieces(cores, blocks, func(_ int, b block) {
		for _, batch := range fetched(b.ends, table) {
			for i, end := range batch {
				batch[i] = table[end]
			}
		}
	})
	raw.Discard(table)
}
