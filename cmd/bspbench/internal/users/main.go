// Users holds vertex programs as a user would write them, for bspbench to hold against the built-in ones. Most are
// PageRank, and differ in how they send.
package main

import (
	"flag"
	"fmt"
	"math"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/vertex"
)

func main() { bsp.Main(run) }

func run(p *bsp.Peer) error {
	var flags flag.FlagSet
	send := flags.String("send", "edges", "how ranks travel: edges, out, structs, strangers, ids or properties; or paths, for shortest paths")
	combine := flags.String("combine", "", "sum, func, or nothing for no combiner")
	iterations := flags.Int("iterations", 20, "how often ranks are passed on")
	source := flags.String("source", "", "where paths start")
	if err := p.ParseFlags(&flags); err != nil {
		return err
	}
	if *send == "paths" {
		return shortestPaths(p, vertex.ID(*source))
	}
	if *send == "properties" {
		return rankByProperties(p, *combine, *iterations)
	}
	g, err := graph.Load(p, graph.Options{})
	if err != nil {
		return err
	}
	switch *send {
	case "edges":
		return rank(g, newJob(g, *combine), *iterations, sum, func(v *page, share float64) {
			for to, weight := range v.Out() {
				v.Send(to, share*weight)
			}
		})
	case "out":
		return rank(g, newJob(g, *combine), *iterations, sum, (*page).SendOut)
	case "strangers": // As many messages again, with nothing in them, go to vertices that are mostly no neighbours.
		return rank(g, newJob(g, *combine), *iterations, sum, func(v *page, share float64) {
			last := vertex.Key(v.Vertices() - 1)
			for to := range v.Out() {
				v.Send(to, share)
				v.Send(last-to, 0)
			}
		})
	case "ids":
		return rankByIDs(g, *combine, *iterations)
	case "structs":
		return rankWithStructs(g, *combine, *iterations)
	}
	return fmt.Errorf("--send %q is no way to send", *send)
}

type page = vertex.Vertex[float64, float64]

func newJob(g *graph.Graph, combine string) *vertex.Job[float64, float64] {
	job := vertex.New[float64, float64](g)
	switch combine {
	case "sum":
		vertex.Combine(job, graph.Sum)
	case "func":
		vertex.CombineFunc(job, func(a, b float64) float64 { return a + b })
	}
	return job
}

func sum(shares []float64) (total float64) {
	for _, share := range shares {
		total += share
	}
	return total
}

// rank is the PageRank of the manual.
func rank[M any](g *graph.Graph, job *vertex.Job[float64, M], iterations int, add func([]M) float64, send func(*vertex.Vertex[float64, M], float64)) error {
	stranded, even := vertex.NewAggregator(job, "stranded", 0.0, bsp.Sum), 1/float64(g.Vertices())
	err := job.Run(func(v *vertex.Vertex[float64, M], shares []M) {
		if v.Value = even; v.Superstep() > 0 {
			v.Value = 0.15*even + 0.85*(stranded.Value()*even+add(shares))
		}
		if v.Superstep() == iterations {
			v.VoteToHalt()
		} else if degree := v.OutDegree(); degree > 0 {
			send(v, v.Value/float64(degree))
		} else {
			stranded.Add(v, v.Value)
		}
	})
	if err != nil {
		return err
	}
	return job.Write("rank")
}

// A gift is a share of rank, with the greatest part of it and who gave that.
type gift struct {
	Share, Greatest float64
	From            vertex.Key
}

func join(a, b gift) gift {
	if a.Share += b.Share; b.Greatest > a.Greatest {
		a.Greatest, a.From = b.Greatest, b.From
	}
	return a
}

func rankWithStructs(g *graph.Graph, combine string, iterations int) error {
	job := vertex.New[float64, gift](g)
	if combine != "" {
		vertex.CombineFunc(job, join)
	}
	add := func(gifts []gift) (total float64) {
		for _, gift := range gifts {
			total += gift.Share
		}
		return total
	}
	return rank(g, job, iterations, add, func(v *vertex.Vertex[float64, gift], share float64) {
		message := gift{share, share, v.Key()}
		for to := range v.Out() {
			v.Send(to, message)
		}
	})
}

// rankByIDs names each receiver by its id, as a program does that keeps edges of its own reading.
func rankByIDs(g *graph.Graph, combine string, iterations int) error {
	job, keys := newJob(g, combine), make([]vertex.Key, g.Vertices())
	for i := range keys {
		keys[i] = vertex.Key(i)
	}
	ids := job.IDs(keys)
	return rank(g, job, iterations, sum, func(v *page, share float64) {
		for to := range v.Out() {
			v.Send(ids[to], share)
		}
	})
}

// rankByProperties reads a column for each edge. No edge may be repeated.
func rankByProperties(p *bsp.Peer, combine string, iterations int) error {
	type link struct {
		Visits float64 `column:"3"`
	}
	g, links, err := graph.LoadProperties[link, struct{}](p, graph.Options{})
	if err != nil {
		return err
	}
	return rank(g, newJob(g, combine), iterations, sum, func(v *page, share float64) {
		for to, link := range vertex.Out(v, links) {
			if link.Visits >= 0 {
				v.Send(to, share)
			}
		}
	})
}

// shortestPaths is the program of the Pregel paper. On a grid, few vertices are active in each of many supersteps.
func shortestPaths(p *bsp.Peer, source vertex.ID) error {
	g, err := graph.Load(p, graph.Options{Weights: graphio.OptionalWeights})
	if err != nil {
		return err
	}
	job := vertex.New[float64, float64](g)
	vertex.Combine(job, graph.Min)
	err = job.Run(func(v *page, offers []float64) {
		if v.Superstep() == 0 {
			if v.Value = math.Inf(1); v.ID() == source {
				offers = []float64{0}
			}
		}
		if len(offers) > 0 && offers[0] < v.Value {
			v.Value = offers[0]
			for to, length := range v.Out() {
				v.Send(to, v.Value+length)
			}
		}
		v.VoteToHalt()
	})
	if err != nil {
		return err
	}
	return job.Write("distance")
}
