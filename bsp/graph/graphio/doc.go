// Package graphio reads graph files and writes tables of results. docs/files.md describes the formats.
//
// Each task of a job calls [Read] on its split, and [Merge] then joins and checks what the tasks report.
// Most programs leave both to graph.Load.
//
// Reading has three steps, each in an internal package: layout judges a file by its head, record cuts
// the text into blocks of whole rows, and scan turns a block into a [Batch].
package graphio
