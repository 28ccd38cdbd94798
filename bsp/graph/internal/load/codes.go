package load

import (
	"iter"
	"math"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// fetched cuts ends into batches. If table is too large for the caches, it starts to load the entries that a
// batch indexes before it yields the batch.
func fetched[T any](ends []uint32, table []T) iter.Seq2[int, []uint32] {
	return func(yield func(first int, batch []uint32) bool) {
		for first := 0; first < len(ends); first += fetchBatch {
			batch := ends[first:min(first+fetchBatch, len(ends))]
			if len(table) > 1<<18 {
				raw.PrefetchAt(table, batch)
			}
			if !yield(first, batch) {
				return
			}
		}
	}
}

const fetchBatch = 512

// lanes says how many goroutines should each fill a table of the given size from blocks: as many as
// there are cores, unless the tables would be large beside the blocks themselves.
func lanes(cores int, blocks []*block, size int) int {
	if size > 1<<20 && slices.ContainsFunc(blocks, (*block).spilled) {
		return min(cores, 2) // Memory is short.
	}
	tables := countEnds(blocks) / (size + 1) // that many would be as large as the blocks
	return max(1, min(cores, tables, max(2, tables/6)))
}

func greatestCode(cores int, blocks []*block) int {
	greatest := make([]uint32, cores)
	inPieces(cores, blocks, func(core int, b block) { greatest[core] = max(greatest[core], slices.Max(b.ends)) })
	return int(slices.Max(greatest))
}

// countCodes counts how often each code occurs, up to the limit of a uint32.
func countCodes(cores int, blocks []*block, size int) []uint32 {
	tables := make([][]uint32, lanes(cores, blocks, size))
	for i := range tables {
		tables[i] = raw.Large[uint32](size)
	}
	inPieces(len(tables), blocks, func(lane int, b block) {
		counts := tables[lane]
		for _, batch := range fetched(b.ends, counts) {
			for _, code := range batch {
				if counts[code] < math.MaxUint32 {
					counts[code]++
				}
			}
		}
	})
	for _, table := range tables[1:] {
		for code, count := range table {
			tables[0][code] = addCounts(tables[0][code], count)
		}
		raw.Discard(table)
	}
	return tables[0]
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
