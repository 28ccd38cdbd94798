package load

import (
	"math/bits"
	"sync/atomic"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/parallel"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// findMirrors makes a mirror of every end of edges that another task owns, tells the owners, and
// renumbers the ends from global numbers to vertices.
func (l *loader) findMirrors(edges []*block) {
	p, m := l.p, &l.Mirrors
	if m.Held, m.Shared = make([]data.Span, p.Size()), make([][]Vertex, p.Size()); p.Size() == 1 {
		return
	}
	m.Present = data.NewBitmap(l.Directory.Vertices())
	for v := range l.Owned() {
		m.Present.Add(l.Global(v))
	}
	inPieces(p.Cores(), edges, func(_ int, b block) {
		for _, global := range b.ends {
			if word, bit := &m.Present[global/64], uint64(1)<<(global%64); atomic.LoadUint64(word)&bit == 0 {
				atomic.OrUint64(word, bit)
			}
		}
	})
	known := uint32(0)
	m.Before = make([]uint32, len(m.Present))
	for i, word := range m.Present {
		m.Before[i], known = known, known+uint32(bits.OnesCount64(word))
	}
	m.Globals = make([]uint32, 0, known-uint32(l.Owned()))
	theirs := make([]Vertex, 0, cap(m.Globals)) // each mirror's number at its owner
	wanted := make([][]Vertex, p.Size())
	for i := 1; i < p.Size(); i++ {
		task, from := (p.Rank()+i)%p.Size(), len(theirs)
		first, end := l.First[task], l.First[task+1]
		for word := uint64(first) / 64; word*64 < uint64(end); word++ {
			for set := m.Present[word]; set != 0; set &= set - 1 {
				if global := uint32(word*64) + uint32(bits.TrailingZeros64(set)); first <= global && global < end {
					m.Globals, theirs = append(m.Globals, global), append(theirs, Vertex(global-first))
				}
			}
		}
		wanted[task], m.Held[task] = theirs[from:], data.Span{From: l.Owned() + Vertex(from), To: l.Owned() + Vertex(len(theirs))}
		if task < p.Rank() {
			m.Lower += uint32(len(wanted[task]))
		}
	}
	m.Shared = bsp.HandOver(p, wanted)
	changePieces(p.Cores(), edges, func(_ int, b block) {
		for i, global := range b.ends {
			b.ends[i] = uint32(m.Local(global, known))
		}
	})
}

// findKeys gives each known vertex its key.
func (l *loader) findKeys() {
	l.Keys = raw.Large[data.Key](l.Known())
	for i, v := range l.ByKey {
		l.Keys[v] = l.Base + data.Key(i)
	}
	out := make([][]data.Key, l.p.Size())
	parallel.For(l.p.Cores(), len(out), func(_, task int) {
		out[task] = make([]data.Key, len(l.Mirrors.Shared[task]))
		for i, v := range l.Mirrors.Shared[task] {
			out[task][i] = l.Keys[v]
		}
	})
	for task, keys := range bsp.HandOver(l.p, out) {
		copy(l.Keys[l.Mirrors.Held[task].From:], keys)
	}
}
