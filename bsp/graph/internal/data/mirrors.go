package data

import "github.com/lockstep-bsp/lockstep/bsp/internal/raw"

// Mirrors relates the vertices that a task knows to those of the other tasks.
//
// A vertex's global number is its Vertex at its owner, plus the number of vertices that lower ranks own. A task
// numbers the vertices it knows in that order, starting at its own and wrapping around. So its mirrors of another
// task's vertices are one range, in their owner's order, and their values can travel by position, with no numbers
// attached. And unlike a key, a global number becomes a Vertex without a table as large as the graph.
type Mirrors struct {
	// Held has this task's mirrors of each task's vertices, and Shared the owned vertices that each task mirrors, ascending.
	Held   []Span
	Shared [][]Vertex
	// Globals has the global number of each mirror.
	Globals []uint32
	// Present has those of the known vertices, and Lower counts the mirrors of lower ranks. With one task neither is set.
	Present RankedSet
	Lower   uint32
}

// A Span is a range of vertices.
type Span struct{ From, To Vertex }

// Known returns the number of vertices that the task owns or mirrors.
func (v *Vertices) Known() int { return len(v.ByKey) + len(v.Mirrors.Globals) }

// Global returns the global number of a known vertex.
func (v *Vertices) Global(known Vertex) uint32 {
	if known < v.Owned() {
		return uint32(v.Base) + uint32(known)
	}
	return v.Mirrors.Globals[known-v.Owned()]
}

// Local returns the known vertex of a global number, given how many are known.
func (m *Mirrors) Local(global, known uint32) Vertex {
	index, _ := m.Present.Find(global)
	return Vertex(index - m.Lower + known*uint32(raw.OneIf(index < m.Lower)))
}
