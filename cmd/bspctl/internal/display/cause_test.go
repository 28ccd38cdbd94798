package display

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/client"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

func TestEachCauseIsToldOnceAndTheLatestFirst(t *testing.T) {
	for want, job := range map[string]wire.JobStatus{
		"[]":                      {Error: "bad input", FirstCause: "bad input", LastCause: "bad input"},
		"[{Latest failure lost}]": {FirstCause: "lost", LastCause: "lost"},
		"[{First failure lost}]":  {Error: "bad input", FirstCause: "lost", LastCause: "bad input"},
		"[{Latest failure frozen} {First failure lost}]": {FirstCause: "lost", LastCause: "frozen"},
	} {
		if got := fmt.Sprint(Causes(job)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestProgressTellsOfAStallAndOfEachNewCause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got strings.Builder
		p := NewProgress(&got)
		for _, job := range []wire.JobStatus{
			{Epoch: 1},
			{Epoch: 1, Reason: "it awaits task 0", Tasks: []wire.TaskStatus{{Awaited: true}}},
			{Epoch: 1, Reason: "task 0 is silent", Tasks: []wire.TaskStatus{{Awaited: true, Silent: true}}},
			{Epoch: 1},
			{Epoch: 2, LastCause: "g1 was lost"},
			{Epoch: 3, LastCause: "g1 was lost"},
		} {
			job.State = wire.Running
			p.Update(client.Progress{Status: job})
			time.Sleep(notable)
			p.Update(client.Progress{Status: job})
		}
		want := "stalled: task 0 is silent\nrunning\nrunning again from the start, in epoch 2, after: g1 was lost\nrunning again from the start, in epoch 3\n"
		if got.String() != want {
			t.Errorf("got\n%swant\n%s", &got, want)
		}
	})
}
