// Package saved writes a graph's arrays to a part for each task, and opens those again by mapping them.
//
// Package savedfile has the container and the header. In version 1 a part holds these arrays:
//
//	ids                   int64 or text   the part's own ids, ascending
//	cuts                  the same        the least id that each part but the first may own
//	order                 uint32          the vertex of each of ids
//	mirrors               uint32          the global number of each vertex after the part's own
//	rows0.out.offsets     int64           the bounds of each own vertex's targets
//	rows0.out.targets     uint32          the out-neighbours, ascending; a directed graph has rows0.in too
//	rows0.out.least       float64         the least weight of each target; without it, all are 1
//	rows0.out.sum         float64         the summed weight; without it, that is the least
//	NAME.changes          int64, float64  in place of the weights NAME: the places that differ, with their weights
//	rows0.merged.changes  the same        the undirected sums that differ from those of the two directions' sums
//	column0, column1...   as described    a value for each own vertex
//	column0.nulls         byte            1 for each vertex without a value, if there is any
//
// A text array is its letters end to end, with their bounds as int64s in NAME.offsets.
//
// A part stores nothing that is as quick to make as to check: keys, the tables of mirrors, heads and strengths follow
// from the rest. Opening checks all that the loops over edges rely on, so a file that was forged with right checksums
// cannot make a job read outside its arrays. Nothing checks that its in-edges agree with its out-edges.
package saved
