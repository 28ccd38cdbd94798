package algo

import (
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

type arcsOptions struct {
	Each      bool      `help:"give rows"`
	Top       int       `help:"rows for each vertex" least:"1" default:"9" with:"each"`
	MaxLength int       `help:"unused" most:"8" without:"each"`
	Metric    string    `help:"unused" of:"near,far" default:"near"`
	Shares    []float64 `help:"unused" above:"-1" least:"-1" most:"1"`
}

// arcs lists the edges with --each, and otherwise gives each vertex its own id.
var arcs = Program{Name: "arcs", kernel: kernel[arcsOptions, [2][]graph.Key]{
	view: always[arcsOptions](graph.Options{}),
	compute: func(g *graph.Graph, o arcsOptions) (r [2][]graph.Key, _ error) {
		if !o.Each {
			return [2][]graph.Key{ownKeys(g), ownKeys(g)}, nil
		}
		for key := range graph.Key(g.Vertices()) {
			if v, ok := g.Vertex(key); ok {
				for _, u := range g.Out.Of(v)[:min(o.Top, g.Out.Degree(v))] {
					r[0], r[1] = append(r[0], key), append(r[1], g.Key(u))
				}
			}
		}
		return r, nil
	},
	rows: func(o arcsOptions, r [2][]graph.Key) (int, bool) { return len(r[0]), o.Each },
	columns: func(_ arcsOptions, r [2][]graph.Key) []graph.Column {
		return []graph.Column{graph.Labels("id", r[0]), graph.Labels("next", r[1])}
	},
}}

func TestAProgramWhoseRowsAreNotVertices(t *testing.T) {
	const path = "1 2\n2 3\n3 4\n"
	for _, c := range []struct {
		job                    Job
		settings, format, want string
	}{
		{Job{arcs}, "each=true", "csv", "id,next 1,2 2,3 3,4"},
		{Job{wccProgram, arcs}, "each=true top=1", "csv", "id,next 1,2 2,3 3,4"},
		{Job{arcs}, "each=true", "", "id next 1 2 2 3 3 4"},
		{Job{arcs}, "top=1", "csv", "id,arcs_id,next 1,1,1"},
		{Job{arcs, wccProgram}, "each=true", "csv", "the rows of arcs are not vertices but (id, next), so it must come last"},
		{Job{arcs}, "each=true max-length=2", "csv", "--max-length cannot go with --each"},
		{Job{arcs}, "max-length=9", "csv", "want a whole number from 0 to 8"},
		{Job{arcs}, "metric=wide", "csv", "want one of near, far"},
		{Job{arcs}, "shares=-0.5,-1", "csv", "a number above -1, up to 1"},
		{Job{arcs}, "shares=x", "csv", "a number above -1, up to 1"},
	} {
		for _, tasks := range []int{1, 3} {
			job := onText(t, path)
			job.Tasks, job.Format, job.SingleFile, job.CrashEverySuperstep = tasks, c.format, c.format != "", true
			result, err := tryJob(t, c.job, job, strings.Fields(c.settings)...)
			if got := strings.Join(strings.Fields(result.Output), " "); err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s on %d tasks gives %q, %v; want %s", c.settings, tasks, got, err, c.want)
			}
		}
	}
}
