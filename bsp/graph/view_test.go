package graph_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
)

// sameRows says how two graphs of the same vertices differ.
func sameRows(got, want *graph.Graph) error {
	describe := func(g *graph.Graph, v graph.Vertex) string {
		return fmt.Sprint(g.Key(v), g.Out.Of(v), g.Out.Weights(v), g.Out.Strength(v), g.In.Of(v), g.In.Weights(v))
	}
	if got.Directed() != want.Directed() || got.Edges() != want.Edges() {
		return fmt.Errorf("got %d edges, directed %t, want %d and %t", got.Edges(), got.Directed(), want.Edges(), want.Directed())
	}
	for v := range want.Owned() {
		if describe(got, v) != describe(want, v) {
			return fmt.Errorf("got the rows %s, want %s", describe(got, v), describe(want, v))
		}
	}
	return nil
}

func allViews() (views []graph.Options) {
	for i := range 12 {
		views = append(views, graph.Options{Undirected: i&1 != 0, DropLoops: i&2 != 0, SumRepeats: i >= 8})
		if i >= 4 {
			views[i].Weights = graphio.RequireWeights
		}
	}
	return views
}

func TestEveryViewIsWhatLoadingWouldGive(t *testing.T) {
	sample.Each(t, 14, func(t *testing.T, g sample.Graph, job bsptest.Job) {
		views := allViews()
		rand.New(rand.NewPCG(uint64(len(g.Edges)), 0)).Shuffle(len(views), func(i, j int) { views[i], views[j] = views[j], views[i] })
		views = views[:2+len(g.Edges)%5]
		_, err := bsptest.Run(t.Context(), func(p *bsp.Peer) error {
			loaded, err := graph.LoadTables(p, tablesOf(p), views...)
			for i := 0; i < len(views) && err == nil; i++ {
				got, errView := loaded.View(i)
				want, errLoad := graph.Load(p, views[i])
				if err = errors.Join(errView, errLoad); err == nil {
					err = sameRows(got, want)
				}
			}
			return err
		}, job)
		if err != nil {
			t.Errorf("%+v: %v", views, err)
		}
	})
}

func TestAViewOfALoadedGraph(t *testing.T) {
	job := bsptest.Job{Tasks: 2, Inputs: bsptest.Input(t, "1 2 1\n2 1 2\n2 3 4\n3 3 8\n4 1 16\n4 4 0\n")}
	_, err := bsptest.Run(t.Context(), func(p *bsp.Peer) error {
		g, err := graph.Load(p, graph.Options{Weights: graphio.RequireWeights})
		for _, options := range allViews() {
			got, errView := graph.View(g, options)
			want, errLoad := graph.Load(p, options)
			err = errors.Join(err, errView, errLoad, sameRows(got, want))
		}
		return err
	}, job)
	if err != nil {
		t.Error(err)
	}
}
