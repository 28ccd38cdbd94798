package dashboard

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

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

	Ticks, Checkpoints []mark
	Recoveries         []recovery
	Charts             []chart

	supersteps int64
}

type column struct {
	X, Width float64
	Tip      string
}

// lane is one task, or the mean of several.
type lane struct {
	Name, Groom        string
	Straggler, Awaited bool
	// Parts are compute, communication, barrier wait and checkpoint, in that order.
	Parts [4]part

	spans []wire.Span
}

// part is one use of a lane's time.
type part struct {
	Seconds float64
	// Path is SVG path data, with a horizontal stroke for each span, in hundredths of a percent.
	Path string
}

// Compute returns the seconds that the lane's task computed for.
func (l lane) Compute() float64 { return l.Parts[0].Seconds }

func times(s wire.Span) [4]float64 {
	return [4]float64{float64(s.Compute), float64(s.Communicate), float64(s.Wait), float64(s.Checkpoint)}
}

func length(s wire.Span) float64 { return float64(s.Compute + s.Communicate + s.Wait + s.Checkpoint) }

// newTimeline returns nil if there is nothing to draw.
func newTimeline(job wire.JobDetail) *timeline {
	lanes, took, common := measure(job)
	var total float64
	for _, seconds := range took {
		total += seconds
	}
	if total == 0 {
		return nil
	}
	t := &timeline{Stride: job.Timelines[0].Stride}
	n := int64(len(took))
	t.supersteps = min(max(job.Status.Superstep, (n-1)*t.Stride+1), n*t.Stride)
	var x float64
	for i, seconds := range took {
		t.Columns = append(t.Columns, column{X: x, Width: 100 * seconds / total, Tip: t.describe(i, seconds, lanes)})
		x += t.Columns[i].Width
	}
	for i := range lanes {
		lanes[i].draw(t.Columns, total)
	}
	t.findStragglers(lanes, common, total)
	if t.Lanes = lanes; len(lanes) > maxLanes {
		slices.SortStableFunc(t.Lanes, busiestFirst)
		rest := mean(t.Lanes[busiestLanes:], len(took))
		rest.draw(t.Columns, total)
		t.Lanes = append(t.Lanes[:busiestLanes], rest)
	}
	t.placeTicks()
	t.placeEvents(job)
	t.Charts = t.charts(job, common)
	return t
}

// measure returns a lane for each task, the seconds that each span took, and how many spans can be compared among
// the tasks. They report at different moments, so until a job has succeeded some are a span or two behind.
func measure(job wire.JobDetail) (lanes []lane, took []float64, common int) {
	common = wire.MaxSpans
	for rank, line := range job.Timelines {
		l := lane{Name: fmt.Sprint("task ", rank), spans: line.Spans}
		if rank < len(job.Status.Tasks) {
			l.Groom, l.Awaited = job.Status.Tasks[rank].Groom, job.Status.Tasks[rank].Awaited
		}
		lanes = append(lanes, l)
		for i, span := range line.Spans {
			if i == len(took) {
				took = append(took, 0)
			}
			took[i] = max(took[i], length(span))
		}
		if len(line.Spans) > 0 {
			common = min(common, len(line.Spans))
		}
	}
	if job.Status.State == wire.Succeeded {
		common = len(took)
	}
	return lanes, took, common
}

func (l *lane) draw(columns []column, total float64) {
	var paths [4]strings.Builder
	for i, span := range l.spans {
		x := columns[i].X
		for use, seconds := range times(span) {
			from := math.Round(100 * x)
			x += 100 * seconds / total
			if width := math.Round(100*x) - from; width > 0 {
				fmt.Fprintf(&paths[use], "M%.0f 1h%.0f", from, width)
			}
			l.Parts[use].Seconds += seconds
		}
	}
	for use := range paths {
		l.Parts[use].Path = paths[use].String()
	}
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
	slices.SortStableFunc(t.Stragglers, busiestFirst)
}

func busiestFirst(a, b lane) int { return cmp.Compare(b.Compute(), a.Compute()) }

func mean(lanes []lane, spans int) lane {
	m, n := lane{Name: fmt.Sprint(len(lanes), " others"), Groom: "mean", spans: make([]wire.Span, spans)}, float32(len(lanes))
	for _, l := range lanes {
		for i, span := range l.spans {
			m.spans[i].Compute += span.Compute / n
			m.spans[i].Communicate += span.Communicate / n
			m.spans[i].Wait += span.Wait / n
			m.spans[i].Checkpoint += span.Checkpoint / n
		}
	}
	return m
}

// describe says how long a span took, and which task computed longest in it.
func (t *timeline) describe(i int, took float64, lanes []lane) string {
	var name string
	slowest := wire.Span{Compute: -1}
	for _, l := range lanes {
		if i < len(l.spans) && l.spans[i].Compute > slowest.Compute {
			name, slowest = l.Name, l.spans[i]
		}
	}
	s := times(slowest)
	return fmt.Sprintf("%s: %s\nSlowest: %s, with compute %s, communication %s, wait %s",
		t.name(i), seconds(took), name, seconds(s[0]), seconds(s[1]), seconds(s[2]))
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
