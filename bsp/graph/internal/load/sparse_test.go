package load

import (
	"math"
	"slices"
	"testing"
)

func TestSparseIDsGetTheirRanksAsCodes(t *testing.T) {
	blocks := []*block{{ends: []uint32{700, 63, 64, 700}}, {ends: []uint32{0, 700}}}
	got := listSparse(2, blocks, 701)
	if !slices.Equal(got.ids, []int64{0, 63, 64, 700}) || !slices.Equal(got.codes, []uint32{0, 1, 2, 3}) || !slices.Equal(got.counts, []uint32{1, 1, 1, 3}) {
		t.Errorf("got %+v", got)
	}
	if ends := slices.Concat(blocks[0].ends, blocks[1].ends); !slices.Equal(ends, []uint32{3, 1, 2, 3, 0, 3}) {
		t.Errorf("the ends became %v", ends)
	}
}

func TestIDsUniteWhetherCloseOrFarApart(t *testing.T) {
	for _, ids := range [][]int64{{-2, 0, 3}, {math.MinInt64, 0, math.MaxInt64}, {math.MaxInt64 - 2, math.MaxInt64 - 1, math.MaxInt64}} {
		united, totals, places := unite(1, [][]int64{ids[1:], nil, {ids[0], ids[2]}}, [][]uint32{{1, math.MaxUint32}, nil, {5, 2}})
		at := make([]uint32, 2)
		if places(2, at); !slices.Equal(united, ids) || !slices.Equal(totals, []uint32{5, 1, math.MaxUint32}) || !slices.Equal(at, []uint32{0, 2}) {
			t.Errorf("%v: got %v with the counts %v and the places %v", ids, united, totals, at)
		}
	}
}
