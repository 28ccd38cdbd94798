package load

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/parallel"
)

func TestGoroutinesAgreeOnCodesAndTheListingIsInOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var ints []int64
	var texts []string
	prefixes := []string{"", "a", "a\x00", "\xff", "https://example.org/", strings.Repeat("long", 50)}
	for range 60_000 {
		ints = append(ints, int64(r.Uint64())>>r.IntN(64))
		texts = append(texts, prefixes[r.IntN(len(prefixes))]+fmt.Sprint(r.IntN(1 << r.IntN(20)))[1:]+"\x00\x00"[:r.IntN(3)])
	}
	checkInterning(t, ints, internInts)
	checkInterning(t, texts, internStrings)
}

func checkInterning[ID identifier](t *testing.T, ids []ID, intern func(*interner[ID], []uint32, []ID, *internScratch) []uint32) {
	const cores, batch = 3, 1000
	table, codes, scratch := newInterner[ID](nil), make([]uint32, len(ids)), make([]internScratch, cores)
	parallel.For(cores, len(ids)/batch, func(core, i int) { intern(table, codes[i*batch:i*batch], ids[i*batch:][:batch], &scratch[core]) })
	l := table.list(cores, []*block{{ends: codes}})
	counts := map[ID]uint32{}
	for _, id := range ids {
		counts[id]++
	}
	if !slices.Equal(l.ids, slices.Sorted(maps.Keys(counts))) {
		t.Fatalf("the listing of %d ids is not the %d distinct ones in order", len(l.ids), len(counts))
	}
	for i, id := range ids {
		if at, _ := slices.BinarySearch(l.ids, id); l.codes[at] != codes[i] || l.counts[at] != counts[id] {
			t.Fatalf("%v has the code %d and occurs %d times, but is listed with %d and %d", id, codes[i], counts[id], l.codes[at], l.counts[at])
		}
	}
}

func TestTextsWithOneHashStayApart(t *testing.T) {
	table, ids := newInterner[string](nil), [][]byte{[]byte("one"), []byte("two"), []byte("one"), []byte("on"), {}}
	for range 2 { // The second time they are all known.
		codes := internHashed(table, nil, ids, new(internScratch), func(hashes []uint64, _ int) { clear(hashes) })
		if want := []uint32{0, shards, 0, 2 * shards, 3 * shards}; !slices.Equal(codes, want) {
			t.Fatalf("the codes are %v, want %v", codes, want)
		}
	}
}
