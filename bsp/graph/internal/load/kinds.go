package load

import (
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/parallel"
)

// kinds puts each id's kind into it. A text gets the kind in front. An integer gets the kind's number in its
// low bits, and becomes text only once it is listed, which is several times faster than hashing each end as text.
type kinds struct {
	prefixes []string // in order; just "" if ids stay bare
	bits     int
}

const noKind = -1

// SetKinds makes each id KIND:ID, given two or more kinds without a colon. Parts that were started before, or
// that have no kinds, must add only texts, which stay as they are.
func (in *Intake) SetKinds(names []string) {
	in.kinds = kinds{bits: bits.Len(uint(len(names) - 1))}
	for _, name := range names {
		in.kinds.prefixes = append(in.kinds.prefixes, name+":")
	}
	slices.Sort(in.kinds.prefixes)
}

func (k kinds) number(name string) int64 { return int64(slices.Index(k.prefixes, name+":")) }

// fit reports whether integers have room for a kind.
func (k kinds) fit(lists idLists) bool {
	var all int64
	for _, ids := range lists {
		for _, id := range ids {
			all |= id ^ id>>63
		}
	}
	return bits.Len64(uint64(all))+k.bits < 64
}

// pack appends integers with their kinds.
func (k kinds) pack(packed []int64, lists idLists, ends [2]int64) []int64 {
	for list, ids := range lists {
		packed = slices.Grow(packed, len(ids))[:len(packed)+len(ids)]
		to, shift, kind := packed[len(packed)-len(ids):], k.bits&63, ends[list%2]
		for i, id := range ids {
			to[i] = id<<shift | kind
		}
	}
	return packed
}

// spell writes each id of a batch with its kind, and leaves their places among the names in s.ids.
func (k kinds) spell(s *scratch, lists idLists, bare [][]byte, ends [2]int64) [][]byte {
	s.ids, s.letters, s.spelled = s.ids[:0], s.letters[:0], s.spelled[:0]
	for list, ids := range lists {
		for _, id := range ids {
			start := len(s.letters)
			if s.letters = append(s.letters, k.prefixes[ends[list%2]]...); bare != nil {
				s.letters = append(s.letters, bare[id]...)
			} else {
				s.letters = strconv.AppendInt(s.letters, id, 10)
			}
			s.ids, s.spelled = append(s.ids, int64(len(s.spelled))), append(s.spelled, s.letters[start:])
		}
	}
	return s.spelled
}

// spellAll turns a listing of integers into one of texts. Numbers of one sign and length are in order as
// texts too, so a few runs are merged and nothing is sorted.
func (k kinds) spellAll(cores int, ints listing[int64]) listing[string] {
	byKind := make([][]entry[string], len(k.prefixes))
	parallel.For(cores, len(byKind), func(_, kind int) {
		var letters strings.Builder
		var all []entry[string]
		var digits [20]byte
		for i, packed := range ints.ids {
			if int(packed&(1<<k.bits-1)) == kind {
				start := letters.Len()
				letters.WriteString(k.prefixes[kind])
				letters.Write(strconv.AppendInt(digits[:0], packed>>k.bits, 10))
				all = append(all, entry[string]{letters.String()[start:], uint32(i)})
			}
		}
		negative := func(e entry[string]) bool { return ints.ids[e.number] < 0 }
		runs := [][]entry[string]{nil}
		for len(all) > 0 {
			n := 1
			for n < len(all) && len(all[n].id) == len(all[0].id) && negative(all[n]) == negative(all[0]) {
				n++
			}
			if negative(all[0]) {
				slices.Reverse(all[:n])
			}
			runs, all = append(runs, all[:n]), all[n:]
		}
		byKind[kind] = mergeRuns(1, runs)
	})
	n := len(ints.ids)
	l := listing[string]{make([]string, 0, n), make([]uint32, 0, n), make([]uint32, 0, n), ints.limit}
	for _, entries := range byKind {
		for _, e := range entries {
			l.ids, l.codes, l.counts = append(l.ids, e.id), append(l.codes, ints.codes[e.number]), append(l.counts, ints.counts[e.number])
		}
	}
	return l
}

// overlap reports whether a vertex is the source of one of all tasks' edges and the target of one. It is collective.
func (l *loader) overlap(edges []*block) bool {
	p := l.p
	seen := [2]data.Bitmap{data.NewBitmap(l.Directory.Vertices()), data.NewBitmap(l.Directory.Vertices())}
	parallel.For(p.Cores(), len(seen), func(_, side int) {
		for _, b := range edges {
			for e := side; e < len(b.ends); e += 2 {
				seen[side].Add(b.ends[e])
			}
		}
	})
	// Each task looks at a share of the words.
	for side, set := range seen {
		shares := make([][]uint64, p.Size())
		for task := range shares {
			shares[task] = set[task*len(set)/p.Size() : (task+1)*len(set)/p.Size()]
		}
		seen[side] = make(data.Bitmap, len(shares[p.Rank()]))
		for _, share := range bsp.AllToAll(p, shares) {
			for i, word := range share {
				seen[side][i] |= word
			}
		}
	}
	var both uint64
	for i, word := range seen[0] {
		both |= word & seen[1][i]
	}
	return slices.Contains(bsp.AllGather(p, both != 0), true)
}
