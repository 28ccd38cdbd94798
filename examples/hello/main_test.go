package main

import (
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
)

func TestHello(t *testing.T) {
	const want = `task 0 says hello to task 0
task 1 says hello to task 0
task 0 says hello to task 1
task 1 says hello to task 1
`
	bsptest.Check(t, run, bsptest.Job{Tasks: 2}, func(t *testing.T, result bsptest.Result) {
		if result.Output != want {
			t.Errorf("got\n%swant\n%s", result.Output, want)
		}
	})
}
