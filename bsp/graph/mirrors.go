package graph

import (
	"math/bits"
	"sync/atomic"

	"github.com/lockstep-bsp/lockstep/bsp"
)

// mirrors relates the vertices that a task knows to those of the other tasks.
//
// A task numbers the vertices it knows in slot order, starting at its own first slot and wrapping around.
// So its mirrors of another task's vertices are one range, in their owner's order, and their values can
// travel by position, with no numbers attached.
type mirrors struct {
	held   []span     // by task: this task's mirrors of its vertices
	shared [][]Vertex // by task: the owned vertices that it mirrors, ascending
	slots  []uint32   // of each mirror

	owned       int
	base, total uint32
	present     bitmap   // of the known vertices, by turned slot
	before      []uint32 // the number of bits set before each word of present
}

type span struct{ from, to Vertex }

func (m *mirrors) known() int { return m.owned + len(m.slots) }

// turn counts a slot from this task's first.
func (m *mirrors) turn(slot uint32) uint32 {
	return slot - m.base + m.total*uint32(oneIf(slot < m.base))
}

// vertex returns the number of the known vertex with the given turned slot.
func (m *mirrors) vertex(turned uint32) Vertex {
	return Vertex(m.before[turned/64] + uint32(bits.OnesCount64(m.present[turned/64]&(1<<(turned%64)-1))))
}

// slot returns the slot of a known vertex.
func (m *mirrors) slot(v Vertex) uint32 {
	if int(v) < m.owned {
		return m.base + uint32(v)
	}
	return m.slots[int(v)-m.owned]
}

// findMirrors makes a mirror of every end of edges that another task owns, tells the owners, and
// renumbers the ends from slots to vertices.
func (g *Graph) findMirrors(edges []*block) {
	p := g.peer
	m := &mirrors{
		held:   make([]span, p.Size()),
		shared: make([][]Vertex, p.Size()),
		owned:  int(g.Owned()),
		base:   uint32(g.names.base),
		total:  uint32(g.Vertices()),
	}
	if g.mirrors = m; p.Size() == 1 {
		return
	}
	m.present = newBitmap(g.Vertices())
	for v := range g.Owned() {
		m.present.add(uint32(v))
	}
	inPieces(g.Cores(), edges, func(_ int, b block) {
		for _, slot := range b.ends {
			turned := m.turn(slot)
			if word, bit := &m.present[turned/64], uint64(1)<<(turned%64); atomic.LoadUint64(word)&bit == 0 {
				atomic.OrUint64(word, bit)
			}
		}
	})

	known := 0
	m.before = make([]uint32, len(m.present))
	for i, word := range m.present {
		m.before[i], known = uint32(known), known+bits.OnesCount64(word)
	}
	m.slots = make([]uint32, 0, known-m.owned)
	theirs := make([]Vertex, 0, known-m.owned) // each mirror's number at its owner
	wanted := make([][]Vertex, p.Size())
	for i, word := range m.present {
		for v := Vertex(m.before[i]); word != 0; word, v = word&(word-1), v+1 {
			if v < g.Owned() {
				continue
			}
			slot := uint32((int(m.base) + i*64 + bits.TrailingZeros64(word)) % int(m.total))
			task := g.names.owner(slot)
			m.slots, theirs = append(m.slots, slot), append(theirs, Vertex(slot-g.names.first[task]))
			n := len(wanted[task]) + 1
			wanted[task], m.held[task] = theirs[len(theirs)-n:], span{v + 1 - Vertex(n), v + 1}
		}
	}
	m.shared = bsp.HandOver(p, wanted)
	inPieces(g.Cores(), edges, func(_ int, b block) {
		for i, slot := range b.ends {
			b.ends[i] = uint32(m.vertex(m.turn(slot)))
		}
	})
}
