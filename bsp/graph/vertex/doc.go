// Package vertex runs programs that think like a vertex, as in Pregel, Giraph and Hama.
//
// A [Job] calls one function for each active [Vertex] in each superstep, with the messages that were sent
// to it in the superstep before. The function may change the vertex's value, send messages, add to an
// [Aggregator], ask for changes to the graph, and vote to halt. A halted vertex costs nothing until a
// message wakes it, and the job ends when no vertex is active.
//
// Values, messages, votes, aggregators and changes to the graph are checkpointed, so a program declares
// no state. The graph comes from package graph, which also has the API for programs that work on a task's
// whole partition.
package vertex
