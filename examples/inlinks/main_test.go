package main

import (
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
)

func TestInlinks(t *testing.T) {
	job := bsptest.Job{Inputs: []string{"testdata/links.txt"}, Format: "tsv"}
	bsptest.Check(t, run, job, func(t *testing.T, result bsptest.Result) {
		// The blog links to the contact page twice, which counts once.
		if want := "about\t1\nadvert\t0\nblog\t1\ncontact\t3\nhome\t2\n"; result.Output != want {
			t.Errorf("got\n%swant\n%s", result.Output, want)
		}
	})
}
