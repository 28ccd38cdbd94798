package main

import (
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
)

func TestTemporal(t *testing.T) {
	for only, want := range map[string]string{
		// Of the three calls from elm to oak, the first is too early and the second counts.
		"": "id,arrival ash,-9 box,9 elm,-5 fir,7 oak,3 pine,inf yew,12 ",
		// Without mail only the third is left, which is too late for fir and just in time for yew.
		"call": "id,arrival ash,-9 box,20 elm,10 fir,inf oak,12 pine,inf yew,12 ",
	} {
		job := bsptest.Job{Inputs: []string{"testdata/contacts.csv"}, Args: []string{"--source", "ash", "--start", "-9", "--type", only}, Format: "csv"}
		t.Run("type="+only, func(t *testing.T) {
			bsptest.Check(t, run, job, func(t *testing.T, result bsptest.Result) {
				if got := strings.ReplaceAll(result.Output, "\n", " "); got != want {
					t.Errorf("got %q, want %q", got, want)
				}
			})
		})
	}
}
