package main

import (
	"flag"
	"runtime"
	"slices"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph/algo"
)

var edges = flag.String("graph", "", "the `file` of undirected edges that the benchmark ranks")

// BenchmarkAgainstBuiltIn runs this program and the built-in one in turns, and reports the median ratio
// of their compute times.
func BenchmarkAgainstBuiltIn(b *testing.B) {
	if *edges == "" {
		b.Skip("name a large graph with -graph FILE")
	}
	job := bsptest.Job{
		Tasks: 1, Cores: runtime.GOMAXPROCS(0), Inputs: []string{*edges},
		Settings: map[string]string{"undirected": "true", "iterations": "20"},
	}
	compute := func(program func(*bsp.Peer) error) float64 {
		runtime.GC() // The last run's graph is not this one's to collect.
		result, err := bsptest.Run(b.Context(), program, job)
		if err != nil {
			b.Fatal(err)
		}
		return result.Seconds.Compute
	}
	builtIn, _ := algo.Find("pagerank")
	var ratios []float64
	for b.Loop() {
		ratios = append(ratios, compute(run)/compute(builtIn.Program().Run))
	}
	slices.Sort(ratios)
	b.ReportMetric(ratios[len(ratios)/2], "vertex/built-in")
}
