package inprocess_test

import (
	"context"
	"fmt"
	"log"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/algo"
	"github.com/lockstep-bsp/lockstep/bsp/graph/inprocess"
)

func Example() {
	ctx := context.Background()
	links := []inprocess.Edge[string]{{From: "ash", To: "elm"}, {From: "elm", To: "oak"}, {From: "oak", To: "elm"}}
	g, err := inprocess.Build(ctx, graph.Options{}, links)
	if err != nil {
		log.Fatal(err)
	}
	ranks, err := inprocess.Run(ctx, g, algo.PageRank, algo.PageRankOptions{Damping: new(0.9)})
	if err != nil {
		log.Fatal(err)
	}
	for id, rank := range inprocess.Values(g, ranks.Rank) {
		fmt.Printf("%s %.3f\n", id, rank)
	}
	// Output:
	// ash 0.033
	// elm 0.491
	// oak 0.475
}
