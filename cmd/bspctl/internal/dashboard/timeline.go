package dashboard

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

const (
	// A job of more than maxLanes tasks shows the busiestLanes of them, and one lane for the mean of the rest.
	maxLanes     = 64
	busiestLanes = 15

	// A straggler computes for stragglerRatio times as long as the median task. To be worth a word, the difference
	// must also be stragglerShare of the job's time, and more than the stragglerFloor seconds that noise accounts for.
	stragglerRatio = 1.5
	stragglerShare = 0.1
	stragglerFloor = 0.05
)

// timeline is the picture of where a job's time went: a lane for each task, and a column for each span of
// supersteps, as wide as that span took. Every position in it is a percentage of the width.
type timeline struct {
	Stride  int64
	Columns []column
	Lanes   []lane
	// Stragglers is worst first. Median is the seconds that the median task computed for.
	Stragglers []lane
	Median     float64
	// Stalled is true if any lane is.
	Stalled bool

	Ticks, Checkpoints []mark
	Recoveries         []recovery
	Charts             []chart

	supersteps int64
	succeeded  bool
}

type column struct {
	X, Width float64
	Tip      string
}

// newTimeline returns nil if there is nothing to draw.
func newTimeline(job wire.JobDetail) *timeline {
	lanes := newLanes(job)
	t := &timeline{succeeded: job.Status.State == wire.Succeeded}
	var took []float64
	common := wire.MaxSpans // how many spans can be compared among the tasks that have reported
	for _, l := range lanes {
		for i, span := range l.spans {
			if i == len(took) {
				took = append(took, 0)
			}
			took[i] = max(took[i], length(span))
		}
		if t.supersteps = max(t.supersteps, l.supersteps); len(l.spans) > 0 {
			common = min(common, len(l.spans))
		}
	}
	var total float64
	for _, seconds := range took {
		total += seconds
	}
	if total == 0 {
		return nil
	}
	if t.Stride = job.Timelines[0].Stride; t.succeeded {
		common = len(took)
	}
	var x float64
	for i, seconds := range took {
		t.Columns = append(t.Columns, column{X: x, Width: 100 * seconds / total, Tip: t.describe(i, seconds, lanes)})
		x += t.Columns[i].Width
	}
	for i := range lanes {
		lanes[i].draw(t.Columns, total)
		t.Stalled = t.Stalled || lanes[i].Stalled()
	}
	t.findStragglers(lanes, common, total)
	if len(job.Attempts) > 1 { // The time may have been spent on other grooms than the latest.
		for i := range t.Stragglers {
			t.Stragglers[i].Groom = ""
		}
	}
	t.Charts = t.charts(lanes, common)
	if t.Lanes = lanes; len(lanes) > maxLanes {
		slices.SortStableFunc(t.Lanes, mostAwaitedFirst)
		others := t.Lanes[busiestLanes:]
		rest := lane{Name: fmt.Sprint(len(others), " others"), Groom: "mean"}
		for i := range took {
			rest.spans = append(rest.spans, mean(others, i))
		}
		rest.draw(t.Columns, total)
		t.Lanes = append(t.Lanes[:busiestLanes], rest)
	}
	t.placeTicks()
	t.placeEvents(job)
	return t
}

func (t *timeline) findStragglers(lanes []lane, spans int, total float64) {
	computed := map[int]float64{} // by rank, without the tasks that have not reported
	for rank, l := range lanes {
		for _, span := range l.spans[:min(spans, len(l.spans))] {
			computed[rank] += float64(span.Compute)
		}
	}
	t.Median = slices.Sorted(maps.Values(computed))[(len(computed)-1)/2]
	for rank := range lanes {
		if seconds := computed[rank]; seconds >= stragglerRatio*t.Median && seconds-t.Median >= max(stragglerShare*total, stragglerFloor) {
			lanes[rank].Straggler = true
			t.Stragglers = append(t.Stragglers, lanes[rank])
		}
	}
	slices.SortStableFunc(t.Stragglers, func(a, b lane) int { return cmp.Compare(b.Compute(), a.Compute()) })
}

// describe says how long a span took, and why. It blames a task only for what that task itself did.
func (t *timeline) describe(i int, took float64, lanes []lane) string {
	head := fmt.Sprintf("%s: %s\n", t.name(i), seconds(took))
	var stalled wire.Ranks
	var stall float32
	for rank, l := range lanes {
		if s := l.span(i); s.Stalled > 0 {
			stalled, stall = append(stalled, rank), max(stall, s.Stalled)
		}
	}
	if stalled != nil {
		return fmt.Sprintf("%sStalled: %v did not run for %s", head, stalled, seconds(float64(stall)))
	}
	first, n := t.bounds(i)
	if !t.succeeded && slices.ContainsFunc(lanes, func(l lane) bool { return l.supersteps < first+n }) {
		return head + "Not every task has reported this far"
	}
	uses := func(s wire.Span) string {
		u := times(s)
		return fmt.Sprintf("compute %s, communication %s, wait %s", seconds(u[0]), seconds(u[1]), seconds(u[2]))
	}
	byCompute := func(a, b lane) int { return cmp.Compare(a.span(i).Compute, b.span(i).Compute) }
	slowest, fastest := slices.MaxFunc(lanes, byCompute), slices.MinFunc(lanes, byCompute)
	if len(lanes) == 1 || float64(slowest.span(i).Compute-fastest.span(i).Compute) >= stragglerShare*took {
		return fmt.Sprintf("%sSlowest: %s, with %s", head, slowest.Name, uses(slowest.span(i)))
	}
	return head + "No task stands out. On average: " + uses(mean(lanes, i))
}

// bounds returns the first superstep of a span, and how many it has.
func (t *timeline) bounds(span int) (first, n int64) {
	first = int64(span) * t.Stride
	return first, min(t.Stride, t.supersteps-first)
}

func (t *timeline) name(span int) string {
	first, n := t.bounds(span)
	if n == 1 {
		return "Superstep " + interval(first, first)
	}
	return "Supersteps " + interval(first, first+n-1)
}
