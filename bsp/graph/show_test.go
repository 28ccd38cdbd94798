package graph_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
	"github.com/lockstep-bsp/lockstep/bsp/internal/solo"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
	"github.com/lockstep-bsp/lockstep/bsp/private/pack"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

func reportedPreview(t *testing.T, spec wire.JobSpec, edges string, options graph.Options, write func(*graph.Graph) error) *wire.Preview {
	t.Helper()
	spec.Inputs, spec.CheckpointEvery = []storage.Input{{URL: sample.File(t, edges)}}, wire.NoCheckpoints
	splits, err := solo.Plan(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	job := &solo.Job{Spec: spec, Splits: splits, Cores: spec.Tasks, Store: new(solo.Memory), Log: t.Output()}
	reports, err := job.Attempt(t.Context(), worker.Program{Run: func(task *worker.Task) error {
		g, err := graph.Load((*bsp.Peer)(task), options)
		if err != nil {
			return err
		}
		return write(g)
	}}, "output")
	if err != nil {
		t.Fatal(err)
	}
	return reports[0].Preview
}

// previewOf checks that the preview depends neither on the tasks nor on the output.
func previewOf(t *testing.T, edges string, options graph.Options, write func(*graph.Graph) error) *wire.Preview {
	t.Helper()
	one := reportedPreview(t, wire.JobSpec{Tasks: 1}, edges, options, write)
	if three := reportedPreview(t, wire.JobSpec{Tasks: 3, OutputFormat: "csv"}, edges, options, write); !reflect.DeepEqual(one, three) {
		t.Errorf("one task shows\n%+v\nbut three show\n%+v", one, three)
	}
	return one
}

func pathOf(vertices int) string {
	var edges strings.Builder
	for i := range vertices {
		fmt.Fprintln(&edges, i, min(i+1, vertices-1))
	}
	return edges.String()
}

func describePictures(pictures []wire.Picture) string {
	var lines []string
	for _, p := range pictures {
		var bars []string
		for _, b := range slices.Concat(p.Bars, p.Rest) {
			if bars = append(bars, fmt.Sprint(b.Label, ": ", b.Value)); p.Kind == wire.Ranking {
				bars[len(bars)-1] += " as " + b.Text
			}
		}
		if p.Logarithmic {
			p.Kind = "logarithmic " + p.Kind
		}
		lines = append(lines, fmt.Sprintf("%s of %d; %s", p.Kind, p.Of, strings.Join(bars, ", ")))
	}
	return strings.Join(lines, "\n")
}

func TestEachColumnHasItsPicture(t *testing.T) {
	inf, nan := math.Inf(1), math.NaN()
	of := func(constructor func(string, []float64) graph.Column, values ...float64) func(*graph.Graph) graph.Column {
		return func(g *graph.Graph) graph.Column {
			return constructor("x", byKey(g, func(k int) float64 { return values[k%len(values)] }))
		}
	}
	for _, test := range []struct {
		vertices int
		column   func(*graph.Graph) graph.Column
		want     string
	}{
		{1, of(graph.Scores, 1), "ranking of 1; 0: 1 as 1"},
		{5, of(graph.Scores, nan, -2, 0.5, inf, 0.5), "ranking of 5; 3: 0 as inf, 2: 0.5 as 0.5, 4: 0.5 as 0.5, 1: -2 as -2, 0: 0 as NaN"},
		{12, of(graph.Distances, 0, 2, 2, inf, nan, -inf), "spread of 12; 0: 2, 1: 0, 2: 4, -inf: 2, inf: 2, NaN: 2"},
		{3, of(graph.Distances, inf), "spread of 3; inf: 3"},
		{2, of(graph.Levels, 0.15, 0.6), "spread of 2; 0.15 to under 0.2: 1, 0.2 to under 0.25: 0, 0.25 to under 0.3: 0, 0.3 to under 0.35: 0, " +
			"0.35 to under 0.4: 0, 0.4 to under 0.45: 0, 0.45 to under 0.5: 0, 0.5 to under 0.55: 0, 0.55 to under 0.6: 0, 0.6 to under 0.65: 1"},
		{6, of(graph.Measures, 1, 2, 3, 4, 63, 64), "logarithmic spread of 6; 1: 1, 2 to 3: 2, 4 to 7: 1, 8 to 15: 0, 16 to 31: 0, 32 to 63: 1, 64 to 127: 1"},
		{16, func(g *graph.Graph) graph.Column {
			return graph.Labels("x", byKey(g, func(k int) graph.Key { return graph.Key(min(k, 12)) }))
		}, "groups of 13; 12: 4, 0: 1, 1: 1, 2: 1, 3: 1, 4: 1, 5: 1, 6: 1, 7: 1, 8: 1, others: 3\nsizes of 13; 1: 12, 2: 0, 3: 0, 4: 1"},
		{2, func(g *graph.Graph) graph.Column { return graph.Labels("x", graph.Fill(g, graph.NoKey)) }, "groups of 0; "},
		{2, func(g *graph.Graph) graph.Column { return graph.Texts("x", graph.Fill(g, "a")) }, ""},
	} {
		preview := previewOf(t, pathOf(test.vertices), graph.Options{}, func(g *graph.Graph) error { return g.Write(test.column(g)) })
		if got := describePictures(preview.Pictures); got != test.want {
			t.Errorf("got  %s\nwant %s", got, test.want)
		}
		if preview.Size != int64(test.vertices) || len(preview.Rows) != 1+min(test.vertices, 10) {
			t.Errorf("%d rows of %d, for %d vertices", len(preview.Rows)-1, preview.Size, test.vertices)
		}
	}
}

func TestASpreadCountsEveryValueOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, scale := range []float64{5e-324, 1e-9, 1, 1e9, 1e18, math.MaxFloat64} {
		for _, shift := range []float64{0, 0.5, -1e6} {
			values := make([]float64, 50)
			for i := range values {
				values[i] = scale * (math.Pow(random.Float64(), 3) - max(shift, 0)) * 0.999
				values[i] += min(shift, 0)
			}
			picture := previewOf(t, pathOf(len(values)), graph.Options{}, func(g *graph.Graph) error {
				return g.Write(graph.Measures("x", byKey(g, func(k int) float64 { return values[k] })))
			}).Pictures[0]
			total, labels := 0.0, map[string]bool{}
			for _, b := range picture.Bars {
				total, labels[b.Label] = total+b.Value, true
			}
			if total != 50 || len(labels) != len(picture.Bars) || len(labels) > 19 {
				t.Errorf("scale %g, shift %g: %s", scale, shift, describePictures([]wire.Picture{picture}))
			}
		}
	}
}

func TestLinksAreTheEdgesBetweenTheLargestCommunities(t *testing.T) {
	const vertices = 91 // Community i, labelled 90-i, has 13-i of them.
	var community []int
	for i := range 13 {
		community = append(community, slices.Repeat([]int{i}, 13-i)...)
	}
	random, pairs, edges := rand.New(rand.NewPCG(3, 4)), map[[2]int]bool{}, ""
	for i := range 900 {
		pair := [2]int{i % vertices, random.IntN(vertices)}
		pairs[pair], edges = true, edges+fmt.Sprintln(pair[0], pair[1])
	}
	for _, undirected := range []bool{false, true} {
		for _, kept := range []int{vertices, 36, 25} { // A subgraph lacks its labels. In the least, one community is a giant.
			var want [13][13]int64
			for pair := range pairs {
				a, b := community[pair[0]], community[pair[1]]
				repeated := undirected && pair[0] < pair[1] && pairs[[2]int{pair[1], pair[0]}]
				if max(pair[0], pair[1]) < kept && !repeated {
					want[max(a, b)][min(a, b)]++
				}
			}
			picture := previewOf(t, edges, graph.Options{Undirected: undirected}, func(g *graph.Graph) error {
				c := graph.Communities("c", byKey(g, func(k int) graph.Key { return graph.Key(90 - community[k]) }))
				if kept == vertices {
					return g.Write(c)
				}
				sub, origin := graph.Subgraph(g, byKey(g, func(k int) bool { return k < kept })[:g.Owned()])
				return sub.Write(c.Of(g, origin))
			}).Pictures[0]
			if len(picture.Links) != min(community[kept-1]+1, 10) {
				t.Fatalf("%+v", picture)
			}
			for i, row := range picture.Links {
				if bar := picture.Bars[i]; !slices.Equal(row, want[i][:i]) || bar.Label != fmt.Sprint(90-i) || bar.Value != float64(13-i) {
					t.Errorf("undirected %v, %d kept: %+v has the links %v, want %v", undirected, kept, bar, row, want[i][:i])
				}
			}
		}
	}
}

func TestTheRowsOfAPreview(t *testing.T) {
	keyed := func(g *graph.Graph) graph.Column { return graph.Scores("n", byKey(g, func(k int) int { return k })) }
	for want, write := range map[string]func(*graph.Graph) error{
		"30 by n: [[id n] [29 29] [28 28]": func(g *graph.Graph) error { return g.Write(keyed(g)) },
		"30 by : [[id t n] [0 a 0] [1 a 1]": func(g *graph.Graph) error {
			return g.Write(graph.Texts("t", graph.Fill(g, "a")), keyed(g))
		},
		"2 by : [[id n] [7 7] [3 3]]": func(g *graph.Graph) error { return g.WritePath([]graph.Key{7, 3}, keyed(g)) },
		"0 by : [[id n]]": func(g *graph.Graph) error {
			sub, origin := graph.Subgraph(g, make([]bool, g.Owned()))
			c := keyed(g).Of(g, origin)
			sub.ShowPath(nil, []graph.Column{c}, c, graph.Levels("l", graph.Fill(g, 1)).Of(g, origin))
			return sub.Write(c)
		},
		"2 by : [[w] [1.5] [4]]": func(g *graph.Graph) error {
			return g.WriteRows(max(0, 2-2*g.Peer().Rank()), graph.Scores("w", []float64{1.5, 4}))
		},
	} {
		p := previewOf(t, pathOf(30), graph.Options{}, write)
		if got := fmt.Sprintf("%d by %s: %v", p.Size, p.By, p.Rows); !strings.HasPrefix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAPreviewIsBounded(t *testing.T) {
	var edges strings.Builder
	for i := range 12 {
		fmt.Fprintf(&edges, "a%[1]s%[2]d b%[1]s%[2]d\n", strings.Repeat("é", 500), i)
	}
	write := func(g *graph.Graph) error {
		columns := slices.Repeat([]graph.Column{graph.Labels("same", byKey(g, func(k int) graph.Key { return graph.Key(k) }))}, 60)
		g.Show(columns, columns...)
		return g.Write(columns[0])
	}
	p := previewOf(t, edges.String(), graph.Options{}, write)
	packed, err := pack.Marshal(p)
	if err != nil || len(packed) > wire.MaxPreviewSize || len(p.Pictures) == 0 || len(p.Pictures)+len(p.Rows[0])+p.LeftOut != 120+61 {
		t.Errorf("%d bytes, with %d pictures, %d columns and %d left out (%v)", len(packed), len(p.Pictures), len(p.Rows[0]), p.LeftOut, err)
	}
	if half := strings.Repeat("é", 24); p.Rows[1][0] != "a"+half+"…"+half+"0" {
		t.Errorf("a long id is shown as %q", p.Rows[1][0])
	}
	if p := reportedPreview(t, wire.JobSpec{Tasks: 1, NoPreview: true}, edges.String(), graph.Options{}, write); p != nil {
		t.Errorf("a job without a page has the preview %+v", p)
	}
}
