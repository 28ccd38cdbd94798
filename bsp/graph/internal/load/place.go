package load

import (
	"slices"
	"sync/atomic"

	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/parallel"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// sides picks the ends of edges that get an entry in their rows: the first, and from there every step-th.
type sides struct{ first, step int }

var sources, targets, bothEnds = sides{0, 2}, sides{1, 2}, sides{0, 1}

// placeBatch is the number of ends that are classified at a time.
const placeBatch = 512

// classified has the band of each end in a batch, and the entry that its edge would have there.
type classified struct {
	bands   [placeBatch]uint32
	entries [placeBatch]Vertex
}

// classify gives the band spare to a mirror, which has no row, since a branch for it would be mispredicted.
func (b bands) classify(to *classified, ends []uint32, spare int) {
	for e := b.classifyVectors(to, ends, spare); e < len(ends); e++ {
		band, _ := b.cursorOf(ends[e], spare)
		to.bands[e], to.entries[e] = uint32(band), b.entry(ends[e], ends[e^1])
	}
}

// cursorOf returns the band of an owned vertex and 1, or spare and 0 for a mirror.
func (b bands) cursorOf(v uint32, spare int) (cursor, step int) {
	step = raw.OneIf(v < uint32(b.to))
	return spare + (b.of(v)-spare)&-step, step
}

// tally counts the entries that some ends add to each band.
func (b bands) tally(counts []int64, ends []uint32, s sides) {
	var c classified
	for batch := range slices.Chunk(ends, placeBatch) {
		b.classify(&c, batch, len(counts)-1)
		for e := s.first; e < len(batch); e += s.step {
			counts[c.bands[e&(placeBatch-1)]]++
		}
	}
}

// place writes edges at the cursors of their ends' bands. The last cursor has room for one batch. The processor
// cannot follow so many streams of writes, so place finds a batch of places first and fetches what follows each.
func (b *banded) place(cursors []int64, part block, s sides) {
	var c classified
	var space [placeBatch]int64
	spare := len(cursors) - 1
	for first, room := 0, cursors[spare]; first < len(part.ends); first += placeBatch {
		batch := part.view(first, min(first+placeBatch, len(part.ends)))
		b.classify(&c, batch.ends, spare)
		places := space[:len(batch.ends)/s.step]
		c.advance(places, cursors, s)
		cursors[spare] = room
		if !b.packed {
			raw.PrefetchAt(b.entries[cacheLine:], places)
			c.writeEntries(b.entries, places, s)
		}
		if b.weights != nil {
			raw.PrefetchAt(b.weights[cacheLine:], places)
			c.writeWeights(asWords(b.weights), places, s, asWords(batch.weights), b.packed)
		}
	}
}

// advance takes a place from the cursor of each end. It and the next two are kept apart so that their variables stay
// in registers.
//
//go:noinline
func (c *classified) advance(places, cursors []int64, s sides) {
	e := s.first
	for i := range places {
		cursor := &cursors[c.bands[e&(placeBatch-1)]]
		places[i], e = *cursor, e+s.step
		*cursor++
	}
}

//go:noinline
func (c *classified) writeEntries(to []Vertex, places []int64, s sides) {
	e := s.first
	for _, at := range places {
		to[at], e = c.entries[e&(placeBatch-1)], e+s.step
	}
}

//go:noinline
func (c *classified) writeWeights(to []uint64, places []int64, s sides, weights []uint64, packed bool) {
	e := s.first
	for _, at := range places {
		word := weights[e>>1]
		if packed {
			word = uint64(c.entries[e&(placeBatch-1)])<<32 | word>>32
		}
		to[at], e = word, e+s.step
	}
}

func asWords(weights []float64) []uint64 { return raw.Slice[uint64](raw.Bytes(weights)) }

// weightsAreShort reports whether blocks are in memory, and the low 32 bits of each weight are 0, as they are in whole numbers
// up to two million.
func weightsAreShort(cores int, blocks []*block) bool {
	var full atomic.Bool
	full.Store(slices.ContainsFunc(blocks, (*block).spilled))
	all := pieces(blocks)
	parallel.For(cores, len(all), func(_, i int) {
		if full.Load() {
			return
		}
		var bits uint64
		for _, word := range asWords(all[i].weights) {
			bits |= word
		}
		if uint32(bits) != 0 {
			full.Store(true)
		}
	})
	return !full.Load()
}
