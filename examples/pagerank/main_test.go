package main

import (
	"fmt"
	"math"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
)

func TestPageRank(t *testing.T) {
	// A has only the rank j that jumps bring, b has j + 0.85 a/2, and c has j + 0.85 (a/2 + b). They add up to 1.
	const a, b, c = 1, 1 + 0.85/2, 1 + 0.85*(0.5+1+0.85/2)
	want := [3]float64{a / (a + b + c), b / (a + b + c), c / (a + b + c)}
	job := bsptest.Job{Inputs: []string{"testdata/links.txt"}, Format: "tsv", Settings: map[string]string{"iterations": "25"}}
	bsptest.Check(t, run, job, func(t *testing.T, result bsptest.Result) {
		var got [3]float64
		if _, err := fmt.Sscanf(result.Output, "a %g\nb %g\nc %g\n", &got[0], &got[1], &got[2]); err != nil {
			t.Fatalf("%v in\n%s", err, result.Output)
		}
		for i := range got {
			if !(math.Abs(got[i]-want[i]) < 1e-9) {
				t.Fatalf("got %v, want %v", got, want)
			}
		}
	})
}
