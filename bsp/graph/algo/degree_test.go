package algo

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
)

func TestDegreesAgreeWithSerial(t *testing.T) {
	sample.Each(t, 16, func(t *testing.T, g sample.Graph, job bsptest.Job) {
		got, weighted := columns(t, "degree", g, job), columns(t, "degree", g, job, "weighted", "true")
		out, in := g.Rows(sample.Sum)
		for i, rows := range [][]sample.Neighbours{in, out} {
			want, sums := make([]float64, len(rows)), make([]float64, len(rows))
			for v, row := range rows {
				want[v] = float64(len(row))
				for _, weight := range row {
					sums[v] += weight
				}
			}
			wantNumbers(t, got[i], want, 0)
			wantNumbers(t, weighted[i], sums, 1e-12)
		}
	})
}

func TestDegreeShowsTheDistributionAndBothTops(t *testing.T) {
	var edges strings.Builder
	for v := 1; v < 100; v++ {
		fmt.Fprintln(&edges, 0, v)
		if v > 94 {
			fmt.Fprintln(&edges, v, 7)
		}
	}
	job := onText(t, edges.String())
	job.Format = ""
	result := run(t, "degree", job)
	wantTexts(t, []string{result.Summary["in-degree"], result.Summary["out-degree"]}, []string{
		"min 0, median 1, 90% 1, 99% 1, max 6, mean 1.04", "min 0, median 0, 90% 0, 99% 1, max 99, mean 1.04",
	})
	byIn, byOut, _ := strings.Cut(result.Output, "\n\n")
	wantTexts(t, strings.Fields(byIn)[:6], strings.Fields("id in out 7 6 0"))
	wantTexts(t, strings.Fields(byOut)[:6], strings.Fields("id out in 0 99 0"))
}
