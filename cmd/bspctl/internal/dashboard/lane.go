package dashboard

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// lane is one task of a timeline, or the mean of several.
type lane struct {
	Name, Groom                string
	Straggler, Awaited, Silent bool
	// Parts are in the order of [times].
	Parts [5]part

	// Tasks report at different moments, so until a job has succeeded their spans cover different numbers of supersteps.
	spans      []wire.Span
	supersteps int64
}

// part is one use of a lane's time.
type part struct {
	Seconds float64
	// Path is SVG path data, with a horizontal stroke for each span, in hundredths of a percent.
	Path string
}

func times(s wire.Span) [5]float64 {
	return [5]float64{float64(s.Compute), float64(s.Communicate), float64(s.Wait), float64(s.Checkpoint), float64(s.Stalled)}
}

func length(s wire.Span) float64 {
	return float64(s.Compute + s.Communicate + s.Wait + s.Checkpoint + s.Stalled)
}

// Compute returns the seconds that the lane's task computed for.
func (l lane) Compute() float64 { return l.Parts[0].Seconds }

// Stalled reports whether there was a time when the task's process did not run.
func (l lane) Stalled() bool { return l.Parts[4].Seconds > 0 }

// span returns an empty one for supersteps of which the task has not told.
func (l lane) span(i int) wire.Span {
	if i < 0 || i >= len(l.spans) {
		return wire.Span{}
	}
	return l.spans[i]
}

// newLanes returns a lane for each task, by rank.
func newLanes(job wire.JobDetail) []lane {
	lanes := make([]lane, len(job.Timelines))
	for rank, line := range job.Timelines {
		l := lane{Name: fmt.Sprint("task ", rank), spans: slices.Clone(line.Spans)}
		if rank < len(job.Status.Tasks) {
			task := job.Status.Tasks[rank]
			l.Groom, l.Awaited, l.Silent = task.Groom, task.Awaited, task.Silent
		}
		// An older record does not say how full its last span is. Only for a job that succeeded does that follow.
		if line.Supersteps == 0 && line.Stride > 1 && job.Status.State != wire.Succeeded {
			l.spans = l.spans[:max(0, len(l.spans)-1)]
		}
		room := int64(len(l.spans)) * line.Stride
		l.supersteps = min(max(cmp.Or(line.Supersteps, job.Status.Superstep), room-line.Stride+1), room)
		lanes[rank] = l
	}
	for _, stalled := range lanes {
		for i, span := range stalled.spans {
			for rank := 0; span.Stalled > 0 && rank < len(lanes); rank++ {
				lanes[rank].alignWait(i, stalled)
			}
		}
	}
	return lanes
}

// alignWait moves the time that l lost to another task's stall into the span of that stall. Tasks can be a barrier apart,
// so l may have booked it to the span before or after, which would show one pause as two, the second without a cause.
func (l lane) alignWait(i int, stalled lane) {
	for _, beside := range []int{i - 1, i + 1} {
		if beside < 0 || max(i, beside) >= len(l.spans) {
			continue
		}
		from, to := &l.spans[beside], &l.spans[i]
		lost := float32(min(length(stalled.spans[i])-length(*to), length(*from)-length(stalled.span(beside))))
		for _, use := range []*float32{&from.Wait, &from.Communicate, &from.Checkpoint} {
			moved := max(0, min(lost, *use))
			*use, to.Wait, lost = *use-moved, to.Wait+moved, lost-moved
		}
	}
}

func (l *lane) draw(columns []column, total float64) {
	var paths [len(l.Parts)]strings.Builder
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

// mostAwaitedFirst orders lanes by how long they have kept the others waiting, after those that are silent now.
func mostAwaitedFirst(a, b lane) int {
	own := func(l lane) float64 {
		if l.Silent {
			return math.Inf(1)
		}
		return l.Compute() + l.Parts[4].Seconds
	}
	return cmp.Compare(own(b), own(a))
}

// mean returns the mean times of some lanes in one span.
func mean(lanes []lane, i int) (m wire.Span) {
	n := float32(len(lanes))
	for _, l := range lanes {
		s := l.span(i)
		m.Compute += s.Compute / n
		m.Communicate += s.Communicate / n
		m.Wait += s.Wait / n
		m.Checkpoint += s.Checkpoint / n
		m.Stalled += s.Stalled / n
	}
	return m
}
