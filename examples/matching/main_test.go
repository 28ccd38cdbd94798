package main

import (
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
)

func TestMatching(t *testing.T) {
	job := bsptest.Job{Inputs: []string{"testdata/applications.txt"}, Format: "csv"}
	bsptest.Check(t, run, job, func(t *testing.T, result bsptest.Result) {
		// In the first round 1 takes 11 and lets 12 go, 3 takes 13, and 5 takes 14. In the second 4 gets 12,
		// and 2 is left over.
		want := "id,partner 1,11 2, 3,13 4,12 5,14 11,1 12,4 13,3 14,5 "
		if got := strings.ReplaceAll(result.Output, "\n", " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestAGraphWithoutSidesIsRefused(t *testing.T) {
	job := bsptest.Job{Inputs: []string{"testdata/applications.txt"}, Settings: map[string]string{"undirected": "true"}}
	if _, err := bsptest.Run(t.Context(), run, job); err == nil || !strings.Contains(err.Error(), "on both sides") {
		t.Errorf("got the error %v", err)
	}
}
