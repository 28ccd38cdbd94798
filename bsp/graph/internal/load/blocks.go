package load

import (
	"iter"
	"math"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/parallel"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// A block holds edges as pairs of 32-bit numbers, which keeps loading to 8 bytes an edge whatever the
// ids are. At first the numbers are codes, which mean something only to the task that read them.
type block struct {
	ends    []uint32
	weights []float64
}

// Blocks double in size between these numbers of ends, so that a small graph stays small.
const (
	leastBlock = 1 << 10
	mostBlock  = 1 << 22
)

func (b *block) discard() {
	raw.Discard(b.ends[:cap(b.ends)])
	raw.Discard(b.weights)
	b.ends, b.weights = nil, nil
}

// A blockList grows without copying. Blocks are only ever read in order, so huge pages would gain little.
type blockList struct {
	weighted bool
	blocks   []*block
	spare    []*block // to be filled again before new ones are made
}

// extend adds up to n ends to the list, at least one, and returns a view of them to be filled in.
func (l *blockList) extend(n int) block {
	last := &block{}
	if len(l.blocks) > 0 {
		last = l.blocks[len(l.blocks)-1]
	}
	if len(last.ends) == cap(last.ends) {
		if len(l.spare) > 0 {
			last, l.spare = l.spare[0], l.spare[1:]
			last.ends = last.ends[:0]
		} else {
			size := min(max(2*cap(last.ends), leastBlock), mostBlock)
			if last = (&block{ends: make([]uint32, 0, size)}); l.weighted {
				last.weights = make([]float64, size/2)
			}
		}
		l.blocks = append(l.blocks, last)
	}
	from := len(last.ends)
	last.ends = last.ends[:min(from+n, cap(last.ends))]
	return last.view(from, len(last.ends))
}

func (b *block) view(from, to int) block {
	if b.weights == nil {
		return block{ends: b.ends[from:to]}
	}
	return block{b.ends[from:to], b.weights[from/2 : to/2]}
}

// pieces cuts blocks into views of at most a chunk of edges.
func pieces(blocks []*block) []block {
	var all []block
	for _, b := range blocks {
		for from := 0; from < len(b.ends); from += 2 * parallel.Chunk {
			all = append(all, b.view(from, min(len(b.ends), from+2*parallel.Chunk)))
		}
	}
	return all
}

func inPieces(cores int, blocks []*block, work func(core int, piece block)) {
	all := pieces(blocks)
	parallel.For(cores, len(all), func(core, i int) { work(core, all[i]) })
}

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

func countEnds(blocks []*block) (n int) {
	for _, b := range blocks {
		n += len(b.ends)
	}
	return n
}

// lanes says how many goroutines should each fill a table of the given size from blocks: as many as
// there are cores, unless the tables would be large beside the blocks themselves.
func lanes(cores int, blocks []*block, size int) int {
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
	inPieces(cores, blocks, func(_ int, b block) {
		for _, batch := range fetched(b.ends, table) {
			for i, end := range batch {
				batch[i] = table[end]
			}
		}
	})
	raw.Discard(table)
}
