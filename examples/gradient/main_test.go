package main

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
)

func TestLinear(t *testing.T) {
	// The outcome is 2a - 3b + 5, plus an error of ±1 that no plane can fit.
	check(t, "a,b,y\n-1,-1,7\n-1,1,-1\n1,-1,9\n1,1,5\n", nil, "2\n-3\n5\n")
}

func TestLogistic(t *testing.T) {
	// With one feature of two values, the model fits the odds at both exactly: 1:2 at -1, and 3:1 at 1.
	low, high := math.Log(1.0/2), math.Log(3)
	want := fmt.Sprintf("%.6g\n%.6g\n", (high-low)/2, (high+low)/2)
	check(t, "-1 0\n-1 0\n-1 1\n1 0\n1 1\n1 1\n1 1\n", []string{"--logistic"}, want)
}

func check(t *testing.T, rows string, args []string, want string) {
	bsptest.Check(t, run, bsptest.Job{Inputs: bsptest.Input(t, rows), Args: args}, func(t *testing.T, result bsptest.Result) {
		if result.Output != want || result.Summary["converged"] != "true" {
			t.Errorf("got\n%s%v, want\n%s", result.Output, result.Summary, want)
		}
	})
}

func TestLogisticRefusesOtherOutcomes(t *testing.T) {
	job := bsptest.Job{Inputs: bsptest.Input(t, "1 1\n2 -1\n"), Args: []string{"--logistic"}}
	if _, err := bsptest.Run(t.Context(), run, job); err == nil || !strings.Contains(err.Error(), ":2: the outcome is -1") {
		t.Errorf("got %v, want a refusal of line 2", err)
	}
}
