package main

import (
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
)

// The graph is a clique of 1 to 4, with triangles 3 4 5 and 4 5 6, and a tail from 6 to 9 that ends in a loop.
func TestPeel(t *testing.T) {
	for k, want := range map[string]string{
		"2": "1,3\n2,3\n3,4\n4,5\n5,3\n6,2\n",
		"3": "1,3\n2,3\n3,3\n4,3\n",
		"4": "",
	} {
		t.Run("k="+k, func(t *testing.T) {
			job := bsptest.Job{Inputs: []string{"testdata/friends.txt"}, Format: "csv", Args: []string{"--k", k}}
			bsptest.Check(t, run, job, func(t *testing.T, result bsptest.Result) {
				if result.Output != "id,degree\n"+want {
					t.Errorf("got\n%swant\n%s", result.Output, want)
				}
			})
		})
	}
}
