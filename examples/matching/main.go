// Matching finds a maximal matching in a bipartite graph whose edges go from left to right, by the
// handshake in the Pregel paper (Malewicz and others, 2010). Where the paper chooses at random, it takes
// the least id. It writes each vertex's partner, or nothing if it has none.
//
//	bspctl submit ./matching --input applications.txt --output partners.tsv
package main

import (
	"fmt"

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
	for v := range g.Owned() {
		if g.Out.Degree(v) > 0 && g.In.Degree(v) > 0 {
			return fmt.Errorf("vertex %q is on both sides: every edge must be directed from left to right", g.ID(v))
		}
	}
	job := vertex.New[vertex.Key, vertex.Key](g)
	vertex.Combine(job, graph.Min)
	if err := job.Run(shakeHands); err != nil {
		return err
	}
	return job.Write("partner")
}

// The supersteps of a round.
const (
	ask = iota
	grant
	accept
	confirm
	phases
)

// nobody is a refusal too. Being the greatest key, it loses to any grant in the combiner.
const nobody = vertex.NoKey

func shakeHands(v *vertex.Vertex[vertex.Key, vertex.Key], least []vertex.Key) {
	if v.Superstep() == 0 {
		v.Value = nobody
	}
	switch phase := v.Superstep() % phases; {
	case v.Value != nobody:
	case phase == ask:
		v.SendOut(v.Key())
	case phase == grant:
		v.SendIn(nobody)
		v.Send(least[0], v.Key())
	case len(least) == 0 || least[0] == nobody:
		return // It was refused, and stays awake to ask again.
	case phase == accept:
		v.Value = least[0]
		v.Send(v.Value, v.Key())
	case phase == confirm:
		v.Value = least[0]
	}
	v.VoteToHalt()
}
