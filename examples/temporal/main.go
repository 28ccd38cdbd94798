// Temporal finds the earliest time at which news from a source can reach each vertex, along contacts whose
// times never go back. It reads a table of src,dst,time,type, and writes inf for a vertex that is never reached.
//
//	bspctl submit ./temporal --input contacts.csv -- --source ash --type call
package main

import (
	"flag"
	"math"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/vertex"
)

func main() { bsp.Main(run) }

type contact struct {
	Time float64
	Type string
}

func run(p *bsp.Peer) error {
	var flags flag.FlagSet
	source := flags.String("source", "", "the vertex that has the news first")
	start := flags.Float64("start", 0, "the time from which it has the news")
	only := flags.String("type", "", "follow only the contacts of this type")
	if err := p.ParseFlags(&flags); err != nil {
		return err
	}
	g, contacts, err := graph.LoadProperties[contact, struct{}](p, graph.Options{})
	if err != nil {
		return err
	}
	if _, err := g.Find(*source); err != nil {
		return err
	}
	job := vertex.New[float64, float64](g)
	vertex.Combine(job, graph.Min)
	err = job.Run(func(v *vertex.Vertex[float64, float64], arrivals []float64) {
		if v.Superstep() == 0 {
			if v.Value = math.Inf(1); v.ID() == vertex.ID(*source) {
				arrivals = []float64{*start}
			}
		}
		if len(arrivals) > 0 && arrivals[0] < v.Value {
			v.Value = arrivals[0]
			for to, c := range vertex.Out(v, contacts) {
				if c.Time >= v.Value && (*only == "" || c.Type == *only) {
					v.Send(to, c.Time)
				}
			}
		}
		v.VoteToHalt()
	})
	if err != nil {
		return err
	}
	return job.Write("arrival")
}
