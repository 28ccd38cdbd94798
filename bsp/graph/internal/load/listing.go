package load

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/parallel"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/radix"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

type identifier = data.Identifier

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

// list returns the ids that occur in blocks, and empties the interner.
func (t *interner[ID]) list(cores int, blocks []*block) listing[ID] {
	l := listing[ID]{limit: t.limit()}
	for s := range t.shards {
		raw.Discard(t.shards[s].cells)
		t.shards[s].cells = nil
	}
	counts := countCodes(cores, blocks, l.limit)
	runs := make([][]entry[ID], min(cores, shards))
	parallel.For(cores, len(runs), func(_, run int) {
		size := 0
		for s := run; s < shards; s += len(runs) {
			size += len(t.shards[s].keys)
		}
		entries := make([]entry[ID], 0, size)
		for s := run; s < shards; s += len(runs) {
			for i := range t.shards[s].keys {
				if code := uint32(i*shards + s); counts[code] > 0 {
					entries = append(entries, entry[ID]{t.id(code), code})
				}
			}
			t.shards[s].empty()
		}
		runs[run] = entries
		sortEntries(entries)
	})
	merged := mergeRuns(cores, runs)
	l.ids, l.codes, l.counts = make([]ID, len(merged)), make([]uint32, len(merged)), make([]uint32, len(merged))
	for i, e := range merged {
		l.ids[i], l.codes[i], l.counts[i] = e.id, e.number, counts[e.number]
	}
	return l
}

// sortEntries sorts distinct ids by radix, four bytes at a time.
func sortEntries[ID identifier](list []entry[ID]) {
	s := &idSorter[ID]{words: raw.Large[uint64](len(list)), copied: raw.Array[entry[ID]](len(list))}
	s.sort(list, 0)
	raw.Discard(s.words)
	raw.Discard(s.Spare)
	if raw.Flat[ID]() {
		raw.Discard(s.copied)
	}
}

type idSorter[ID identifier] struct {
	radix.Sorter[uint64]
	words  []uint64
	copied []entry[ID]
}

// sort orders distinct ids that agree in their first depth bytes.
func (s *idSorter[ID]) sort(list []entry[ID], depth int) {
	const few, deepest = 16, 128
	if len(list) <= few || depth >= deepest {
		slices.SortFunc(list, func(a, b entry[ID]) int { return cmp.Compare(a.id, b.id) })
		return
	}
	words := s.words[:len(list)]
	for i := range list {
		words[i] = uint64(fourBytes(&list[i].id, depth))<<32 | uint64(i)
	}
	if !slices.ContainsFunc(words, func(word uint64) bool { return word>>32 != words[0]>>32 }) {
		s.sort(list, depth+4)
		return
	}
	s.Sort(words, 32, 32)
	copy(s.copied, list)
	for i, word := range words {
		list[i] = s.copied[uint32(word)]
	}
	// Each run of ties needs no more words than it has, so it spoils only those that are done with.
	for from, to := 0, 0; from < len(list); from = to {
		for to < len(list) && words[to]>>32 == words[from]>>32 {
			to++
		}
		if to-from > 1 {
			s.sort(list[from:to], depth+4)
		}
	}
}

// fourBytes returns a part of an id, as a number that orders as the ids do. Past the end it has zeros.
func fourBytes[ID identifier](id *ID, from int) uint32 {
	text, ok := any(id).(*string)
	if !ok {
		return uint32((uint64(*any(id).(*int64)) ^ 1<<63) << (8 * from) >> 32)
	}
	rest := (*text)[min(from, len(*text)):]
	if len(rest) >= 4 { // Without a call, the cache misses of several ids overlap.
		return uint32(rest[0])<<24 | uint32(rest[1])<<16 | uint32(rest[2])<<8 | uint32(rest[3])
	}
	var four [4]byte
	copy(four[:], rest)
	return binary.BigEndian.Uint32(four[:])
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
		parallel.For(cores, len(runs)/2, func(_, i int) {
			a, b := runs[2*i], runs[2*i+1]
			runs[2*i], runs[2*i+1] = nil, nil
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
