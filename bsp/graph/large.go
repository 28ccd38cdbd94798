package graph

import (
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/load"
	"github.com/lockstep-bsp/lockstep/bsp/internal/memory"
)

func (g *Graph) budget() *memory.Budget { return load.Budget(g.peer) }

// Large is make([]T, n) for an array that grows with the edges, or with the result. Past the job's memory budget it is
// a mapped scratch file, if T holds no pointers, so it is best written and read in order. It is good until
// the task returns.
func Large[T any](g *Graph, n int) []T { return memory.Array[T](g.budget(), n) }

// Append is append for an array from [Large], or nil. If the array has to move, the old one is released, so no other
// slice of it may be used afterwards.
func Append[T any](g *Graph, s []T, more ...T) []T {
	if need := len(s) + len(more); need > cap(s) {
		moved := Large[T](g, max(need, 2*cap(s), 64))[:need]
		copy(moved[copy(moved, s):], more)
		Release(g, s)
		return moved
	}
	return append(s, more...)
}

// Release gives back the memory or the file of an array from [Large] now. No part of it may be used afterwards.
func Release[T any](g *Graph, s []T) { memory.Release(g.budget(), s) }

// Release gives back the memory or the scratch files that hold the edges of a graph from [Build]. Without it, the files
// stay until the task returns. Neither g's edges nor those of its views may be used afterwards.
func (g *Graph) Release() {
	for _, r := range slices.Compact([]*data.Rows{g.data.Out, g.data.In}) {
		Release(g, r.Offsets)
		Release(g, r.Targets)
		Release(g, r.Weights)
		Release(g, r.Heads)
		Release(g, r.Strengths)
	}
	g.Out.data, g.In.data = data.Rows{}, data.Rows{}
}
