package load

import (
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/parallel"
	"github.com/lockstep-bsp/lockstep/bsp/internal/memory"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// A block holds edges as pairs of 32-bit numbers, which keeps loading to 8 bytes an edge whatever the
// ids are. At first the numbers are codes, which mean something only to the task that read them.
type block struct {
	ends    []uint32
	weights []float64
	// A block that has been spilled has only this, and is read a piece at a time; see [block.open].
	extent
}

// An extent is the place of a block in a scratch file.
type extent struct {
	file *memory.File
	size int // in ends
	// If it is weighted and all weigh 1, as when repeats are counted or a graph is saved, the weights are not stored.
	weighted, ones    bool
	endsAt, weightsAt int64
}

// Blocks double in size between these numbers of ends, so that a small graph stays small.
const (
	leastBlock = 1 << 10
	mostBlock  = 1 << 22
	pieceSize  = 2 * parallel.Chunk
)

func (b *block) len() int { return len(b.ends) + b.size }

func (b *block) spilled() bool { return b.file != nil }

// discard frees a block. If it was spilled, the others of its file go too.
func (b *block) discard() {
	raw.Discard(b.ends[:cap(b.ends)])
	raw.Discard(b.weights)
	if b.file != nil {
		b.file.Close()
	}
	*b = block{}
}

// spill returns a copy of a block in a file.
func (b *block) spill(file *memory.File) block {
	e := extent{file: file, size: len(b.ends), weighted: b.weights != nil, endsAt: file.Append(raw.Bytes(b.ends))}
	if e.weighted {
		weights := b.weights[:len(b.ends)/2]
		if e.ones = !slices.ContainsFunc(weights, func(w float64) bool { return w != 1 }); !e.ones {
			e.weightsAt = file.Append(raw.Bytes(weights))
		}
	}
	return block{extent: e}
}

func (b *block) view(from, to int) block {
	switch {
	case b.file != nil:
		return block{extent: extent{b.file, to - from, b.weighted, b.ones, b.endsAt + 4*int64(from), b.weightsAt + 4*int64(from)}}
	case b.weights == nil:
		return block{ends: b.ends[from:to]}
	}
	return block{ends: b.ends[from:to], weights: b.weights[from/2 : to/2]}
}

// open returns a piece in memory, perhaps without its weights. One that was spilled is read into the space of buffer.
func (b *block) open(buffer *block, weights bool) block {
	if b.file == nil {
		return *b
	}
	buffer.ends = slices.Grow(buffer.ends[:0], b.size)[:b.size]
	b.file.Read(raw.Bytes(buffer.ends), b.endsAt)
	if !weights || !b.weighted {
		return block{ends: buffer.ends}
	}
	buffer.weights = slices.Grow(buffer.weights[:0], b.size/2)[:b.size/2]
	if !b.ones {
		b.file.Read(raw.Bytes(buffer.weights), b.weightsAt)
		return *buffer
	}
	for i := range buffer.weights {
		buffer.weights[i] = 1
	}
	return *buffer
}

// A blockList grows without copying.
type blockList struct {
	budget   *memory.Budget
	weighted bool
	blocks   []*block
	spare    []*block // to be filled again before new ones are made
	// Once the list has a file, only its last block is in memory.
	file *memory.File
}

// extend adds up to n ends to the list, at least one, and returns a view of them, to be filled in before the next call.
func (l *blockList) extend(n int) block {
	last := &block{}
	if len(l.blocks) > 0 {
		last = l.blocks[len(l.blocks)-1]
	}
	if len(last.ends) == cap(last.ends) {
		last = l.next(last)
		l.blocks = append(l.blocks, last)
	}
	from := len(last.ends)
	last.ends = last.ends[:min(from+n, cap(last.ends))]
	return last.view(from, len(last.ends))
}

// add copies some edges to the list.
func (l *blockList) add(ends []uint32, weights []float64) {
	for len(ends) > 0 {
		room := l.extend(len(ends))
		ends, weights = ends[copy(room.ends, ends):], weights[copy(room.weights, weights):]
	}
}

// next returns an empty block to follow one that is full.
func (l *blockList) next(full *block) (empty *block) {
	size := min(max(2*cap(full.ends), leastBlock), mostBlock)
	switch {
	case l.file != nil && full.ends != nil:
		empty = &block{ends: full.ends[:0], weights: full.weights}
		*full = full.spill(l.file)
		return empty
	case len(l.spare) > 0:
		empty, l.spare = l.spare[0], l.spare[1:]
		empty.ends = empty.ends[:0]
		return empty
	case l.file != nil || len(l.blocks) > 0 && l.budget.Crowded():
		l.spill()
		size = pieceSize
	}
	empty = &block{ends: raw.Large[uint32](size)[:0]}
	if l.weighted {
		empty.weights = raw.Large[float64](size / 2)
	}
	return empty
}

// spill moves all of the list's blocks to its file.
func (l *blockList) spill() {
	for _, b := range l.blocks {
		if b.file != nil {
			continue
		} else if l.file == nil {
			l.file = l.budget.NewFile()
		}
		spilled := b.spill(l.file)
		b.discard()
		*b = spilled
	}
}

// pieces cuts blocks into views of at most a chunk of edges.
func pieces(blocks []*block) []block {
	var all []block
	for _, b := range blocks {
		for from := 0; from < b.len(); from += pieceSize {
			all = append(all, b.view(from, min(b.len(), from+pieceSize)))
		}
	}
	return all
}

// inPieces lets work read the ends of blocks, on all cores.
func inPieces(cores int, blocks []*block, work func(core int, piece block)) {
	all, buffers := pieces(blocks), make([]block, cores)
	parallel.For(cores, len(all), func(core, i int) { work(core, all[i].open(&buffers[core], false)) })
}

// changePieces lets work change them.
func changePieces(cores int, blocks []*block, work func(core int, piece block)) {
	all, buffers := pieces(blocks), make([]block, cores)
	parallel.For(cores, len(all), func(core, i int) {
		piece := all[i].open(&buffers[core], false)
		work(core, piece)
		if all[i].file != nil {
			all[i].file.Write(raw.Bytes(piece.ends), all[i].endsAt)
		}
	})
}

func countEnds(blocks []*block) (n int) {
	for _, b := range blocks {
		n += b.len()
	}
	return n
}

func discard(blocks []*block) {
	for _, b := range blocks {
		b.discard()
	}
}
