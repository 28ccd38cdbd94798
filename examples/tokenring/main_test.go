package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
)

func TestTokenRing(t *testing.T) {
	const rounds = 7
	job := bsptest.Job{Args: []string{"--rounds", fmt.Sprint(rounds)}}
	bsptest.Check(t, run, job, func(t *testing.T, result bsptest.Result) {
		tasks := len(result.Parts)
		for rank, got := range result.Parts {
			// Walking back along the ring retraces the token that arrives in each round.
			var want strings.Builder
			at, sum, total := rank, 0, 0
			for round := 1; round <= rounds; round++ {
				sum += at
				total += sum
				at = (at + tasks - 1) % tasks
				fmt.Fprintf(&want, "%d\t%d\t%d\t%d\t%d\n", round, rank, at, sum, total)
			}
			if got != want.String() {
				t.Errorf("task %d wrote\n%swant\n%s", rank, got, &want)
			}
		}
		if got, want := result.Counters["hops"], int64(rounds*tasks); got != want {
			t.Errorf("counted %d hops, want %d", got, want)
		}
	})
}
