package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
)

func TestKMeans(t *testing.T) {
	// The centres start at 0 and 20. The point at 9 is nearer the first, until the others draw that away.
	points := bsptest.Input(t, "x,y\n0,1\n1,-1\n2,0\n9,4\n11,5\n12,6\n20,5\n")
	for iterations, want := range map[int]string{
		1:   "4\t3\t1\n3\t14.3333333\t5.33333333\nconverged: false",
		100: "3\t1\t0\n4\t13\t5\nconverged: true",
	} {
		job := bsptest.Job{Inputs: points, Args: []string{"--k", "2", "--iterations", fmt.Sprint(iterations)}}
		bsptest.Check(t, run, job, func(t *testing.T, result bsptest.Result) {
			if got := result.Output + "converged: " + result.Summary["converged"]; got != want {
				t.Errorf("got\n%s\nwant\n%s", got, want)
			}
		})
	}
}

func TestTooFewPoints(t *testing.T) {
	job := bsptest.Job{Tasks: 2, Inputs: bsptest.Input(t, "1 1\n2 2\n1 1\n"), Args: []string{"--k", "3"}}
	if _, err := bsptest.Run(t.Context(), run, job); err == nil || !strings.Contains(err.Error(), "only 2 different points") {
		t.Errorf("got %v, want a refusal", err)
	}
}
