package dashboard

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// tickGap is the least distance between two labels of the axis, at which they still fit on a phone.
const tickGap = 12

// mark is a labelled place on the timeline.
type mark struct {
	X    float64
	Text string
}

// recovery is where an attempt resumed. Its Width covers the supersteps that were run again.
type recovery struct {
	mark
	Width float64
}

// at returns where a superstep begins, taking those of one span to be equally long.
func (t *timeline) at(superstep int64) float64 {
	if superstep >= t.supersteps {
		return 100
	}
	i := int(superstep / t.Stride)
	first, n := t.bounds(i)
	return t.Columns[i].X + t.Columns[i].Width*float64(superstep-first)/float64(n)
}

// placeTicks labels round supersteps, as many as there is room for.
func (t *timeline) placeTicks() {
	step := int64(roundUp(float64(t.supersteps) / 20))
	for superstep, free := int64(0), 0.0; superstep < t.supersteps; superstep += step {
		if x := t.at(superstep); x >= free && x <= 100-tickGap/2 {
			t.Ticks, free = append(t.Ticks, mark{x, humanize.Comma(superstep)}), x+tickGap
		}
	}
}

func planned(job wire.JobDetail, epoch uint64) bool {
	return slices.ContainsFunc(job.Attempts, func(a wire.AttemptStatus) bool { return a.Epoch == epoch && a.Planned })
}

func (t *timeline) placeEvents(job wire.JobDetail) {
	var lost wire.Event
	for _, e := range job.Events {
		x, superstep := t.at(e.Superstep), humanize.Comma(e.Superstep)
		switch e.Kind {
		case wire.EventCheckpoint:
			t.Checkpoints = append(t.Checkpoints, mark{x, "Checkpoint at superstep " + superstep})
		case wire.EventInterrupted:
			lost = e
		case wire.EventRecovered:
			text := "Recovered from superstep " + superstep
			if planned(job, lost.Epoch) {
				text = fmt.Sprintf("Went on from superstep %s: %s", superstep, lost.Message)
			} else if lost.Message != "" {
				text += fmt.Sprintf(", after a failure at %s: %s", humanize.Comma(lost.Superstep), lost.Message)
			}
			t.Recoveries = append(t.Recoveries, recovery{mark{x, text}, max(t.at(lost.Superstep)-x, 0)})
			lost = wire.Event{}
		}
	}
}

// interval writes a run of whole numbers, such as "3" or "1,024–2,047".
func interval(first, last int64) string {
	if first == last {
		return humanize.Comma(first)
	}
	return humanize.Comma(first) + "–" + humanize.Comma(last)
}
