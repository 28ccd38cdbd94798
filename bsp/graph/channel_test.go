package graph_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
)

// onGraph runs check in each task of a job, on the loaded graph.
func onGraph(t *testing.T, job bsptest.Job, options graph.Options, check func(g *graph.Graph) error) bsptest.Result {
	t.Helper()
	result, err := bsptest.Run(t.Context(), func(p *bsp.Peer) error {
		g, err := graph.Load(p, options)
		if err != nil {
			return err
		}
		return check(g)
	}, job)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// combiners says in plain terms what each combiner does.
var combiners = map[graph.Combiner]struct {
	none    float64
	combine func(held, value, weight float64) float64
}{
	graph.Sum:         {0, func(held, value, _ float64) float64 { return held + value }},
	graph.WeightedSum: {0, func(held, value, weight float64) float64 { return held + value*weight }},
	graph.Min:         {math.Inf(1), func(held, value, _ float64) float64 { return min(held, value) }},
	graph.MinPlus:     {math.Inf(1), func(held, value, weight float64) float64 { return min(held, value+weight) }},
	graph.Max:         {math.Inf(-1), func(held, value, _ float64) float64 { return max(held, value) }},
}

func near(a, b float64) bool { return a == b || math.Abs(a-b) <= 1e-12*min(a, b) }

func TestChannelsCombineAsDocumented(t *testing.T) {
	sample.Each(t, 24, func(t *testing.T, s sample.Graph, job bsptest.Job) {
		out, in := s.Rows(sample.Least)
		onGraph(t, job, graph.Options{Weights: graphio.RequireWeights}, func(g *graph.Graph) error {
			for _, combiner := range slices.Sorted(maps.Keys(combiners)) {
				if err := checkChannel(g, graph.Forward, combiner, in); err != nil {
					return fmt.Errorf("combiner %d, forward: %w", combiner, err)
				}
				if err := checkChannel(g, graph.Backward, combiner, out); err != nil {
					return fmt.Errorf("combiner %d, backward: %w", combiner, err)
				}
			}
			return nil
		})
	})
}

// checkChannel sends from all vertices, and then from sets small enough to push and large enough to pull.
func checkChannel(g *graph.Graph, direction graph.Direction, combiner graph.Combiner, senders []sample.Neighbours) error {
	c, plain := graph.NewChannel[float64](g, direction, combiner), combiners[combiner]
	value := func(key int) float64 { return float64(1 + key*7919%101) }
	// A negative number also picks that fraction of the least keys, so that one task has most senders.
	sends := func(key, every int) bool {
		return every > 0 && key%every == 0 || every < 0 && (key < len(senders)/-every || key%47 == 0)
	}
	expect := func(v graph.Vertex, held float64, every int) float64 {
		for u, weight := range senders[g.Key(v)] {
			if sends(u, every) {
				held = plain.combine(held, value(u), weight)
			}
		}
		return held
	}
	sent, into := graph.Fill(g, 0.0), graph.Fill(g, -1.0)
	g.Each(func(v graph.Vertex) { sent[v] = value(int(g.Key(v))) })
	c.SendAll(sent, into)
	for v := range g.Owned() {
		if want := expect(v, plain.none, 1); !near(into[v], want) {
			return fmt.Errorf("SendAll gives %s %v, want %v", g.ID(v), into[v], want)
		}
	}

	into = graph.Fill(g, plain.none)
	for _, every := range []int{61, 29, -8, -3, 2, 31, 1} {
		before := slices.Clone(into)
		from := g.Select(func(v graph.Vertex) bool { return sends(int(g.Key(v)), every) })
		changed := c.Send(from, sent, into)
		slices.Sort(changed)
		for v := range g.Owned() {
			want := expect(v, before[v], every)
			differs := want != before[v] || plain.none == 0 && expect(v, 0, every) != 0
			if _, listed := slices.BinarySearch(changed, v); !near(into[v], want) || listed != differs {
				return fmt.Errorf("one in %d sending gives %s %v (changed: %t), want %v", every, g.ID(v), into[v], listed, want)
			}
		}
		if n := len(changed); len(slices.Compact(changed)) != n {
			return fmt.Errorf("one in %d sending lists a vertex twice", every)
		}
	}
	return nil
}

func TestAnyGivesANeighboursValueOnce(t *testing.T) {
	sample.Each(t, 24, func(t *testing.T, s sample.Graph, job bsptest.Job) {
		_, in := s.Rows(sample.Least)
		onGraph(t, job, graph.Options{}, func(g *graph.Graph) error {
			c := graph.NewChannel[graph.Key](g, graph.Forward, graph.Any)
			sent, into := graph.Fill(g, graph.NoKey), graph.Fill(g, graph.NoKey)
			g.Each(func(v graph.Vertex) { sent[v] = g.Key(v) })
			for _, every := range []int{53, 3, 1} {
				before := slices.Clone(into)
				c.Send(g.Select(func(v graph.Vertex) bool { return int(g.Key(v))%every == 0 }), sent, into)
				for v := range g.Owned() {
					var allowed []graph.Key
					for u := range in[g.Key(v)] {
						if u%every == 0 {
							allowed = append(allowed, graph.Key(u))
						}
					}
					if before[v] != graph.NoKey || len(allowed) == 0 {
						allowed = before[v : v+1]
					}
					if !slices.Contains(allowed, into[v]) {
						return fmt.Errorf("%s has %d, want one of %v", g.ID(v), into[v], allowed)
					}
				}
			}
			return nil
		})
	})
}

func TestInfinity(t *testing.T) {
	if graph.Infinity[int32]() != math.MaxInt32 || graph.Infinity[uint32]() != math.MaxUint32 ||
		graph.Infinity[int64]() != math.MaxInt64 || graph.Infinity[uint64]() != math.MaxUint64 ||
		!math.IsInf(float64(graph.Infinity[float32]()), 1) {
		t.Error("Infinity is not the greatest value of each type")
	}
}
