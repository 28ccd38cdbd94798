package vertex_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/vertex"
)

// BenchmarkOneActiveVertex passes a message along a path. A superstep should cost the same however long
// the path is, so the ratio should be near 1.
func BenchmarkOneActiveVertex(b *testing.B) {
	const steps = 1000
	walk := func(length int) float64 {
		var path strings.Builder
		for i := range length {
			fmt.Fprintln(&path, i, i+1)
		}
		type v = vertex.Vertex[int, int]
		var times [steps + 1]time.Time
		run := program(func(j *vertex.Job[int, int]) func(*v, []int) {
			vertex.Combine(j, graph.Min)
			return func(v *v, _ []int) {
				if v.VoteToHalt(); int(v.Key()) == v.Superstep() && v.Superstep() <= steps {
					times[v.Superstep()] = time.Now()
					v.SendOut(1)
				}
			}
		})
		job := input(b, path.String())
		job.Tasks = 2
		if _, err := bsptest.Run(b.Context(), run, job); err != nil {
			b.Fatal(err)
		}
		return times[steps].Sub(times[1]).Seconds()
	}
	var short, long float64
	for b.Loop() {
		short, long = short+walk(2*steps), long+walk(1000*steps)
	}
	b.ReportMetric(long/short, "long/short")
}
