package graph_test

import (
	"context"
	"fmt"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// PageRank, in which every vertex sends in every superstep.
func Example() {
	pageRank := func(p *bsp.Peer) error {
		g, err := graph.Load(p, graph.Options{})
		if err != nil {
			return err
		}
		n, links := float64(g.Vertices()), graph.NewChannel[float64](g, graph.Forward, graph.Sum)
		rank, share, received := graph.Fill(g, 1/n), graph.Fill(g, 0.0), graph.Fill(g, 0.0)
		for step := range p.Supersteps(&rank) {
			stranded := g.Sum(func(v graph.Vertex) float64 {
				if degree := g.Out.Degree(v); degree > 0 {
					share[v] = rank[v] / float64(degree)
					return 0
				}
				return rank[v]
			})
			links.SendAll(share, received)
			g.Each(func(v graph.Vertex) { rank[v] = 0.15/n + 0.85*(received[v]+stranded/n) })
			if step == 29 {
				p.VoteToHalt()
			}
		}
		return g.Write(graph.Scores("rank", rank))
	}

	result, err := bsptest.Run(context.Background(), pageRank, bsptest.Job{Tasks: 2, Inputs: []string{"testdata/links.txt"}})
	if err != nil {
		fmt.Println(err)
	}
	fmt.Print(result.Output)
	// Output:
	// id       rank
	// contact  0.520869
	// about    0.281551
	// home     0.19758
}

// Each vertex learns the least id that leads to it. Only the vertices whose label has changed send again.
func ExampleChannel_Send() {
	leastAncestor := func(p *bsp.Peer) error {
		g, err := graph.Load(p, graph.Options{})
		if err != nil {
			return err
		}
		links, label := graph.NewChannel[graph.Key](g, graph.Forward, graph.Min), graph.Fill(g, graph.NoKey)
		g.Each(func(v graph.Vertex) { label[v] = g.Key(v) })
		changed := g.Select(func(graph.Vertex) bool { return true })
		for range p.Supersteps(&label, &changed) {
			if changed = links.Send(changed, label, label); len(changed) == 0 {
				p.VoteToHalt()
			}
		}
		return g.Write(graph.Labels("ancestor", label))
	}

	job := bsptest.Job{Tasks: 2, Inputs: []string{"testdata/links.txt"}, Format: "csv"}
	result, err := bsptest.Run(context.Background(), leastAncestor, job)
	if err != nil {
		fmt.Println(err)
	}
	fmt.Print(result.Output)
	// Output:
	// id,ancestor
	// about,about
	// contact,about
	// home,home
}
