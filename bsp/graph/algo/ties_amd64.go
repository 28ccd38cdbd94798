package algo

import "github.com/lockstep-bsp/lockstep/bsp/graph"

// addEdges is [addEdgesInGo] in half the instructions, which takes a third off a sweep. It checks no index.
//
//go:noescape
func addEdges(table []tie, taken []uint32, row []graph.Vertex, weights []float64, group []slot) int

// prefetchRow starts to load the head of a row and its vertex's degree into the cache, and returns at once.
// Unlike [graph.Rows.Prefetch] it serves collapsed rows too.
//
//go:noescape
func prefetchRow(row []graph.Vertex, weights []float64, degree *float64)
