// Pi estimates π by throwing darts at a square and counting those that land in its quarter circle.
//
//	bspctl submit ./pi --tasks 4 -- --darts 100000000
package main

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"

	"github.com/lockstep-bsp/lockstep/bsp"
)

func main() { bsp.Main(run) }

func run(p *bsp.Peer) error {
	var flags flag.FlagSet
	darts := flags.Int("darts", 10_000_000, "the darts that all tasks throw together")
	if err := p.ParseFlags(&flags); err != nil {
		return err
	}
	if *darts < 1 {
		return errors.New("--darts must be at least 1")
	}

	// A task that runs again must throw the same darts, so its rank is the seed.
	random := rand.New(rand.NewPCG(uint64(p.Rank()), 0))
	hits := 0
	for dart := p.Rank(); dart < *darts; dart += p.Size() {
		if x, y := random.Float64(), random.Float64(); x*x+y*y < 1 {
			hits++
		}
	}
	hits = bsp.AllReduce(p, hits, bsp.Sum)
	if p.Rank() == 0 {
		fmt.Fprintln(p.Output(), 4*float64(hits)/float64(*darts))
	}
	return nil
}
