// Peel changes its graph as it runs. It removes every vertex with fewer than k neighbours until none is
// left, and writes the degree of each vertex in what remains: the k-core.
//
//	bspctl submit ./peel --input friends.txt -- --k 3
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
	k := flags.Int("k", 2, "the fewest neighbours that a vertex may have")
	if err := p.ParseFlags(&flags); err != nil {
		return err
	}
	g, err := graph.Load(p, graph.Options{Undirected: true, DropLoops: true})
	if err != nil {
		return err
	}
	job := vertex.New[int, int](g)
	vertex.Combine(job, graph.Any)
	err = job.Run(func(v *vertex.Vertex[int, int], _ []int) {
		if v.Value = v.OutDegree(); v.Value < *k {
			v.SendOut(0) // This wakes the neighbours, who will find the edge gone.
			v.RemoveVertex(v.Key())
		}
		v.VoteToHalt()
	})
	if err != nil {
		return err
	}
	return job.Write("degree")
}
