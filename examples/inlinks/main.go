// Inlinks counts the links that lead to each page. It is the smallest vertex program; a real one would
// just ask v.InDegree().
//
//	bspctl submit ./inlinks --input links.txt
package main

import (
	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/vertex"
)

func main() { bsp.Main(run) }

func run(p *bsp.Peer) error {
	g, err := graph.Load(p, graph.Options{})
	if err != nil {
		return err
	}
	job := vertex.New[int, int](g) // The types of a vertex's value and of a message.
	vertex.Combine(job, graph.Sum)
	if err := job.Run(count); err != nil {
		return err
	}
	return job.Write("inlinks")
}

func count(v *vertex.Vertex[int, int], messages []int) {
	if v.Superstep() == 0 {
		v.SendOut(1)
	}
	for _, links := range messages {
		v.Value += links
	}
	v.VoteToHalt()
}
