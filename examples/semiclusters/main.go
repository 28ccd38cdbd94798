// Semiclusters finds small groups of vertices that have heavy edges among them and light ones to the rest,
// by the greedy search in the Pregel paper (Malewicz and others, 2010). Groups may overlap. It writes the
// best group that each vertex has been in.
//
//	bspctl submit ./semiclusters --input contacts.txt -- --size 4
package main

import (
	"cmp"
	"flag"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/vertex"
)

func main() { bsp.Main(run) }

// penalty is the cost of an edge that leaves a cluster, for each unit of weight.
const penalty = 0.5

type cluster struct {
	Members []vertex.Key // ascending
	// Inner is the weight of the edges between members, and Boundary that of those that leave.
	Inner, Boundary, Score float64
}

type member = vertex.Vertex[cluster, cluster]

func run(p *bsp.Peer) error {
	var flags flag.FlagSet
	size := flags.Int("size", 3, "the most vertices in a cluster")
	keep := flags.Uint("keep", 8, "how many clusters a vertex passes on")
	iterations := flags.Uint("iterations", 6, "how often they are passed on")
	if err := p.ParseFlags(&flags); err != nil {
		return err
	}
	g, err := graph.Load(p, graph.Options{Undirected: true, DropLoops: true, Weights: graphio.OptionalWeights})
	if err != nil {
		return err
	}
	job := vertex.New[cluster, cluster](g)
	err = job.Run(func(v *member, clusters []cluster) {
		if v.Superstep() == 0 {
			v.Value = join(v, cluster{})
			clusters = append(clusters, v.Value)
		}
		for _, c := range clusters {
			if !slices.Contains(c.Members, v.Key()) && len(c.Members) < *size {
				c = join(v, c)
				clusters = append(clusters, c)
			}
			if slices.Contains(c.Members, v.Key()) && bestFirst(c, v.Value) < 0 {
				v.Value = c
			}
		}
		if v.Superstep() < int(*iterations) {
			slices.SortFunc(clusters, bestFirst)
			clusters = slices.CompactFunc(clusters, func(a, b cluster) bool { return slices.Equal(a.Members, b.Members) })
			for _, c := range clusters[:min(uint(len(clusters)), *keep)] {
				v.SendOut(c)
			}
		}
		v.VoteToHalt()
	})
	if err != nil {
		return err
	}
	return job.Write("cluster")
}

// join returns c with v in it.
func join(v *member, c cluster) cluster {
	for other, weight := range v.Out() {
		if slices.Contains(c.Members, other) {
			c.Inner, c.Boundary = c.Inner+weight, c.Boundary-weight
		} else {
			c.Boundary += weight
		}
	}
	c.Members = append(slices.Clone(c.Members), v.Key())
	slices.Sort(c.Members)
	pairs := len(c.Members) * (len(c.Members) - 1) / 2
	c.Score = (c.Inner - penalty*c.Boundary) / float64(max(pairs, 1))
	return c
}

func bestFirst(a, b cluster) int {
	return cmp.Or(cmp.Compare(b.Score, a.Score), slices.Compare(a.Members, b.Members))
}
