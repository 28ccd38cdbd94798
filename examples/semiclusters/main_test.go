package main

import (
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
)

func TestTwoTrianglesAndABridge(t *testing.T) {
	job := bsptest.Job{Inputs: []string{"testdata/contacts.txt"}, Format: "csv"}
	bsptest.Check(t, run, job, func(t *testing.T, result bsptest.Result) {
		// A triangle's score is (its weight - 0.25 for the bridge) / 3, and no pair scores above 0.
		const heavy, light = ",[a b c],6,0.5,1.9166666666666667\n", ",[d e f],3,0.5,0.9166666666666666\n"
		want := "id,Members,Inner,Boundary,Score\na" + heavy + "b" + heavy + "c" + heavy + "d" + light + "e" + light + "f" + light
		if result.Output != want {
			t.Errorf("got\n%swant\n%s", result.Output, want)
		}
	})
}
