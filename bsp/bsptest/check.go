package bsptest

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp"
)

// Check runs a job with 1, 2 and 5 tasks, or with job.Tasks if that is set, and calls verify with each
// result in a subtest. It then runs the job again, crashing it at every superstep, and fails the test
// unless that gives the same output, counters and summary.
//
// Package variables outlive such a crash. So the first of the jobs is also crashed up to a dozen times in processes
// of its own, each of which runs the calling test as far as this call.
func Check(t *testing.T, run func(*bsp.Peer) error, job Job, verify func(*testing.T, Result)) {
	t.Helper()
	counts := []int{1, 2, 5}
	if job.Tasks > 0 {
		counts = []int{job.Tasks}
	}
	for _, job.Tasks = range counts {
		t.Run(fmt.Sprintf("tasks=%d", job.Tasks), func(t *testing.T) {
			t.Helper()
			job.CrashEverySuperstep = false
			serveParent(t, run, job)
			calm, err := Run(t.Context(), run, job)
			if err != nil {
				t.Fatal(err)
			}
			verify(t, calm)
			if err := Survives(t.Context(), run, job, calm); err != nil {
				t.Fatal(err)
			}
			if job.Tasks == counts[0] {
				survivesInNewProcesses(t, run, job, calm)
			}
		})
	}
}

// Survives runs a job, crashing it at every superstep, and says how it differs from the calm result of [Run].
func Survives(ctx context.Context, run func(*bsp.Peer) error, job Job, calm Result) error {
	// A program that forgets how far it has come would otherwise never end.
	job.CrashEverySuperstep, job.MaxSupersteps = true, calm.Supersteps+1
	crashed, err := Run(ctx, run, job)
	if err == nil {
		err = difference(crashed, calm)
	}
	if err != nil {
		return fmt.Errorf("when crashed and restored at every superstep, %w\n"+
			"Declare every variable that outlives a turn as state, and keep clocks, unseeded randomness and map order out of results", err)
	}
	return nil
}

func difference(crashed, calm Result) error {
	switch {
	case !slices.Equal(crashed.Parts, calm.Parts):
		return firstDifference(crashed.Parts, calm.Parts)
	case !maps.Equal(crashed.Counters, calm.Counters):
		return fmt.Errorf("the counters are %v instead of %v", crashed.Counters, calm.Counters)
	case !maps.Equal(crashed.Summary, calm.Summary):
		return fmt.Errorf("the summary is %v instead of %v", crashed.Summary, calm.Summary)
	case crashed.Supersteps != calm.Supersteps:
		return fmt.Errorf("the job takes %d supersteps instead of %d", crashed.Supersteps, calm.Supersteps)
	}
	return nil
}

// firstDifference describes parts that are not all equal.
func firstDifference(got, want []string) error {
	rank := 0
	for got[rank] == want[rank] {
		rank++
	}
	gotLines, wantLines := append(strings.SplitAfter(got[rank], "\n"), ""), append(strings.SplitAfter(want[rank], "\n"), "")
	line := 0
	for gotLines[line] == wantLines[line] {
		line++
	}
	return fmt.Errorf("line %d of task %d's output is %q instead of %q", line+1, rank, gotLines[line], wantLines[line])
}
