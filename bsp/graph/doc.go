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
// A graph comes from [Load], which reads the job's input, or from [Build], which takes the program's own edges.
// [LoadProperties] also reads further columns into structs, and [LoadTables] joins several tables. [View] and
// [Subgraph] leave something of a graph out. [Graph.Write] writes a result, which is a [Column] or several.
//
// A function described as collective must be called by every task, in the same order, on the task's own
// goroutine. No result depends on the number of cores.
package graph
