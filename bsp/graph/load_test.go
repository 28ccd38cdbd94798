package graph_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
)

// checkRows compares each owned vertex with the plain form of the graph.
func checkRows(g *graph.Graph, s sample.Graph, out, in []sample.Neighbours) error {
	if owned := bsp.AllReduce(g.Peer(), int(g.Owned()), bsp.Sum); owned != len(s.IDs) || g.Vertices() != owned {
		return fmt.Errorf("%d vertices, of which %d are owned, want %d", g.Vertices(), owned, len(s.IDs))
	}
	for v := range g.Owned() {
		key := g.Key(v)
		if back, ok := g.Vertex(key); g.ID(v) != s.IDs[key] || !ok || back != v || g.Owner(key) != g.Peer().Rank() {
			return fmt.Errorf("vertex %d has key %d and id %s, want id %s", v, key, g.ID(v), s.IDs[key])
		}
		for i, rows := range []*graph.Rows{g.Out, g.In} {
			got, want := sample.Neighbours{}, []sample.Neighbours{out[key], in[key]}[i]
			for j, u := range rows.Of(v) {
				got[int(g.Key(u))] = rows.Weights(v)[j]
			}
			if !maps.EqualFunc(got, want, near) || rows.Degree(v) != len(want) || !slices.IsSorted(rows.Of(v)) {
				return fmt.Errorf("%s has the row %v, meaning %v, want %v", g.ID(v), rows.Of(v), got, want)
			}
		}
	}
	return nil
}

func TestLoadKeepsEveryEdgeOnce(t *testing.T) {
	sample.Each(t, 48, func(t *testing.T, s sample.Graph, job bsptest.Job) {
		n := len(s.Edges)
		options := graph.Options{Weights: graphio.RequireWeights, SumRepeats: n%2 == 0, DropLoops: n%3 == 0, Undirected: n%5 == 0}
		s.Undirected = s.Undirected || options.Undirected
		out, in := s.Rows(sample.Least)
		if options.SumRepeats {
			out, in = s.Rows(sample.Sum)
		}
		edges, loops := 0, 0
		for v, row := range out {
			for u := range row {
				if u == v {
					loops++
				}
				if u <= v || !s.Undirected {
					edges++
				}
			}
			if options.DropLoops {
				delete(out[v], v)
				delete(in[v], v)
			}
		}
		result := onGraph(t, job, options, func(g *graph.Graph) error { return checkRows(g, s, out, in) })
		for name, want := range map[string]int{"vertices": len(s.IDs), "edges": edges, "repeated edges": n - edges, "self loops": loops} {
			if got := result.Summary[name]; got != strconv.Itoa(want) {
				t.Errorf("the summary has %q %s, want %d", got, name, want)
			}
		}
	})
}

// Checkpoints hold values by vertex number, so a restarted task must number its vertices as before.
func TestLayoutDoesNotDependOnCores(t *testing.T) {
	for seed := range uint64(4) {
		job := sample.Random(seed, 9000, 50000).Job(t)
		layout := func(cores int) string {
			job.Tasks, job.Cores = 2, cores
			return onGraph(t, job, graph.Options{}, func(g *graph.Graph) error {
				for v := range g.Known() {
					fmt.Fprintln(g.Peer().Output(), g.Key(v))
				}
				return nil
			}).Output
		}
		if layout(1) != layout(4) {
			t.Errorf("seed %d is laid out differently on one core and on four", seed)
		}
	}
}

func TestTasksGetEqualSharesOfTheEdges(t *testing.T) {
	var edges strings.Builder
	for i := range 20000 {
		fmt.Fprintln(&edges, i*i/400000, 1000+i) // the low ids have most of the edges
	}
	job := bsptest.Job{Tasks: 4, Inputs: []string{sample.File(t, edges.String())}}
	onGraph(t, job, graph.Options{Undirected: true}, func(g *graph.Graph) error {
		arcs := 0
		for v := range g.Owned() {
			arcs += g.Out.Degree(v)
		}
		if arcs < 9000 || arcs > 11000 {
			return fmt.Errorf("%d of 40000 arcs are in one task of four", arcs)
		}
		return nil
	})
}

func TestBuildTakesEdgesFromAnyTask(t *testing.T) {
	result, err := bsptest.Run(t.Context(), func(p *bsp.Peer) error {
		g, err := graph.Build(p, graph.Options{}, func(add func(*graphio.Batch) error) error {
			return add(&graphio.Batch{Src: []int64{-5}, Dst: []int64{int64(p.Rank())}, Vertices: []int64{9}})
		})
		if err != nil {
			return err
		}
		degree := graph.Fill(g, 0)
		g.Each(func(v graph.Vertex) { degree[v] = g.Out.Degree(v) })
		return g.Write(graph.Scores("degree", degree))
	}, bsptest.Job{Tasks: 3, Format: "tsv"})
	if want := "-5\t3\n0\t0\n1\t0\n2\t0\n9\t0\n"; err != nil || result.Output != want {
		t.Errorf("got %q and %v, want %q", result.Output, err, want)
	}
}

func TestAProgramMayChooseTheOwners(t *testing.T) {
	byLastByte := func(id string, tasks int) int { return int(id[len(id)-1]) % tasks }
	sample.Each(t, 12, func(t *testing.T, s sample.Graph, job bsptest.Job) {
		out, _ := s.Rows(sample.Least)
		want := make([]string, len(s.IDs))
		for v, id := range s.IDs {
			want[v] = fmt.Sprintf("%s\t%d edges on %d\n", id, len(out[v]), byLastByte(id, job.Tasks))
		}
		result := onGraph(t, job, graph.Options{Partition: byLastByte}, func(g *graph.Graph) error {
			if !slices.Equal(g.IDs(g.Keys(s.IDs)), s.IDs) {
				return errors.New("keys and ids do not translate to each other")
			}
			texts := graph.Fill(g, "")
			g.Each(func(v graph.Vertex) { texts[v] = fmt.Sprintf("%d edges on %d", g.Out.Degree(v), g.Peer().Rank()) })
			return g.Write(graph.Texts("place", texts))
		})
		if slices.Sort(want); !slices.Equal(slices.Sorted(strings.Lines(result.Output)), want) {
			t.Errorf("got\n%.500s", result.Output)
		}
	})

	_, err := bsptest.Run(t.Context(), func(p *bsp.Peer) error {
		_, err := graph.Load(p, graph.Options{Partition: func(_ string, tasks int) int { return tasks }})
		return err
	}, bsptest.Job{Tasks: 2, Inputs: []string{sample.File(t, "a b\n")}})
	if err == nil || !strings.Contains(err.Error(), `vertex "a" to task 2`) {
		t.Errorf("a partitioner out of range gives %v", err)
	}
}
