package load

import (
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/parallel"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// findMirrors makes a mirror of every end of edges that another task owns, and renumbers the ends from global
// numbers to vertices. [loader.findKeys] tells the owners.
func (l *loader) findMirrors(edges []*block) {
	p, m := l.p, &l.Mirrors
	m.Held = make([]data.Span, p.Size())
	if p.Size() == 1 {
		return
	}
	m.Present = data.NewRankedSet(l.Directory.Vertices())
	for v := range l.Owned() {
		m.Present.Add(l.Global(v))
	}
	markEnds(p.Cores(), edges, m.Present)
	known := m.Present.Finish()
	m.Lower, m.Globals = m.Present.Rank(uint32(l.Base)), make([]uint32, known-uint32(l.Owned()))
	for global := range m.Present.All() {
		if v := m.Local(global, known); v >= l.Owned() {
			m.Globals[v-l.Owned()] = global
		}
	}
	for i, from := 1, l.Owned(); i < p.Size(); i++ {
		task := (p.Rank() + i) % p.Size()
		to := from + Vertex(m.Present.Rank(l.First[task+1])-m.Present.Rank(l.First[task]))
		m.Held[task], from = data.Span{From: from, To: to}, to
	}
	changePieces(p.Cores(), edges, func(_ int, b block) {
		for i, global := range b.ends {
			b.ends[i] = uint32(m.Local(global, known))
		}
	})
}

// markEnds adds the ends of edges to a set.
func markEnds(cores int, edges []*block, set data.RankedSet) {
	inPieces(cores, edges, func(_ int, b block) {
		for _, end := range b.ends {
			if cores == 1 {
				set.Add(end) // With many tasks a quarter of the ends are new, so a test for those would be mispredicted.
			} else {
				set.AddAtomically(end)
			}
		}
	})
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
		parallel.Gather(1, out[task], l.Keys, m.Shared[task])
	})
	for task, keys := range bsp.HandOver(l.p, out) {
		copy(l.Keys[m.Held[task].From:], keys)
	}
}

// Link completes vertices that have only their Directory and ByKey, given the global numbers of their mirrors. So
// a saved graph need not store what its parts would have to agree on. It is collective.
func Link(p *bsp.Peer, v *data.Vertices, mirrors []uint32) {
	l := newLoader(p, v)
	l.findMirrors([]*block{{ends: slices.Clone(mirrors)}})
	l.findKeys()
}
