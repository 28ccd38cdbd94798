//go:build !amd64

package algo

import "github.com/lockstep-bsp/lockstep/bsp/graph"

func addEdges(table []tie, taken []uint32, row []graph.Vertex, weights []float64, group []slot) int {
	return addEdgesInGo(table, taken, row, weights, group)
}

func prefetchRow([]graph.Vertex, []float64, *float64) {}
