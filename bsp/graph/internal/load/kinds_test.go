package load

import (
	"math"
	"slices"
	"strconv"
	"testing"
)

func TestIntegersAreSpelledInTheOrderOfTexts(t *testing.T) {
	ids := []int64{math.MinInt64, math.MinInt64 + 1, math.MaxInt64}
	for power := int64(1); power > 0 && power <= 1e18; power *= 10 {
		ids = append(ids, power-1, power, power+1, 2*power, 1-power, -power, -1-power, -9*power)
	}
	slices.Sort(ids)
	ints := listing[int64]{ids: slices.Compact(ids)}
	var want []string
	for i, id := range ints.ids {
		ints.codes, ints.counts = append(ints.codes, uint32(i)), append(ints.counts, uint32(2*i))
		want = append(want, strconv.FormatInt(id, 10))
	}
	got := kinds{prefixes: []string{""}}.spellAll(2, ints)
	if !slices.Equal(got.ids, slices.Sorted(slices.Values(want))) {
		t.Fatalf("got %v", got.ids)
	}
	for i, id := range got.ids {
		if code := got.codes[i]; want[code] != id || got.counts[i] != 2*code {
			t.Errorf("%s has the code %d and the count %d", id, code, got.counts[i])
		}
	}
}
