package worker

import "testing"

func TestTheCollectorKeepsToTheBudgetUnlessItWouldThrash(t *testing.T) {
	for name, c := range map[string]struct {
		heap
		most    int64
		mapping bool
		want    int64
	}{
		"a small heap":                   {heap{20, 5}, 320, false, 280},
		"beside mapped files":            {heap{220, 5}, 320, true, 240},
		"arrays that leave them no room": {heap{256, 5}, 320, true, 264},
		"pointers, past its share":       {heap{1000, 1000}, 16000, false, 2000},
		"pointers, near the limit":       {heap{280, 280}, 320, false, 300},
	} {
		if got := heapLimit(c.heap, 320, c.most, c.mapping); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
