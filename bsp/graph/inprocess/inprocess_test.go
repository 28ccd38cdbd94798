package inprocess_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"strings"
	"sync"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/algo"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/inprocess"
)

type edge = inprocess.Edge[int64]

func build(t *testing.T, options graph.Options, edges []edge, vertices ...int64) *inprocess.Graph[int64] {
	t.Helper()
	g, err := inprocess.Build(t.Context(), options, edges, vertices...)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

// A triangle with a loop and an edge each way, a tail, and a vertex alone.
var edges = []edge{{10, 2, 1}, {2, 10, 4}, {2, -3, 1}, {-3, 10, 1}, {10, 10, 1}, {-3, 1 << 40, 0.5}}

func TestOneGraphAnswersManyQuestionsAtOnce(t *testing.T) {
	g := build(t, graph.Options{Weights: graphio.RequireWeights}, edges, 7)
	wants := func(want string, got any, err error) {
		if fmt.Sprint(got) != want || err != nil {
			t.Errorf("got %v and %v, want %s", got, err, want)
		}
	}
	var questions sync.WaitGroup
	for range 3 {
		questions.Go(func() {
			r, err := inprocess.Run(t.Context(), g, algo.Triangles, algo.TrianglesOptions{})
			wants("map[-3:1 2:1 7:0 10:1 1099511627776:0]", maps.Collect(inprocess.Values(g, r)), err)
		})
		questions.Go(func() {
			r, err := inprocess.Run(t.Context(), g, algo.SSSP, algo.RouteOptions{Source: []string{"10"}})
			wants("map[-3:2 2:1 7:+Inf 10:0 1099511627776:2.5]", maps.Collect(inprocess.Values(g, r.Distance)), err)
		})
		questions.Go(func() {
			r, err := inprocess.Run(t.Context(), g, algo.SCC, algo.ComponentOptions{Sizes: true})
			labels := map[int64]int64{}
			for id, label := range inprocess.Values(g, r.Label) {
				labels[id], _ = g.ID(label)
			}
			wants("map[-3:-3 2:-3 7:7 10:-3 1099511627776:1099511627776]", labels, err)
			wants("map[-3:3 2:3 7:1 10:3 1099511627776:1]", maps.Collect(inprocess.Values(g, r.Size)), err)
		})
	}
	questions.Wait()
}

func errorOf[T any](_ T, err error) error { return err }

func TestMistakesAreErrors(t *testing.T) {
	ctx, g := t.Context(), build(t, graph.Options{}, edges)
	panics := func(*graph.Graph, int) (int, error) { panic("oops") }
	for want, err := range map[string]error{
		"--damping: want a number from 0 to 1": errorOf(inprocess.Run(ctx, g, algo.PageRank, algo.PageRankOptions{Damping: new(2.0)})),
		"--source: it is required":             errorOf(inprocess.Run(ctx, g, algo.BFS, algo.RouteOptions{})),
		`no vertex "5"`:                        errorOf(inprocess.Run(ctx, g, algo.BFS, algo.RouteOptions{Source: []string{"5"}})),
		"has no weights":                       errorOf(inprocess.Run(ctx, g, algo.Louvain, algo.LouvainOptions{Weighted: true})),
		"oops":                                 errorOf(inprocess.Run(ctx, g, panics, 0)),
		"the weight NaN":                       errorOf(inprocess.Build(ctx, graph.Options{Weights: graphio.RequireWeights}, []edge{{1, 2, math.NaN()}})),
		"an empty id":                          errorOf(inprocess.Build(ctx, graph.Options{}, nil, "a", "")),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAContextStopsAnAlgorithm(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	endless := func(g *graph.Graph, o algo.PageRankOptions) (algo.Ranks, error) {
		go cancel()
		return algo.PageRank(g, o)
	}
	_, err := inprocess.Run(ctx, build(t, graph.Options{}, edges), endless, algo.PageRankOptions{Iterations: new(math.MaxInt)})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAGraphWithoutVerticesHasEmptyResults(t *testing.T) {
	ctx, g := t.Context(), build(t, graph.Options{}, nil)
	ranks, err := inprocess.Run(ctx, g, algo.PageRank, algo.PageRankOptions{})
	if err := errors.Join(err,
		errorOf(inprocess.Run(ctx, g, algo.WCC, algo.ComponentOptions{Sizes: true})), errorOf(inprocess.Run(ctx, g, algo.SCC, algo.ComponentOptions{})),
		errorOf(inprocess.Run(ctx, g, algo.Louvain, algo.LouvainOptions{})), errorOf(inprocess.Run(ctx, g, algo.KCore, algo.KCoreOptions{})),
		errorOf(inprocess.Run(ctx, g, algo.LCC, algo.LCCOptions{})), errorOf(inprocess.Run(ctx, g, algo.HITS, algo.HITSOptions{})),
		errorOf(inprocess.Run(ctx, g, algo.CDLP, algo.CDLPOptions{})), errorOf(inprocess.Run(ctx, g, algo.Betweenness, algo.BetweennessOptions{})),
	); err != nil || len(ranks.Rank) > 0 {
		t.Errorf("got %v and %v", ranks, err)
	}
}
