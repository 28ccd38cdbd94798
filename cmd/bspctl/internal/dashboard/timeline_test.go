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
	want := []string{"M0 1h1250M2500 1h2500", "M5000 1h2500", "M1250 1h1250", "M7500 1h2500", "", "M0 1h2500", "", "", "", ""}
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
func TestChartsAreLevelHoweverFarTheTasksHadReported(t *testing.T) {
	for _, state := range []wire.JobState{wire.Running, wire.Waiting, wire.Killed, wire.JobFailed} {
		for _, reported := range [][2]int64{{1005, 1002}, {1001, 1001}, {985, 1005}, {3, 2}} {
			for _, recorded := range []bool{true, false} {
				job := newJob(2, 1007, even) // The log is ahead of the reports.
				job.Status.State = state
				for rank, supersteps := range reported {
					if job.Timelines[rank] = newJob(1, supersteps, even).Timelines[0]; !recorded {
						job.Timelines[rank].Supersteps = 0
					}
				}
				bars := newTimeline(job).Charts[0].Bars
				if len(bars) < 2 || slices.ContainsFunc(bars, func(b bar) bool { return b.Y != 0 || !strings.Contains(b.Tip, ": 20") }) {
					t.Errorf("%s, reported %v, recorded %v: the bars end with %v", state, reported, recorded, bars[max(0, len(bars)-2):])
				}
			}
		}
	}
}

// stalledJob has tasks 2 and 3 stand still for 5 s in one superstep. The others lose that time in another, as lost says.
func stalledJob(supersteps, stall, felt int64, lost wire.Span) wire.JobDetail {
	job := newJob(4, supersteps, even)
	for rank := range job.Timelines {
		if line := &job.Timelines[rank]; rank >= 2 {
			line.Add(stall, wire.Span{Stalled: 5})
			job.Status.Tasks[rank].Groom = "g2"
		} else {
			line.Add(felt, lost)
		}
	}
	job.Status.Stalls = []wire.Stall{{Epoch: 1, Groom: "g2", Tasks: wire.Ranks{2, 3}, Seconds: 5}}
	return job
}

func TestAStallIsOneColumnThatBlamesOnlyItsTasks(t *testing.T) {
	for _, supersteps := range []int64{20, 500} { // Superstep 8 begins a span in both, and 7 ends one.
		for _, at := range [][2]int64{{7, 7}, {7, 8}, {8, 7}} {
			for _, lost := range []wire.Span{{Wait: 5}, {Communicate: 5}, {Checkpoint: 5}} {
				line := newTimeline(stalledJob(supersteps, at[0], at[1], lost))
				for i, c := range line.Columns {
					took, why := float64(line.Stride), "No task stands out"
					if int64(i) == at[0]/line.Stride {
						took, why = took+5, "Stalled: tasks 2–3 did not run for 5.00 s"
					}
					if !strings.Contains(c.Tip, seconds(took)+"\n"+why) {
						t.Errorf("%d supersteps, at %v, %+v: %q", supersteps, at, lost, c.Tip)
					}
				}
			}
		}
	}
}

func TestAColumnNamesItsSlowestTaskOnceAllHaveReported(t *testing.T) {
	job := newJob(3, 500, slow(1))
	job.Timelines[1] = newJob(3, 498, slow(1)).Timelines[1]
	columns := newTimeline(job).Columns
	if first, last := columns[0].Tip, columns[len(columns)-1].Tip; !strings.Contains(first, "Slowest: task 1,") || strings.Contains(last, "Slowest") {
		t.Errorf("the first says %q, and the last %q", first, last)
	}
}

func TestManyTasksShowTheStalledAndTheSilent(t *testing.T) {
	job := newJob(300, 4, even)
	job.Timelines[170].Add(1, wire.Span{Stalled: 5})
	job.Status.Tasks[280].Silent = true
	if lanes := newTimeline(job).Lanes; lanes[0].Name != "task 280" || lanes[1].Name != "task 170" {
		t.Errorf("the first lanes are %s and %s", lanes[0].Name, lanes[1].Name)
	}
}
