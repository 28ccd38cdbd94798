package main

import (
	"fmt"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
)

// Check runs the program with several numbers of tasks. It also crashes it at every superstep, and
// fails unless the output stays the same.
func TestEveryTaskGetsTheSum(t *testing.T) {
	bsptest.Check(t, run, bsptest.Job{}, func(t *testing.T, result bsptest.Result) {
		tasks := len(result.Parts)
		for rank, got := range result.Parts {
			if want := fmt.Sprintf("%d\t%d\n", rank, tasks*(tasks+1)/2); got != want {
				t.Errorf("task %d wrote %q, want %q", rank, got, want)
			}
		}
	})
}
