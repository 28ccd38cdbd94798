package dashboard

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

func TestColumnsAreAsWideAsTheyTook(t *testing.T) {
	job := newJob(2, 2, even)
	job.Timelines[0].Spans = []wire.Span{{Compute: 0.5, Wait: 0.5}, {Compute: 1, Communicate: 1, Checkpoint: 1}}
	job.Timelines[1].Spans = []wire.Span{{Compute: 1}}
	var paths []string
	for _, l := range newTimeline(job).Lanes {
		for _, p := range l.Parts {
			paths = append(paths, p.Path)
		}
	}
	want := []string{"M0 1h1250M2500 1h2500", "M5000 1h2500", "M1250 1h1250", "M7500 1h2500", "M0 1h2500", "", "", ""}
	if !slices.Equal(paths, want) {
		t.Errorf("the paths are %q, want %q", paths, want)
	}
}

func TestStragglers(t *testing.T) {
	for name, c := range map[string]struct {
		job  wire.JobDetail
		edit func(lines []wire.Timeline)
		want string
	}{
		"even":                           {job: newJob(4, 8, even)},
		"alone":                          {job: newJob(1, 8, slow(0))},
		"one of two":                     {job: newJob(2, 8, slow(1)), want: "task 1"},
		"worst first":                    {job: newJob(5, 8, func(rank int) float32 { return max(0.25, float32(rank-1)/4) }), want: "task 4, task 3"},
		"a small part of the job's time": {job: newJob(2, 8, func(rank int) float32 { return float32(rank) / 20 })},
		"a very short job": {job: newJob(2, 1, even), edit: func(lines []wire.Timeline) {
			lines[0].Spans[0], lines[1].Spans[0] = wire.Span{Compute: 0.01}, wire.Span{Wait: 0.01}
		}},
		"a late report": {job: newJob(2, 8, even), edit: func(lines []wire.Timeline) { lines[0].Spans = lines[0].Spans[:2] }},
		"no report":     {job: newJob(2, 8, even), edit: func(lines []wire.Timeline) { lines[0].Spans = nil }},
	} {
		if c.edit != nil {
			c.edit(c.job.Timelines)
		}
		var names []string
		for _, l := range newTimeline(c.job).Stragglers {
			names = append(names, l.Name)
		}
		if got := strings.Join(names, ", "); got != c.want {
			t.Errorf("%s: the stragglers are %q, want %q", name, got, c.want)
		}
	}
}

func TestManyTasksShowTheBusiestAndAMean(t *testing.T) {
	lanes := newTimeline(newJob(300, 4, slow(170))).Lanes
	first, last := lanes[0], lanes[len(lanes)-1]
	if got := fmt.Sprintf("%d lanes, %s %.2f, %s %.2f", len(lanes), first.Name, first.Compute(), last.Name, last.Compute()); got != "16 lanes, task 170 3.00, 285 others 1.00" {
		t.Error(got)
	}
}

func TestMarksFallInsideTheirSpans(t *testing.T) {
	job := newJob(1, 1000, even)
	job.Events = []wire.Event{
		{Kind: wire.EventCheckpoint, Superstep: 250},
		{Kind: wire.EventInterrupted, Superstep: 301, Message: "lost"},
		{Kind: wire.EventRecovered, Superstep: 250},
		{Kind: wire.EventCheckpoint, Superstep: 2000}, // of which no task has told yet
	}
	line := newTimeline(job)
	r := line.Recoveries[0]
	got := fmt.Sprintf("%.1f %.1f; %.1f+%.1f %s", line.Checkpoints[0].X, line.Checkpoints[1].X, r.X, r.Width, r.Text)
	if want := "25.0 100.0; 25.0+5.1 Recovered from superstep 250, after a failure at 301: lost"; got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

// A span holds many supersteps, the last span fewer, and a task that reported earlier fewer still.
func TestChartsArePerSuperstep(t *testing.T) {
	job := newJob(2, 1005, even)
	job.Timelines[1], job.Status.Tasks[1].Superstep = newJob(1, 1002, even).Timelines[0], 1002
	bars := newTimeline(job).Charts[1].Bars
	got := bars[0].Tip + "; " + bars[len(bars)-1].Tip
	if want := "Supersteps 0–7: 200 on average; Supersteps 1,000–1,004: 200 on average"; got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}
