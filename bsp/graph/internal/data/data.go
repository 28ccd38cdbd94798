// Package data is one task's share of a graph as plain arrays. Package load fills them, package graph runs over
// them, and nothing changes them after that. It has no peer, so a graph can outlive the job that built it.
package data

// Graph is one task's share of a graph.
type Graph struct {
	// The views of a graph share its vertices.
	*Vertices
	Form
	// Out and In are the same if the graph is undirected.
	Out, In *Rows
	// Arcs counts the entries of Out on all tasks, and Loops the distinct self loops, whether or not they were kept.
	Arcs, Loops int64
	// Counted is set if the weights count rows, and so add up in any view.
	Counted bool
}

// Form says how the edges that were read became rows.
type Form struct {
	Undirected, DropLoops bool
	// SumRepeats is set only if Weighted is.
	Weighted, SumRepeats bool
}

// Edges returns the number of distinct edges in the whole graph, with its self loops.
func (g *Graph) Edges() int64 {
	edges := g.Arcs
	if !g.DropLoops {
		edges -= g.Loops
	}
	if g.Undirected {
		edges /= 2
	}
	return edges + g.Loops
}

// Vertices are those that a task knows: the ones it owns by falling degree, and then its mirrors.
type Vertices struct {
	Directory
	Mirrors Mirrors
	// Keys is by Vertex. ByKey has the owned vertices in the order of their keys.
	Keys  []Key
	ByKey []Vertex
}

// Owned returns the number of vertices that the task owns.
func (v *Vertices) Owned() Vertex { return Vertex(len(v.ByKey)) }

// ID returns the id of an owned vertex.
func (v *Vertices) ID(owned Vertex) string {
	at := v.Keys[owned] - v.Base
	if v.Textual {
		return v.Texts.IDs[at]
	}
	return Text(v.Ints.IDs[at])
}

// Rows holds an ascending list of vertices for each vertex, in compressed form.
type Rows struct {
	Offsets []int64
	// Targets are all known vertices, which the unchecked edge loops rely on.
	Targets []Vertex
	Weights []float64
	// A graph's own rows also have a copy of the first target of each, and the sum of each one's weights.
	Heads     []Vertex
	Strengths []float64
}

// Of returns the row of v. An append to it does not reach the next.
func (r *Rows) Of(v Vertex) []Vertex {
	from, to := r.Offsets[v], r.Offsets[v+1]
	return r.Targets[from:to:to]
}

// WeightsOf returns the weights in the row of v, or nil if there are none.
func (r *Rows) WeightsOf(v Vertex) []float64 {
	if r.Weights == nil {
		return nil
	}
	from, to := r.Offsets[v], r.Offsets[v+1]
	return r.Weights[from:to:to]
}

// Degree returns the length of v's row.
func (r *Rows) Degree(v Vertex) int { return int(r.Offsets[v+1] - r.Offsets[v]) }
