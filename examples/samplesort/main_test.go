package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
)

func TestSortsIntoEvenParts(t *testing.T) {
	const lines = 6000
	var input, want strings.Builder
	for i, shuffled := range rand.New(rand.NewPCG(1, 2)).Perm(lines) {
		fmt.Fprintf(&input, "%04d\n", shuffled/3) // Each line comes three times.
		fmt.Fprintf(&want, "%04d\n", i/3)
	}
	bsptest.Check(t, run, bsptest.Job{Inputs: bsptest.Input(t, input.String())}, func(t *testing.T, result bsptest.Result) {
		if result.Output != want.String() {
			t.Error("the output is not the input in order")
		}
		for rank, part := range result.Parts {
			if got, even := strings.Count(part, "\n"), lines/len(result.Parts); got > even*11/10 {
				t.Errorf("task %d has %d lines, want about %d", rank, got, even)
			}
		}
	})
}

func TestFewerLinesThanTasks(t *testing.T) {
	for input, want := range map[string]string{"b\na": "a\nb\n", "\n": "\n"} {
		result, err := bsptest.Run(t.Context(), run, bsptest.Job{Tasks: 5, Inputs: bsptest.Input(t, input)})
		if err != nil || result.Output != want {
			t.Errorf("got %q and %v, want %q", result.Output, err, want)
		}
	}
}
