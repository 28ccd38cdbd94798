// Package algo has the graph algorithms that are built into bspctl, as functions:
//
//	ranks, err := algo.PageRank(g, algo.PageRankOptions{Damping: new(0.9)})
//
// Each takes a graph and its options, and returns slices with a value for each [graph.Vertex] that the task owns.
// It is collective, takes checkpoints, and reads and prints nothing. The zero value of every option is its default,
// so an option for which zero means something else is a pointer. An algorithm makes the [graph.View] that it needs,
// so any graph serves, provided that it has weights where those are used.
//
// A program calls them on a graph from [graph.Load], and any other Go code through package inprocess. They use only
// the public API of packages bsp and graph, so each is also an example of what a user could write. The file of each
// opens with its method and its cost, for n vertices and m edges.
//
// The rest of the package makes jobs of them: [Programs] is their table, and a [Plan] runs some on one load of a graph.
package algo
