package algo

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
	"github.com/lockstep-bsp/lockstep/bsp/internal/solo"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// stripOf joins each vertex to the next two, so that there are many ways to reach one, of slightly different lengths.
func stripOf(n int, ids []int) sample.Graph {
	edges := pathOf(n)
	for v := 2; v < n; v++ {
		edges = append(edges, [2]int{v - 2, v})
	}
	g, r := numbered(edges, ids), rand.New(rand.NewPCG(1, 10))
	for i := range g.Edges {
		g.Edges[i].Weight = float64(1 + r.IntN(255))
	}
	return g
}

// messagesOf returns the number of messages that a job reports: the edges relaxed, or those sent to another task.
func messagesOf(t *testing.T, name string, g sample.Graph, tasks int, flags string) (messages int64) {
	s := newSaving(t, name, false)
	s.Spec = wire.JobSpec{Tasks: tasks, CheckpointEvery: wire.NoCheckpoints, Inputs: []storage.Input{{URL: g.Job(t).Inputs[0]}}}
	for flag := range strings.FieldsSeq(flags) {
		name, value, _ := strings.Cut(flag, "=")
		s.Spec.Settings = append(s.Spec.Settings, wire.Setting{Name: name, Value: value})
	}
	var err error
	if s.Splits, err = solo.Plan(t.Context(), s.Spec); err != nil {
		t.Fatal(err)
	}
	reports, err := s.Attempt(t.Context(), s.program, "/out")
	if err != nil {
		t.Fatal(err)
	}
	for _, report := range reports {
		for _, span := range report.Timeline.Spans {
			messages += span.Messages
		}
	}
	return messages
}

func TestSearchesRedoLittleWork(t *testing.T) {
	const n = 3000
	ids := shuffled(n)
	crossing := stripOf(n, ids)
	// Most vertices have only a very heavy edge, so the whole strip lies within the usual reach.
	lopsided := stripOf(8*n, ascending(24*n))
	for v := 8 * n; v < 24*n; v++ {
		lopsided.Edges = append(lopsided.Edges, sample.Edge{From: v, To: 0, Weight: 1e9})
	}
	for _, c := range []struct {
		g     sample.Graph
		tasks int
		flags string
	}{
		{crossing, 2, "source=" + crossing.IDs[ids[0]]},
		{crossing, 2, "each=true source=" + crossing.IDs[ids[0]]},
		{lopsided, 1, "source=0"},
	} {
		got := messagesOf(t, "sssp", c.g, c.tasks, c.flags)
		if got < n/2 || got > 30*int64(len(c.g.Edges)) {
			t.Errorf("%s on %d tasks: %d messages for %d edges", c.flags, c.tasks, got, len(c.g.Edges))
		}
	}
}

// A resumed search must take the same supersteps as the first run, or the job takes it for one that has gone astray.
func TestAResumedSearchTakesTheSameSupersteps(t *testing.T) {
	job := stripOf(60, shuffled(60)).Job(t)
	job.Tasks, job.Settings["undirected"] = 2, "true"
	calm := run(t, "sssp", job, "source", "0")
	job.CrashEverySuperstep = true
	if again := run(t, "sssp", job, "source", "0"); again.Output != calm.Output || again.Supersteps != calm.Supersteps || again.Crashes < calm.Supersteps/2 {
		t.Errorf("%d supersteps with %d crashes, and %d without, or other bytes", again.Supersteps, again.Crashes, calm.Supersteps)
	}
}
