package load

import "github.com/lockstep-bsp/lockstep/bsp/internal/raw"

// A snapshot is what may be read of an interner's shards without their locks. It lacks only ids that came later.
type snapshot struct {
	cells   [shards][]cell
	letters [shards]string
	// These are their addresses, for prefetching.
	cellsAt, lettersAt [shards]uintptr
	searches           [3]search
}

func (k *snapshot) set(shard int, cells []cell, letters string) {
	k.cells[shard], k.cellsAt[shard] = cells, raw.Address(raw.Bytes(cells))
	k.letters[shard], k.lettersAt[shard] = letters, raw.TextAddress(letters)
}

// misses lists the ids that a snapshot lacks, by shard.
type misses [shards][]hashed

type hashed struct {
	hash  uint64
	place int
}

const searchSize = 32

// A search is that for the n ids from the place first on.
type search struct {
	first, n      int
	hashes, found [searchSize]uint64
	addresses     [2 * searchSize]uintptr
}

// find writes the codes of the ids that the snapshot has, and then lets go of the shards. Texts is nil for integers.
//
// A search waits for its cells and then for its letters. So three are under way at once, each at another stage, and the
// misses of one overlap the work of the others.
func (k *snapshot) find(codes []uint32, texts [][]byte, missed *misses, hash func(hashes []uint64, first int)) {
	searches := &k.searches
	for turn := 0; turn*searchSize < len(codes)+2*searchSize; turn++ {
		start, middle, end := &searches[turn%3], &searches[(turn+2)%3], &searches[(turn+1)%3]
		start.first = turn * searchSize
		if start.n = max(0, min(searchSize, len(codes)-start.first)); start.n > 0 {
			hash(start.hashes[:start.n], start.first)
			k.fetchCells(start)
		}
		k.probe(middle)
		if texts != nil {
			k.fetchLetters(middle, texts)
			k.compare(end, texts)
		}
		end.note(codes, missed)
	}
	*k = snapshot{}
}

func (k *snapshot) fetchCells(s *search) {
	for i, hash := range s.hashes[:s.n] {
		s.addresses[i] = k.cellsAt[hash%shards] + uintptr(hash/shards)&uintptr(len(k.cells[hash%shards])-1)*uintptr(raw.Size[cell]())
	}
	raw.PrefetchAddresses(s.addresses[:s.n])
}

// probe finds the first cell with each hash, or gives 0. Its first loop has no branch to mispredict, and settles most,
// since the ids that are common come early and so lie where their searches begin.
func (k *snapshot) probe(s *search) {
	var further [searchSize]uint8
	n := uint(0)
	for i, hash := range s.hashes[:s.n] {
		cells := k.cells[hash%shards]
		c := &cells[hash/shards&uint64(len(cells)-1)]
		s.found[i], further[n%searchSize] = c.found.Load(), uint8(i)
		n += uint(raw.OneIf(c.hash.Load() != hash))
	}
	for _, i := range further[:n] {
		hash := s.hashes[i]
		cells := k.cells[hash%shards]
		for at := hash/shards + 1; s.found[i] != 0; at++ {
			c := &cells[at&uint64(len(cells)-1)]
			s.found[i] = c.found.Load()
			if c.hash.Load() == hash {
				break
			}
		}
	}
}

// fetchLetters asks for the first and the last byte of each text that was found.
func (k *snapshot) fetchLetters(s *search, texts [][]byte) {
	for i, hash := range s.hashes[:s.n] {
		first := k.lettersAt[hash%shards] + uintptr(s.found[i]>>32)*4
		s.addresses[2*i], s.addresses[2*i+1] = first, first+uintptr(3+len(texts[s.first+i]))
	}
	raw.PrefetchAddresses(s.addresses[:2*s.n])
}

// compare forgets what was found for a text with the same hash and other letters, or with letters that came later.
func (k *snapshot) compare(s *search, texts [][]byte) {
	for i, hash := range s.hashes[:s.n] {
		letters, key := k.letters[hash%shards], int64(s.found[i]>>32)*4
		if key >= int64(len(letters)) || textAt(letters, key) != string(texts[s.first+i]) {
			s.found[i] = 0
		}
	}
}

func (s *search) note(codes []uint32, missed *misses) {
	for i, hash := range s.hashes[:s.n] {
		codes[s.first+i] = uint32(s.found[i]) - 1
		if s.found[i] == 0 {
			missed[hash%shards] = append(missed[hash%shards], hashed{hash, s.first + i})
		}
	}
}
