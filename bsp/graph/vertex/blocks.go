package vertex

import (
	"slices"
	"sync"

	"github.com/lockstep-bsp/lockstep/bsp/internal/memory"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// An envelope is a message on its way. From counts only if there is no combiner.
type envelope[M any] struct {
	From, To Key
	Message  M
}

// blockBytes is small enough for a core to sort a block within its cache.
const blockBytes = 512 << 10

// A pool holds a superstep's envelopes, in blocks of one size. Those that arrive take the blocks of those that have left,
// and nothing is ever moved to make room, so a task needs the memory for each envelope once.
type pool[M any] struct {
	budget *memory.Budget

	mu     sync.Mutex
	slabs  [][]envelope[M] // from which the blocks are cut
	blocks [][]envelope[M]
	taken  int // of the blocks, in this superstep
	freed  [][]envelope[M]
}

func blockLen[M any]() int { return max(1, blockBytes/raw.Size[envelope[M]]()) }

func (p *pool[M]) take() (block []envelope[M]) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.freed) - 1; last >= 0 {
		block, p.freed = p.freed[last], p.freed[:last]
		return block
	}
	if p.taken == len(p.blocks) { // Slabs grow, since each may be a file.
		slab := memory.Array[envelope[M]](p.budget, (1+p.taken/4)*blockLen[M]())
		p.slabs, p.blocks = append(p.slabs, slab), slices.AppendSeq(p.blocks, slices.Chunk(slab, blockLen[M]()))
	}
	p.taken++
	return p.blocks[p.taken-1]
}

// free takes back the blocks that some parcels were the last in. All earlier parcels must have been read.
func (p *pool[M]) free(parcels []parcel[M]) {
	for _, c := range parcels {
		if c.ends != nil {
			p.freed = append(p.freed, c.ends)
		}
	}
}

// A parcel is some envelopes that lie together in a block.
type parcel[M any] struct {
	envelopes []envelope[M]
	ends      []envelope[M] // the block, if they reach its end
}

// A packer writes envelopes into blocks, for one core at a time.
type packer[M any] struct {
	open    []envelope[M] // the next parcel, with the rest of the block as its capacity
	block   []envelope[M]
	parcels []parcel[M]
}

// extend returns room for n more envelopes, or for fewer if the block ends first, but for one at least.
func (w *packer[M]) extend(p *pool[M], n int) []envelope[M] {
	if len(w.open) == cap(w.open) {
		w.seal()
		w.block = p.take()
		w.open = w.block[:0]
	}
	had := len(w.open)
	w.open = w.open[:min(had+n, cap(w.open))]
	return w.open[had:]
}

// seal ends the open parcel.
func (w *packer[M]) seal() {
	if len(w.open) == 0 {
		return
	}
	c := parcel[M]{envelopes: w.open}
	if w.open = w.open[len(w.open):]; cap(w.open) == 0 {
		c.ends = w.block
	}
	w.parcels = append(w.parcels, c)
}

// reset forgets all that was written, when the pool does.
func (w *packer[M]) reset() { *w = packer[M]{parcels: w.parcels[:0]} }

// reset takes back every block.
func (p *pool[M]) reset() { p.taken, p.freed = 0, p.freed[:0] }

func (p *pool[M]) release() {
	for _, slab := range p.slabs {
		memory.Release(p.budget, slab)
	}
	p.slabs, p.blocks, p.freed = nil, nil, nil
}
