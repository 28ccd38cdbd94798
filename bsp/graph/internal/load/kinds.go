package load

import (
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/parallel"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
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
			s.letters = append(s.letters, k.prefixes[ends[list%2]]...)
			if bare != nil {
				s.letters = append(s.letters, bare[id]...)
			} else {
				s.letters = strconv.AppendInt(s.letters, id, 10)
			}
			s.ids, s.spelled = append(s.ids, int64(len(s.spelled))), append(s.spelled, s.letters[start:])
		}
	}
	return s.spelled
}

// spellAll turns a listing of integers into one of texts.
func (k kinds) spellAll(cores int, ints listing[int64]) listing[string] {
	n, mask := len(ints.ids), int64(1)<<k.bits-1
	starts := make([]int, len(k.prefixes)+1)
	for _, packed := range ints.ids {
		starts[packed&mask+1]++
	}
	for kind := range k.prefixes {
		starts[kind+1] += starts[kind]
	}
	all, next := make([]numeral, n), slices.Clone(starts)
	for place, packed := range ints.ids {
		kind := packed & mask
		all[next[kind]] = newNumeral(packed>>k.bits, place)
		next[kind]++
	}
	l := listing[string]{make([]string, n), make([]uint32, n), make([]uint32, n), ints.limit}
	parallel.For(cores, len(k.prefixes), func(_, kind int) {
		own, prefix, size := all[starts[kind]:starts[kind+1]], k.prefixes[kind], 0
		negative := 0
		for _, x := range own {
			size, negative = size+len(prefix)+int(x.digits), negative+raw.OneIf(ints.ids[x.place] < 0)
		}
		slices.Reverse(own[:negative])
		sortAsTexts(own[:negative])
		sortAsTexts(own[negative:])
		var letters strings.Builder
		var digits [20]byte
		letters.Grow(size + negative)
		for i, x := range own {
			at, start := starts[kind]+i, letters.Len()
			letters.WriteString(prefix)
			letters.Write(strconv.AppendInt(digits[:0], ints.ids[x.place]>>k.bits, 10))
			l.ids[at], l.codes[at], l.counts[at] = letters.String()[start:], ints.codes[x.place], ints.counts[x.place]
		}
	})
	raw.Discard(all)
	return l
}

// A numeral is the digits of the id at some place in a listing. Padded has them filled up with zeros to 19, so
// that it compares as they do as text.
type numeral struct {
	padded        uint64
	digits, place uint32
}

func newNumeral(id int64, place int) numeral {
	x := numeral{padded: uint64(max(id, -id)), digits: 19, place: uint32(place)} // The least id is its own negative, and right as unsigned.
	for ; x.padded < 1e18 && x.digits > 1; x.digits-- {
		x.padded *= 10
	}
	return x
}

// sortAsTexts orders numerals that ascend as numbers. Those of one length are in order as texts too, so it merges
// each length into the shorter ones, which takes a fraction of the time of sorting strings.
func sortAsTexts(all []numeral) {
	var shorter []numeral
	for from, to := 0, 0; from < len(all); from = to {
		for to < len(all) && all[to].digits == all[from].digits {
			to++
		}
		shorter = append(shorter[:0], all[:from]...)
		for at, rest := 0, shorter; len(rest) > 0; at++ {
			if from < to && all[from].padded < rest[0].padded {
				all[at], from = all[from], from+1
			} else {
				all[at], rest = rest[0], rest[1:]
			}
		}
	}
}
