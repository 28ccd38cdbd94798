package load

import (
	"encoding/binary"
	"hash/maphash"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

const shards = 64

// An interner gives each distinct id a small code. Goroutines share it: they look ids up without a lock, and take
// each shard's lock once for all that a batch adds to it. Which id gets which code depends on their timing; a listing
// puts that right.
//
// It is a hash table of its own, and no map, so that the cache misses of a batch can overlap.
type interner[ID identifier] struct {
	seed   maphash.Seed
	salt   uint64
	shards [shards]shard
	// Once outgrown says so of an estimate, the interner keeps only its first shard, as a sample by which to tell how
	// many ids there are. Its codes then mean nothing.
	outgrown func(ids, letters int64) bool
	sampling atomic.Bool
}

type shard struct {
	sync.Mutex
	cells []cell // probed linearly; the length is a power of two
	// keys has each id that is an integer, or the place of each text in letters. There it follows its length in four
	// bytes, and is padded to a multiple of four.
	keys    []int64
	letters strings.Builder
}

// A cell is written once, its hash first.
type cell struct {
	hash atomic.Uint64
	// found has the id's code plus one and, above it, a quarter of a text's key. It is 0 in an empty cell.
	found atomic.Uint64
}

// internScratch is the space that one goroutine needs for a batch.
type internScratch struct {
	known   snapshot
	missed  misses
	spelled []byte
	texts   [][]byte
}

func newInterner[ID identifier](outgrown func(ids, letters int64) bool) *interner[ID] {
	t := &interner[ID]{seed: maphash.MakeSeed(), salt: rand.Uint64(), outgrown: outgrown}
	for s := range t.shards {
		t.shards[s].empty()
	}
	return t
}

// noCells is never written, since a shard grows before it is full.
var noCells = make([]cell, 1)

func (s *shard) empty() {
	s.cells, s.keys = noCells, nil
	s.letters.Reset()
}

// estimate returns the number of distinct ids, and about that of the letters in them. Nothing may be added meanwhile.
func (t *interner[ID]) estimate() (ids, letters int64) {
	if t.sampling.Load() {
		return t.shards[0].estimate(shards)
	}
	for s := range t.shards {
		n, size := t.shards[s].estimate(1)
		ids, letters = ids+n, letters+size
	}
	return ids, letters
}

func (s *shard) estimate(times int64) (ids, letters int64) {
	return int64(len(s.keys)) * times, int64(s.letters.Len()) * times
}

// mix gives no two integers one hash, so that theirs need not be compared.
func mix(id int64, salt uint64) uint64 {
	h := (uint64(id) ^ salt) * 0x9e3779b97f4a7c15
	h = (h ^ h>>32) * 0xd6e8feb86659fd93
	return h ^ h>>32
}

// internInts returns the code of each id, reusing the space of codes.
func internInts(t *interner[int64], codes []uint32, ids []int64, scratch *internScratch) []uint32 {
	codes = slices.Grow(codes, len(ids))[:len(ids)]
	t.snap(scratch).find(codes, nil, &scratch.missed, func(hashes []uint64, first int) {
		for i, id := range ids[first:][:len(hashes)] {
			hashes[i] = mix(id, t.salt)
		}
	})
	t.add(codes, scratch, func(*shard, int64, int) bool { return true }, func(_ *shard, place int) int64 { return ids[place] })
	return codes
}

// internTexts is internInts for texts, which it copies.
func internTexts(t *interner[string], codes []uint32, ids [][]byte, scratch *internScratch) []uint32 {
	return internHashed(t, codes, ids, scratch, func(hashes []uint64, first int) {
		for i, id := range ids[first:][:len(hashes)] {
			hashes[i] = maphash.Bytes(t.seed, id)
		}
	})
}

func internHashed(t *interner[string], codes []uint32, ids [][]byte, scratch *internScratch, hash func([]uint64, int)) []uint32 {
	codes = slices.Grow(codes, len(ids))[:len(ids)]
	t.snap(scratch).find(codes, ids, &scratch.missed, hash)
	t.add(codes, scratch,
		func(s *shard, key int64, place int) bool {
			return textAt(s.letters.String(), key) == string(ids[place])
		},
		func(s *shard, place int) int64 { return s.store(ids[place]) })
	return codes
}

// internStrings is internTexts for strings, of which it copies a few at a time.
func internStrings(t *interner[string], codes []uint32, ids []string, scratch *internScratch) []uint32 {
	codes = slices.Grow(codes, len(ids))[:0]
	for batch := range slices.Chunk(ids, 8<<10) {
		scratch.spelled, scratch.texts = scratch.spelled[:0], scratch.texts[:0]
		for _, id := range batch {
			start := len(scratch.spelled)
			scratch.spelled = append(scratch.spelled, id...)
			scratch.texts = append(scratch.texts, scratch.spelled[start:])
		}
		codes = codes[:len(codes)+len(internTexts(t, codes[len(codes):], scratch.texts, scratch))]
	}
	return codes
}

func (t *interner[ID]) snap(scratch *internScratch) *snapshot {
	for i, first := 0, rand.N(shards); i < shards; i++ {
		number := (first + i) % shards
		s := &t.shards[number]
		s.Lock()
		scratch.known.set(number, s.cells, s.letters.String())
		s.Unlock()
	}
	return &scratch.known
}

func textAt(letters string, key int64) string {
	size, rest := letters[key:key+4], letters[key+4:]
	return rest[:min(len(rest), int(uint32(size[0])|uint32(size[1])<<8|uint32(size[2])<<16|uint32(size[3])<<24))]
}

// store adds a text to the letters, and returns its key.
func (s *shard) store(text []byte) int64 {
	key := s.letters.Len()
	var size [4]byte
	binary.LittleEndian.PutUint32(size[:], uint32(len(text)))
	s.letters.Grow(len(text) + 8)
	s.letters.Write(size[:])
	s.letters.Write(text)
	s.letters.Write(size[:-len(text)&3])
	return int64(key)
}

// add gives codes to the ids that were missed. Is says whether the id at a place has a key, given that it has its hash.
func (t *interner[ID]) add(codes []uint32, scratch *internScratch, is func(s *shard, key int64, place int) bool, newKey func(s *shard, place int) int64) {
	for i, first := 0, rand.N(shards); i < shards; i++ { // Goroutines start apart, so as not to queue for the same locks.
		number := (first + i) % shards
		s, missed := &t.shards[number], scratch.missed[number]
		scratch.missed[number] = missed[:0]
		if len(missed) == 0 && number != 0 {
			continue
		}
		s.Lock()
		if number == 0 && t.outgrown != nil && t.outgrown(s.estimate(shards)) {
			t.sampling.Store(true)
		} else if number != 0 && t.sampling.Load() {
			s.empty()
			missed = nil
		}
		for _, m := range missed {
			if 4*len(s.keys)+4 > 3*len(s.cells) {
				s.grow()
			}
			for at := m.hash / shards; ; at++ {
				c := &s.cells[at&uint64(len(s.cells)-1)]
				if c.found.Load() == 0 {
					key := newKey(s, m.place)
					c.hash.Store(m.hash)
					c.found.Store(uint64(key/4)<<32 | uint64(len(s.keys)*shards+number+1))
					s.keys = append(s.keys, key)
				}
				if code := uint32(c.found.Load()) - 1; c.hash.Load() == m.hash && is(s, s.keys[code/shards], m.place) {
					codes[m.place] = code
					break
				}
			}
		}
		s.Unlock()
	}
}

// grow doubles the cells. The ids enter them in the order in which they came.
func (s *shard) grow() {
	type plainCell struct{ hash, found uint64 } // Nobody else has the new cells yet.
	arrived := make([]plainCell, len(s.keys)+1)
	for _, c := range raw.Slice[plainCell](raw.Bytes(s.cells)) {
		arrived[min(int((uint32(c.found)-1)/shards), len(s.keys))] = c
	}
	cells := raw.Large[plainCell](max(16, 2*len(s.cells)))
	for _, c := range arrived[:len(s.keys)] {
		at := c.hash / shards
		for cells[at&uint64(len(cells)-1)].found != 0 {
			at++
		}
		cells[at&uint64(len(cells)-1)] = c
	}
	s.cells = raw.Slice[cell](raw.Bytes(cells))
}

func (t *interner[ID]) id(code uint32) (id ID) {
	s := &t.shards[code%shards]
	switch id := any(&id).(type) {
	case *int64:
		*id = s.keys[code/shards]
	case *string:
		*id = textAt(s.letters.String(), s.keys[code/shards])
	}
	return id
}

// limit returns a number above every code.
func (t *interner[ID]) limit() (limit int) {
	for s := range t.shards {
		limit = max(limit, len(t.shards[s].keys)*shards)
	}
	return limit
}
