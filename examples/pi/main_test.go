package main

import (
	"fmt"
	"math"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
)

func TestPi(t *testing.T) {
	job := bsptest.Job{Args: []string{"--darts", "1000000"}}
	bsptest.Check(t, run, job, func(t *testing.T, result bsptest.Result) {
		// The standard error of a million darts is 0.0016.
		var got float64
		if _, err := fmt.Sscanln(result.Output, &got); err != nil || math.Abs(got-math.Pi) > 0.007 {
			t.Errorf("got %q, want about %.3f", result.Output, math.Pi)
		}
	})
}
