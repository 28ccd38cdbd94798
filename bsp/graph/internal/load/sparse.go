package load

import "github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"

// sparsest is the most possible codes for each end at which [listSparse] takes no more memory than the ends do.
const sparsest = 16

// listSparse lists ids that are their own codes, but are too few for a table of all codes below size. That is so when
// each of many tasks reads a small part of a graph. Their ranks in a bitmap become their codes, which takes a fifth of
// the time of hashing and sorting them.
func listSparse(cores int, blocks []*block, size int) listing[int64] {
	set := data.NewRankedSet(size)
	markEnds(cores, blocks, set)
	n := set.Finish()
	changePieces(cores, blocks, func(_ int, b block) {
		for i, id := range b.ends {
			b.ends[i] = set.Rank(id)
		}
	})
	l := listing[int64]{ids: make([]int64, 0, n), codes: make([]uint32, 0, n), counts: countCodes(cores, blocks, int(n)), limit: int(n)}
	for id := range set.All() {
		l.ids, l.codes = append(l.ids, int64(id)), append(l.codes, uint32(len(l.codes)))
	}
	return l
}
