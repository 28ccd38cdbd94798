package store

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

func TestResultsAreBoundedByAgeAndBytes(t *testing.T) {
	now := time.Unix(1e9, 0)
	result := func(id wire.JobID, age time.Duration, size int64) state.Retired {
		return state.Retired{ID: id, EndedAt: now.Add(-age), Kept: true, Result: size}
	}
	for _, c := range []struct {
		retired []state.Retired
		want    []wire.JobID
	}{
		{[]state.Retired{result("old", 25*time.Hour, 1), result("young", time.Hour, 1), {ID: "failed", EndedAt: now}}, []wire.JobID{"young"}},
		{[]state.Retired{result("a", time.Hour, 60), result("b", time.Hour, 60), result("c", time.Hour, 40)}, []wire.JobID{"b", "c"}},
		{[]state.Retired{result("huge", time.Hour, 999), result("being read", time.Minute, 999)}, []wire.JobID{"being read"}},
	} {
		kept := NeedsOf(nil, c.retired, Retention{Age: 24 * time.Hour, Bytes: 100}, now).results
		maps.DeleteFunc(kept, func(_ wire.JobID, needed bool) bool { return !needed })
		if got := slices.Sorted(maps.Keys(kept)); !slices.Equal(got, c.want) {
			t.Errorf("kept %v, want %v", got, c.want)
		}
	}
}
