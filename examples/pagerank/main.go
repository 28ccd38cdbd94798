// Pagerank is PageRank as a vertex program.
//
//	bspctl submit ./pagerank --input edges.txt --iterations 20
package main

import (
	"flag"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/vertex"
)

func main() { bsp.Main(run) }

func run(p *bsp.Peer) error {
	var flags flag.FlagSet
	iterations := flags.Uint("iterations", 30, "how often ranks are passed on")
	if err := p.ParseFlags(&flags); err != nil {
		return err
	}
	g, err := graph.Load(p, graph.Options{})
	if err != nil {
		return err
	}
	job := vertex.New[float64, float64](g)
	vertex.Combine(job, graph.Sum)
	stranded := vertex.NewAggregator(job, "stranded", 0.0, bsp.Sum)
	even := 1 / float64(g.Vertices())

	err = job.Run(func(v *vertex.Vertex[float64, float64], shares []float64) {
		if v.Superstep() == 0 {
			v.Value = even
		} else {
			received := stranded.Value() * even
			for _, share := range shares {
				received += share
			}
			v.Value = 0.15*even + 0.85*received
		}
		if v.Superstep() == int(*iterations) {
			v.VoteToHalt()
		} else if degree := v.OutDegree(); degree > 0 {
			v.SendOut(v.Value / float64(degree))
		} else {
			stranded.Add(v, v.Value) // With no edge to follow, it goes to everyone.
		}
	})
	if err != nil {
		return err
	}
	return job.Write("rank")
}
