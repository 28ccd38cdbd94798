package graph

import (
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/load"
	"github.com/lockstep-bsp/lockstep/bsp/internal/memory"
)

func (g *Graph) budget() *memory.Budget { return load.Budget(g.peer) }

// Large is make([]T, n) for an array that grows with the edges, or with the result. Past the job's memory budget it is
// a mapped scratch file, if T holds no pointers, so it is best written and read in order. It is good until
// the task returns.
func Large[T any](g *Graph, n int) []T { return memory.Array[T](g.budget(), n) }

// Append is append for an array from [Large], or nil. If the array has to move, the old one is released.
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
