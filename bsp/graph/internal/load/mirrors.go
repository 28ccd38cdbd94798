package load

import (
	"math/bits"
	"sync/atomic"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/parallel"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// findMirrors makes a mirror of every end of edges that another task owns, and renumbers the ends from global
// numbers to vertices. [loader.findKeys] tells the owners.
func (l *loader) findMirrors(edges []*block) {
	p, m := l.p, &l.Mirrors
	if m.Held = make([]data.Span, p.Size()); p.Size() == 1 {
		return
	}
	m.Present = data.NewBitmap(l.Directory.Vertices())
	for v := range l.Owned() {
		m.Present.Add(l.Global(v))
	}
	var known uint32
	m.Before, known = markEnds(p.Cores(), edges, m.Present)
	m.Globals = make([]uint32, 0, known-uint32(l.Owned()))
	for i := 1; i < p.Size(); i++ {
		task, from := (p.Rank()+i)%p.Size(), Vertex(l.Known())
		first, end := l.First[task], l.First[task+1]
		for word := uint64(first) / 64; word*64 < uint64(end); word++ {
			for set := m.Present[word]; set != 0; set &= set - 1 {
				if global := uint32(word*64) + uint32(bits.TrailingZeros64(set)); first <= global && global < end {
					m.Globals = append(m.Globals, global)
				}
			}
		}
		if m.Held[task] = (data.Span{From: from, To: Vertex(l.Known())}); task < p.Rank() {
			m.Lower += uint32(m.Held[task].To - from)
		}
	}
	changePieces(p.Cores(), edges, func(_ int, b block) {
		for i, global := range b.ends {
			b.ends[i] = uint32(m.Local(global, known))
		}
	})
}

// markEnds adds the ends of edges to a set. It returns the number of members before each word, and in all.
func markEnds(cores int, edges []*block, set data.Bitmap) (before []uint32, all uint32) {
	inPieces(cores, edges, func(_ int, b block) {
		for _, end := range b.ends {
			if word, bit := &set[end/64], uint64(1)<<(end%64); cores == 1 {
				*word |= bit // With many tasks a quarter of the ends are new, so the branch below would be mispredicted.
			} else if atomic.LoadUint64(word)&bit == 0 {
				atomic.OrUint64(word, bit)
			}
		}
	})
	before = make([]uint32, len(set))
	for i, word := range set {
		before[i], all = all, all+uint32(bits.OnesCount64(word))
	}
	return before, all
}

// findKeys tells the owners which vertices are mirrored here, and gives each known vertex its key. It comes after the rows,
// since memory is shortest while those are built.
func (l *loader) findKeys() {
	l.reclaim()
	m, wanted := &l.Mirrors, make([][]Vertex, l.p.Size())
	for task, held := range m.Held {
		wanted[task] = make([]Vertex, held.To-held.From)
		for i := range wanted[task] {
			wanted[task][i] = Vertex(l.Global(held.From+Vertex(i)) - l.First[task])
		}
	}
	m.Shared = bsp.HandOver(l.p, wanted)
	l.Keys = raw.Large[data.Key](l.Known())
	for i, v := range l.ByKey {
		l.Keys[v] = l.Base + data.Key(i)
	}
	out := make([][]data.Key, l.p.Size())
	parallel.For(l.p.Cores(), len(out), func(_, task int) {
		out[task] = make([]data.Key, len(m.Shared[task]))
		for i, v := range m.Shared[task] {
			out[task][i] = l.Keys[v]
		}
	})
	for task, keys := range bsp.HandOver(l.p, out) {
		copy(l.Keys[m.Held[task].From:], keys)
	}
}
