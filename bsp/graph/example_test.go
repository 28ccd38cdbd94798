package graph_test

import (
	"context"
	"fmt"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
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
	onLinks(func(g *graph.Graph) error {
		links, label := graph.NewChannel[graph.Key](g, graph.Forward, graph.Min), graph.Fill(g, graph.NoKey)
		g.Each(func(v graph.Vertex) { label[v] = g.Key(v) })
		changed := g.Select(func(graph.Vertex) bool { return true })
		for range g.Peer().Supersteps(&label, &changed) {
			if changed = links.Send(changed, label, label); len(changed) == 0 {
				g.Peer().VoteToHalt()
			}
		}
		return g.Write(graph.Labels("ancestor", label))
	})
	// Output:
	// id,ancestor
	// about,about
	// contact,about
	// home,home
}

// The two vertices that the most edges lead to.
func ExampleTop() {
	onLinks(func(g *graph.Graph) error {
		degree := graph.Fill(g, 0)
		g.Each(func(v graph.Vertex) { degree[v] = g.In.Degree(v) })
		links := graph.Scores("links", degree)
		return g.WritePath(graph.Top(g, links, 2), links)
	})
	// Output:
	// id,links
	// contact,2
	// about,1
}

func ExampleBuild() {
	show(func(p *bsp.Peer) error {
		// Each task gives one edge of a ring.
		edge := graphio.Batch{Src: []int64{int64(p.Rank())}, Dst: []int64{int64((p.Rank() + 1) % p.Size())}}
		g, err := graph.Build(p, graph.Options{}, func(add func(*graphio.Batch) error) error { return add(&edge) })
		if err != nil {
			return err
		}
		return g.Write(outDegrees(g))
	})
	// Output:
	// id,degree
	// 0,1
	// 1,1
}

func ExampleView() {
	onLinks(func(g *graph.Graph) error {
		undirected, err := graph.View(g, graph.Options{Undirected: true})
		if err != nil {
			return err
		}
		return g.Write(outDegrees(g), outDegrees(undirected).As("neighbours"))
	})
	// Output:
	// id,degree,neighbours
	// about,1,2
	// contact,0,2
	// home,2,2
}

// This leaves out the vertices from which no edge leads.
func ExampleSubgraph() {
	onLinks(func(g *graph.Graph) error {
		kept := graph.Fill(g, false)
		g.Each(func(v graph.Vertex) { kept[v] = g.Out.Degree(v) > 0 })
		sub, origin := graph.Subgraph(g, kept)
		return sub.Write(outDegrees(sub), outDegrees(g).Of(g, origin).As("before"))
	})
	// Output:
	// id,degree,before
	// about,0,1
	// home,1,2
}

// The input serves as two tables here, the second with its columns swapped.
func ExampleLoadTables() {
	show(func(p *bsp.Peer) error {
		tables := []graph.Table{{Name: "links"}, {Name: "back", Options: graphio.Options{Columns: []string{"2", "1"}}}}
		loaded, err := graph.LoadTables(p, tables, graph.Options{})
		if err != nil {
			return err
		}
		g, err := loaded.View(0)
		if err != nil {
			return err
		}
		return g.Write(outDegrees(g))
	})
	// Output:
	// id,degree
	// about,2
	// contact,2
	// home,2
}

func outDegrees(g *graph.Graph) graph.Column {
	degree := graph.Fill(g, 0)
	g.Each(func(v graph.Vertex) { degree[v] = g.Out.Degree(v) })
	return graph.Scores("degree", degree)
}

// onLinks prints what a program makes of three links: from home to about and to contact, and from about to contact.
func onLinks(program func(*graph.Graph) error) {
	show(func(p *bsp.Peer) error {
		g, err := graph.Load(p, graph.Options{})
		if err != nil {
			return err
		}
		return program(g)
	})
}

func show(run func(*bsp.Peer) error) {
	job := bsptest.Job{Tasks: 2, Inputs: []string{"testdata/links.txt"}, Format: "csv", CrashEverySuperstep: true}
	result, err := bsptest.Run(context.Background(), run, job)
	if err != nil {
		fmt.Println(err)
	}
	fmt.Print(result.Output)
}
