package dashboard

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

// chart shows one figure per superstep, with a bar for each span.
type chart struct {
	Title string
	Bars  []bar
	// Top is the value at the top of the axis, and Last the superstep at its end.
	Top, Peak, Last string
}

type bar struct {
	// Y is the percentage of the height that is above the bar.
	Y   float64
	Tip string
}

func (t *timeline) charts(lanes []lane, spans int) []chart {
	active, messages := make([]float64, spans), make([]float64, spans)
	for _, l := range lanes {
		for i, span := range l.spans[:min(spans, len(l.spans))] {
			first, n := t.bounds(i)
			n = min(n, l.supersteps-first) // The task's own last span may be shorter than the job's.
			active[i] += float64(span.Active) / float64(n)
			messages[i] += float64(span.Messages) / float64(n)
		}
	}
	return slices.Concat(t.chart("Active vertices", active), t.chart("Messages", messages))
}

// chart returns none for a figure that is 0 throughout.
func (t *timeline) chart(title string, values []float64) []chart {
	if !slices.ContainsFunc(values, func(v float64) bool { return v > 0 }) {
		return nil
	}
	c := chart{Title: title}
	peak := slices.Max(values)
	top := roundUp(peak)
	first, n := t.bounds(len(values) - 1)
	c.Top, c.Peak, c.Last = strings.TrimSpace(humanize.SIWithDigits(top, 0, "")), amount(peak), humanize.Comma(first+n-1)
	for i, v := range values {
		tip := fmt.Sprintf("%s: %s", t.name(i), amount(v))
		if t.Stride > 1 {
			tip += " on average"
		}
		height := 100 * v / top
		if v > 0 {
			height = max(height, 1) // A few must not look like none.
		}
		c.Bars = append(c.Bars, bar{100 - height, tip})
	}
	return []chart{c}
}

// roundUp returns the least of 1, 2, 5, 10, 20, 50 and so on that is not below v.
func roundUp(v float64) float64 {
	for scale := 1.0; ; scale *= 10 {
		for _, round := range []float64{scale, 2 * scale, 5 * scale} {
			if round >= v {
				return round
			}
		}
	}
}

// amount writes a mean of counts.
func amount(v float64) string {
	if v < 10 {
		return humanize.FtoaWithDigits(v, 2)
	}
	return humanize.Comma(int64(math.Round(v)))
}
