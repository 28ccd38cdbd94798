package generate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestKroneckerHasEachEdgeOnceAndNoLoops(t *testing.T) {
	graph := Kronecker{Scale: 12, EdgeFactor: 16, Seed: 7}
	seen, degrees, upwards := map[Edge]bool{}, map[uint32]int{}, 0
	for e := range graph.Edges(t.Context()) {
		if e.From == e.To || seen[e] || seen[Edge{e.To, e.From}] || max(e.From, e.To) >= 1<<graph.Scale {
			t.Fatalf("%v is a loop, a repeat or out of range", e)
		}
		seen[e] = true
		degrees[e.From]++
		degrees[e.To]++
		if e.From < e.To {
			upwards++
		}
	}
	drawn := map[uint64]bool{}
	for key := range graph.drawing().keys(t.Context()) {
		drawn[key] = true
	}
	if len(seen) != len(drawn) {
		t.Errorf("wrote %d edges of the %d drawn", len(seen), len(drawn))
	}
	if share := float64(upwards) / float64(len(seen)); math.Abs(share-0.5) > 0.02 {
		t.Errorf("%.2f of the edges run upwards, want half", share)
	}
	var hub uint32
	for v, degree := range degrees {
		if degree > degrees[hub] {
			hub = v
		}
	}
	if mean := 2 * len(seen) / len(degrees); hub == 0 || degrees[hub] < 20*mean {
		t.Errorf("the hub is %d with degree %d and the mean is %d; want a shuffled id far above the mean", hub, degrees[hub], mean)
	}
}

func TestKroneckerDependsOnTheSeedAlone(t *testing.T) {
	graph := Kronecker{Scale: 11, EdgeFactor: 16, Seed: 1}
	whole := slices.Collect(graph.Edges(t.Context()))
	if !slices.Equal(whole, slices.Collect(graph.drawing().edges(t.Context(), 5000))) {
		t.Error("several passes give another graph than one")
	}
	if graph.Seed++; slices.Equal(whole, slices.Collect(graph.Edges(t.Context()))) {
		t.Error("another seed gives the same graph")
	}
}

func TestQuartersHaveGraph500Odds(t *testing.T) {
	const draws, scale = 100_000, 6
	random := rand.NewPCG(1, 2)
	var counts [scale][4]float64
	for range draws {
		row, column := drawCell(random, scale)
		for level := range scale {
			counts[level][row>>level&1<<1|column>>level&1]++
		}
	}
	for level := range scale {
		for quarter, want := range []float64{0.57, 0.19, 0.19, 0.05} {
			if got := counts[level][quarter] / draws; math.Abs(got-want) > 0.006 {
				t.Errorf("level %d, quarter %d: share %.3f, want %.2f", level, quarter, got, want)
			}
		}
	}
}

func TestShuffleIsAPermutation(t *testing.T) {
	for _, n := range []uint64{2, 3, 4, 5, 8, 100, 1024, 1025, 8191, 8192} {
		shuffle, seen := newShuffle(n, 3), make([]bool, n)
		for id := range n {
			seen[shuffle(id)] = true
		}
		if i := slices.Index(seen, false); i >= 0 {
			t.Errorf("of %d ids, none becomes %d", n, i)
		}
	}
}

func TestGrid(t *testing.T) {
	var text bytes.Buffer
	count, err := Write(t.Context(), &text, Grid(3), false, 1)
	want := "0 1\n0 3\n1 2\n1 4\n2 5\n3 4\n3 6\n4 5\n4 7\n5 8\n6 7\n7 8\n"
	if err != nil || count != 12 || text.String() != want {
		t.Errorf("got %d edges, %v:\n%s", count, err, &text)
	}
}

func TestWeightsRunFrom1To255(t *testing.T) {
	var text strings.Builder
	if _, err := Write(t.Context(), &text, Grid(50), true, 1); err != nil {
		t.Fatal(err)
	}
	var weights []int
	for line := range strings.Lines(text.String()) {
		var from, to, weight int
		if _, err := fmt.Sscanln(line, &from, &to, &weight); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		weights = append(weights, weight)
	}
	if slices.Min(weights) != 1 || slices.Max(weights) != 255 {
		t.Errorf("weights run from %d to %d", slices.Min(weights), slices.Max(weights))
	}
}

func TestAnInterruptedGraphIsAnError(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	edges := Kronecker{Scale: 10, EdgeFactor: 16}.Edges(ctx)
	if _, err := Write(ctx, io.Discard, edges, false, 1); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
