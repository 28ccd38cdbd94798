package dashboard

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

func barsOf(label string, values ...float64) (bars []wire.Bar) {
	for i, value := range values {
		text := fmt.Sprint(label, i)
		bars = append(bars, wire.Bar{Label: text, Text: text, Value: value})
	}
	return bars
}

// awkwardPreview has every kind of picture, with long ids, markup and large counts.
func awkwardPreview() *wire.Preview {
	long := strings.Repeat("W", 100)
	ranking := barsOf(long, 4, 2, -4)
	for i := range ranking {
		ranking[i].Text = "-1.23457e-100"
	}
	return &wire.Preview{
		Size: 4e9, By: markup, LeftOut: 3,
		Rows: [][]string{{"id", markup, "community", "depth", "in"}, {long, "0.25", long, "inf", "7"}, {markup, "NaN", "", "2", "0"}},
		Pictures: []wire.Picture{
			{Kind: wire.Ranking, Column: markup, Of: 4e9, Bars: ranking},
			{Kind: wire.Spread, Column: "depth", Of: 4e9, Bars: barsOf("100000", 1, 3e9, 0, 5e8, 9, 9, 9, 9, 9, 9, 9, 9), Rest: []wire.Bar{{Label: "inf", Value: 5e8}}},
			{Kind: wire.Spread, Column: "distance", Of: 1, Rest: []wire.Bar{{Label: "NaN", Value: 1}}},
			{Kind: wire.Groups, Column: "community", Of: 5e6, Bars: barsOf(markup, 3e9, 4, 1), Rest: barsOf("", 9e8), Links: [][]int64{{}, {8}, {0, 2}}},
			{Kind: wire.Sizes, Column: "component", Of: 5e6, Bars: barsOf("", 5e6), Logarithmic: true},
		},
	}
}

func TestAJobShowsItsProgressAndThenItsAnswer(t *testing.T) {
	job := newJob(2, 8, even)
	job.Parameters = []wire.Fact{{Name: "step.1.run", Value: "wcc"}, {Name: "step.3.damping", Value: ".5"}, {Name: "edges.1.where", Value: markup}}
	job.Status.Stages = []wire.Stage{
		{Name: "wcc", Begun: true, Ended: true, Seconds: 1},
		{Name: "keep", Options: []wire.Fact{{Name: "keep", Value: markup}}, Begun: true, Ended: true, Seconds: 1},
		{Name: "pagerank", Options: []wire.Fact{{Name: "damping", Value: "0.5"}}, Begun: true, Seconds: 2, Unit: "iterations", Done: 5000, Total: 20000},
		{Name: "louvain"},
	}
	l := newLeader(job)
	s, _ := serve(t, l)
	b := startBrowser(t)
	b.do(t, chromedp.Navigate(s.Link()+"jobs/job-1"))
	widths := func(a, b string, ratio float64) string {
		return fmt.Sprintf("Math.abs($(%q).getBoundingClientRect().width / $(%q).getBoundingClientRect().width - %g) < 0.01", a, b, ratio)
	}
	b.await(t, `says("pagerank: 5,000 of 20,000 iterations") && says("damping 0.5") && says("edges.1.where") && !says("step.")`)
	b.await(t, `[...document.querySelectorAll(".stages .state")].map(e => e.innerText) == "done,done,running,waiting"`)
	b.await(t, widths("#progress rect", "#progress svg", 0.25))
	t.Run("running", b.legible)

	l.with(func() {
		l.job.Status.State, l.job.Status.EndedAt, l.job.Preview = wire.Succeeded, l.job.Status.StartedAt, awkwardPreview()
		l.job.Status.Stages, l.job.Status.Summary = l.job.Status.Stages[:2], []wire.Fact{{Name: "modularity", Value: "0.42"}}
	})
	b.await(t, `says("3 of 4,000,000,000 vertices") && says("500,000,000 not reached") && says("1 with NaN") && says("0.42") && !$("#progress")`)
	b.await(t, `says("900,000,000 more vertices are in 4,999,997 other communities") && says("component, on a log") && !$("#made")`)
	b.await(t, widths(".bars tr:nth-child(2) rect", ".bars tr:nth-child(1) rect", 0.5))
	b.await(t, `[...document.querySelectorAll(".network path")].map(e => e.getAttribute("stroke-width")) == "3.2,13.0"`)
	t.Run("answered", b.legible)
}

func TestWhatStandsInPlaceOfAResult(t *testing.T) {
	lines := strings.Repeat("a line\n", 30)
	for _, test := range []struct {
		change func(*wire.JobDetail)
		want   []string
	}{
		{func(j *wire.JobDetail) { j.Status.Withheld, j.Status.User = true, "ann" }, []string{"Only ann and the administrators"}},
		{func(*wire.JobDetail) {}, []string{"kept no preview"}},
		{func(j *wire.JobDetail) { j.Preview = &wire.Preview{Rows: [][]string{{"id", "rank"}}, By: "rank"} }, []string{"no rows</small>"}},
		{func(j *wire.JobDetail) { j.Preview = &wire.Preview{Text: "<pi>", Size: 4} }, []string{"<small>4 B", "&lt;pi&gt;</pre>"}},
		{func(j *wire.JobDetail) { j.Preview = &wire.Preview{Text: "whole\nha", Size: 99} }, []string{"the start of 99 B", ">whole\n</pre>"}},
		{func(j *wire.JobDetail) { j.Preview = &wire.Preview{Text: lines, Size: 210} }, []string{"the start of", ">" + lines[:140] + "</pre>"}},
		{func(j *wire.JobDetail) {
			j.Status.State, j.Status.Stages = wire.Killed, []wire.Stage{{Name: "a", Begun: true}, {Name: "b"}}
		}, []string{">stopped<", ">not run<"}},
	} {
		job := newJob(1, 1, even)
		job.Status.State = wire.Succeeded
		test.change(&job)
		s, _ := serve(t, newLeader(job))
		get(t, s.Link()+"jobs/job-1", http.StatusOK, test.want...)
	}
}

func TestNothingIsDrawnOfNothing(t *testing.T) {
	v := jobView{}
	v.Preview = &wire.Preview{Pictures: []wire.Picture{{Kind: wire.Ranking}, {Kind: wire.Groups}}}
	if pictures, charts := v.Pictures(), new(timeline).charts(nil, 3); len(pictures)+len(charts) > 0 {
		t.Errorf("pictures %v, charts %v", pictures, charts)
	}
}

func TestAHistogramIsDrawnToItsScale(t *testing.T) {
	for _, test := range []struct {
		counts, heights []float64
		levels          string
	}{
		{[]float64{1}, []float64{100}, "0 1"},
		{[]float64{500, 0, 1900}, []float64{25, 0, 95}, "0 500 1k 1.5k 2k"},
		{[]float64{1, 0, 10, 1000}, []float64{12, 0, 41, 100}, "1 10 100 1k"},
	} {
		h := newHistogram(barsOf("", test.counts...))
		var heights []float64
		var levels []string
		for _, c := range h.Columns {
			heights = append(heights, math.Round(c.High))
		}
		for _, level := range h.Levels {
			levels = append(levels, level.Text)
		}
		if !slices.Equal(heights, test.heights) || strings.Join(levels, " ") != test.levels {
			t.Errorf("%v: heights %v, levels %v", test.counts, heights, levels)
		}
	}
}
