package load

import (
	"cmp"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/parallel"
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

const shards = 64

// An interner gives each distinct id a small code. Goroutines share it, taking each shard's lock once
// for a whole batch. Which id gets which code depends on their timing; a listing puts that right.
//
// It is a hash table of its own, and no map, so that the cache misses of a batch can overlap.
type interner[ID identifier] struct {
	seed   maphash.Seed
	shards [shards]shard[ID]
	// Once outgrown says so of an estimate, the interner keeps only its first shard, as a sample by which to tell how
	// many ids there are. Its codes then mean nothing.
	outgrown func(ids, letters int64) bool
	sampling atomic.Bool
}

type shard[ID identifier] struct {
	sync.Mutex
	cells   []cell[ID] // probed linearly; the length is a power of two
	ids     []ID
	letters int64 // in its ids
}

type cell[ID identifier] struct {
	id    ID
	hash  uint32
	count uint32 // of the shard's ids up to this one; 0 in an empty cell
}

// internScratch is the space that one goroutine needs for a batch.
type internScratch struct {
	byShard [shards][]hashed
	homes   []int64
}

type hashed struct{ hash, place uint32 }

func newInterner[ID identifier](outgrown func(ids, letters int64) bool) *interner[ID] {
	return &interner[ID]{seed: maphash.MakeSeed(), outgrown: outgrown}
}

// estimate returns the number of distinct ids, and of the letters in them. Nothing may be added meanwhile.
func (t *interner[ID]) estimate() (ids, letters int64) {
	if t.sampling.Load() {
		return int64(len(t.shards[0].ids)) * shards, t.shards[0].letters * shards
	}
	for s := range t.shards {
		ids, letters = ids+int64(len(t.shards[s].ids)), letters+t.shards[s].letters
	}
	return ids, letters
}

// intern returns the code of each id, reusing the space of codes.
func (t *interner[ID]) intern(codes []uint32, ids []ID, scratch *internScratch) []uint32 {
	codes = slices.Grow(codes, len(ids))[:len(ids)]
	for place, id := range ids {
		hash := maphash.Comparable(t.seed, id)
		scratch.byShard[hash%shards] = append(scratch.byShard[hash%shards], hashed{uint32(hash >> 32), uint32(place)})
	}
	first := rand.N(shards) // so that goroutines do not queue for the same locks
	for i := range shards {
		number := (first + i) % shards
		s := &t.shards[number]
		s.Lock()
		if number == 0 && t.outgrown != nil && t.outgrown(int64(len(s.ids))*shards, s.letters*shards) {
			t.sampling.Store(true)
		} else if number != 0 && t.sampling.Load() {
			s.cells, s.ids, scratch.byShard[number] = nil, nil, scratch.byShard[number][:0]
		}
		for batch := range slices.Chunk(scratch.byShard[number], 128) {
			s.reserve(len(batch))
			s.prefetch(batch, scratch)
			for _, h := range batch {
				codes[h.place] = s.find(h.hash, ids[h.place])*shards + uint32(number)
			}
		}
		s.Unlock()
		scratch.byShard[number] = scratch.byShard[number][:0]
	}
	return codes
}

// prefetch starts to load the cells at which the searches of a batch begin, and then their texts.
func (s *shard[ID]) prefetch(batch []hashed, scratch *internScratch) {
	scratch.homes = scratch.homes[:0]
	for _, h := range batch {
		scratch.homes = append(scratch.homes, int64(s.wrap(h.hash)))
	}
	raw.PrefetchAt(s.cells, scratch.homes)
	if cells, ok := any(s.cells).([]cell[string]); ok {
		for _, at := range scratch.homes {
			raw.PrefetchText(cells[at].id)
		}
	}
}

func (s *shard[ID]) wrap(at uint32) uint32 { return at & uint32(len(s.cells)-1) }

// find returns the index of an id in the shard, adding it if it is new.
func (s *shard[ID]) find(hash uint32, id ID) uint32 {
	for at := hash; ; at++ {
		c := &s.cells[s.wrap(at)]
		if c.count == 0 {
			*c = cell[ID]{detach(id), hash, uint32(len(s.ids) + 1)}
			s.ids = append(s.ids, c.id)
			if text, ok := any(&c.id).(*string); ok {
				s.letters += int64(len(*text))
			}
		}
		if c.hash == hash && c.id == id {
			return c.count - 1
		}
	}
}

// reserve makes room for n more ids, with a quarter of the cells still empty.
func (s *shard[ID]) reserve(n int) {
	need := (len(s.ids)+n)*4/3 + 1
	if need <= len(s.cells) {
		return
	}
	old := s.cells
	s.cells = raw.Array[cell[ID]](1 << bits.Len(uint(need)))
	for _, c := range old {
		if at := c.hash; c.count != 0 {
			for s.cells[s.wrap(at)].count != 0 {
				at++
			}
			s.cells[s.wrap(at)] = c
		}
	}
}

// detach copies a text id, which would otherwise keep its whole batch alive.
func detach[ID identifier](id ID) ID {
	if text, ok := any(&id).(*string); ok {
		*text = strings.Clone(*text)
	}
	return id
}

func (t *interner[ID]) id(code uint32) ID { return t.shards[code%shards].ids[code/shards] }

// limit returns a number above every code.
func (t *interner[ID]) limit() (limit int) {
	for s := range t.shards {
		limit = max(limit, len(t.shards[s].ids)*shards)
	}
	return limit
}

// list returns the ids that occur in blocks, and empties the interner.
func (t *interner[ID]) list(cores int, blocks []*block) listing[ID] {
	l := listing[ID]{limit: t.limit()}
	counts := countCodes(cores, blocks, l.limit)
	runs := make([][]entry[ID], shards)
	parallel.For(cores, shards, func(_, s int) {
		shard := &t.shards[s]
		runs[s] = make([]entry[ID], 0, len(shard.ids))
		for i, id := range shard.ids {
			if code := uint32(i*shards + s); counts[code] > 0 {
				runs[s] = append(runs[s], entry[ID]{id, code})
			}
		}
		shard.cells, shard.ids = nil, nil
		slices.SortFunc(runs[s], func(a, b entry[ID]) int { return cmp.Compare(a.id, b.id) })
	})
	merged := mergeRuns(cores, runs)
	l.ids, l.codes, l.counts = make([]ID, len(merged)), make([]uint32, len(merged)), make([]uint32, len(merged))
	for i, e := range merged {
		l.ids[i], l.codes[i], l.counts[i] = e.id, e.number, counts[e.number]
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

// appendStrings copies names into one allocation, and appends them to texts.
func appendStrings(texts []string, names [][]byte) []string {
	size := 0
	for _, name := range names {
		size += len(name)
	}
	var joined strings.Builder
	joined.Grow(size)
	for _, name := range names {
		joined.Write(name)
		texts = append(texts, joined.String()[joined.Len()-len(name):])
	}
	return texts
}
