// Package graph is the vertex layer of Lockstep: it loads a graph over the tasks of a job, and runs
// the loops over its edges.
//
// Each task owns a range of the vertices, with all their edges. It also has a mirror of every
// neighbour that another task owns. Both are numbered as a [Vertex], owned ones first, and a program
// keeps its values in plain slices indexed by those numbers ([Fill]).
//
// A program's own code runs once per vertex ([Graph.Each], [Graph.Sum], [Graph.Select]), and a
// [Channel] carries values along the edges with one of a few [Combiner] loops. A program that needs
// more works on the task's whole partition: it reads [Rows] itself, and exchanges values through
// [Mirror], [Fold], [Lookup] and [Deliver].
//
// [LoadProperties] also reads further columns of the edges and the vertices into a program's own structs.
//
// The package is a thin layer over internal ones: data and property have the arrays, load builds them, and result
// writes tables. What is here itself is the loops over vertices and edges, and the exchanges between tasks.
//
// A function described as collective must be called by every task, in the same order, on the task's own
// goroutine. No result depends on the number of cores.
package graph
