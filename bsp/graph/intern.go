package graph

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"
	"sync"
)

// identifier is the type of a graph's ids.
type identifier interface{ int64 | string }

// A listing holds the distinct ids that a task has read, in order.
type listing[ID identifier] struct {
	ids    []ID
	codes  []uint32 // of each id in the task's blocks
	counts []uint32 // how often each occurs there
	limit  int      // above every code
}

// listPlain lists ids that are their own codes, given the count of each.
func listPlain(counts []uint32) listing[int64] {
	n := 0
	for _, count := range counts {
		n += int(min(count, 1))
	}
	l := listing[int64]{make([]int64, 0, n), make([]uint32, 0, n), counts[:0], len(counts)}
	for code, count := range counts {
		if count > 0 {
			l.ids, l.codes, l.counts = append(l.ids, int64(code)), append(l.codes, uint32(code)), append(l.counts, count)
		}
	}
	return l
}

const shards = 64

// An interner gives each distinct id a small code. Goroutines share it, taking each shard's lock once
// for a whole batch. Which id gets which code depends on their timing; a listing puts that right.
type interner[ID identifier] struct {
	seed   maphash.Seed
	shards [shards]struct {
		sync.Mutex
		codes map[ID]uint32
		ids   []ID
	}
}

// internScratch holds the places of a batch's ids, by shard.
type internScratch [shards][]int32

func newInterner[ID identifier]() *interner[ID] { return &interner[ID]{seed: maphash.MakeSeed()} }

// intern returns the code of each id, reusing the space of codes.
func (t *interner[ID]) intern(codes []uint32, ids []ID, scratch *internScratch) []uint32 {
	codes = slices.Grow(codes, len(ids))[:len(ids)]
	for i, id := range ids {
		s := maphash.Comparable(t.seed, id) % shards
		scratch[s] = append(scratch[s], int32(i))
	}
	for s, places := range scratch {
		shard := &t.shards[s]
		shard.Lock()
		if shard.codes == nil {
			shard.codes = map[ID]uint32{}
		}
		for _, i := range places {
			code, ok := shard.codes[ids[i]]
			if !ok {
				id := detach(ids[i])
				code = uint32(len(shard.ids)*shards + s)
				shard.codes[id], shard.ids = code, append(shard.ids, id)
			}
			codes[i] = code
		}
		shard.Unlock()
		scratch[s] = places[:0]
	}
	return codes
}

// detach copies a text id, which would otherwise keep its whole batch alive.
func detach[ID identifier](id ID) ID {
	if text, ok := any(&id).(*string); ok {
		*text = strings.Clone(*text)
	}
	return id
}

func (t *interner[ID]) id(code uint32) ID { return t.shards[code%shards].ids[code/shards] }

// list returns the ids that occur in blocks, and empties the interner.
func (t *interner[ID]) list(cores int, blocks []*block) listing[ID] {
	var l listing[ID]
	for s := range t.shards {
		l.limit = max(l.limit, len(t.shards[s].ids)*shards)
	}
	counts := countCodes(cores, blocks, l.limit)
	runs := make([][]entry[ID], shards)
	parallel(cores, shards, func(_, s int) {
		shard := &t.shards[s]
		for i, id := range shard.ids {
			if code := uint32(i*shards + s); counts[code] > 0 {
				runs[s] = append(runs[s], entry[ID]{id, code})
			}
		}
		shard.codes, shard.ids = nil, nil
		slices.SortFunc(runs[s], func(a, b entry[ID]) int { return cmp.Compare(a.id, b.id) })
	})
	for _, e := range mergeRuns(cores, runs) {
		l.ids, l.codes, l.counts = append(l.ids, e.id), append(l.codes, e.number), append(l.counts, counts[e.number])
	}
	return l
}

// An entry is an id with its code or its count.
type entry[ID identifier] struct {
	id     ID
	number uint32
}

// mergeRuns merges lists that ascend by id, adding up the numbers of equal ids.
func mergeRuns[ID identifier](cores int, runs [][]entry[ID]) []entry[ID] {
	for len(runs) > 1 {
		merged := make([][]entry[ID], (len(runs)+1)/2)
		merged[len(merged)-1] = runs[len(runs)-1]
		parallel(cores, len(runs)/2, func(_, i int) {
			a, b := runs[2*i], runs[2*i+1]
			both := make([]entry[ID], 0, len(a)+len(b))
			for len(a) > 0 && len(b) > 0 {
				switch order := cmp.Compare(a[0].id, b[0].id); {
				case order < 0:
					both, a = append(both, a[0]), a[1:]
				case order > 0:
					both, b = append(both, b[0]), b[1:]
				default:
					both = append(both, entry[ID]{a[0].id, addCounts(a[0].number, b[0].number)})
					a, b = a[1:], b[1:]
				}
			}
			merged[i] = append(append(both, a...), b...)
		})
		runs = merged
	}
	return runs[0]
}

// asStrings copies names into one allocation.
func asStrings(names [][]byte) []string {
	joined, texts := string(slices.Concat(names...)), make([]string, len(names))
	for i, name := range names {
		texts[i], joined = joined[:len(name)], joined[len(name):]
	}
	return texts
}
