package main

import (
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
)

func TestMessages(t *testing.T) {
	since = func(time.Time) time.Duration { return 2 * time.Second }
	job := bsptest.Job{Args: []string{"--messages", "1000", "--supersteps", "4", "--empty", "6"}}
	bsptest.Check(t, run, job, func(t *testing.T, result bsptest.Result) {
		tasks := int64(len(result.Parts))
		if want := fmt.Sprintf("messages_per_second\t%d\nsupersteps_per_second\t3\n", 2000*tasks); result.Output != want {
			t.Errorf("got\n%swant\n%s", result.Output, want)
		}
		want := map[string]int64{"received": 4 * tasks * 1000, "checksum": 4 * tasks * 999 * 1000 / 2}
		if !maps.Equal(result.Counters, want) || result.Supersteps != 10 {
			t.Errorf("got %v in %d supersteps, want %v in 10", result.Counters, result.Supersteps, want)
		}
	})
}
