// Kmeans groups points around k centres by Lloyd's method. Each task keeps its share of the points; an
// aggregator sums those nearest to each centre, and every task moves the centres to their means.
//
//	bspctl submit ./kmeans --input points.csv --iterations 100 -- --k 3
//
// The input has a point on each line. The output has a line for each centre: how many points it has, and
// then its coordinates. examples/python/kmeans.py gives the same bytes.
package main

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/examples/internal/vectors"
)

func main() { bsp.Main(run) }

func run(p *bsp.Peer) error {
	var flags flag.FlagSet
	k := flags.Int("k", 2, "the number of centres")
	iterations := flags.Int("iterations", 100, "the most times that they move")
	if err := p.ParseFlags(&flags); err != nil {
		return err
	}
	if *k < 1 || *iterations < 1 {
		return errors.New("--k and --iterations must be at least 1")
	}
	points, width, err := vectors.Read(p, nil)
	if err != nil {
		return err
	}
	centres, err := spread(p, points, *k)
	if err != nil {
		return err
	}

	// For each centre, totals has the number of its points and then the sums of their coordinates.
	stride := 1 + width
	totals := bsp.NewAggregator(p, "totals", make([]float64, *k*stride), vectors.Add)
	for step := range p.Supersteps(&centres) {
		if step > 0 {
			moved := move(centres, totals.Value())
			if !moved || step == *iterations {
				p.Summarize("converged", fmt.Sprint(!moved))
				break
			}
		}
		sums := make([]float64, *k*stride)
		for _, point := range points {
			i, _ := nearest(centres, point)
			sums[i*stride]++
			vectors.Add(sums[i*stride+1:][:width], point)
		}
		totals.Add(sums)
	}

	if p.Rank() == 0 {
		for i, centre := range centres {
			fmt.Fprintf(p.Output(), "%.0f", totals.Value()[i*stride])
			for _, x := range centre {
				fmt.Fprintf(p.Output(), "\t%.9g", x)
			}
			fmt.Fprintln(p.Output())
		}
	}
	return p.Err()
}

// spread picks the first centres: the first point, and then each time the one farthest from those picked.
// Ties go to the earlier point, so the choice does not depend on the number of tasks.
func spread(p *bsp.Peer, points [][]float64, k int) (centres [][]float64, err error) {
	type candidate struct {
		Distance float64
		Point    []float64
	}
	farther := func(a, b candidate) candidate {
		if b.Distance > a.Distance {
			return b
		}
		return a
	}
	for range k {
		var best candidate
		for _, point := range points {
			_, distance := nearest(centres, point)
			best = farther(best, candidate{distance, point})
		}
		if best = bsp.AllReduce(p, best, farther); best.Point == nil {
			return nil, fmt.Errorf("there are only %d different points for %d centres", len(centres), k)
		}
		centres = append(centres, best.Point)
	}
	return centres, nil
}

// nearest returns the index of the centre nearest to a point, and the square of its distance.
func nearest(centres [][]float64, point []float64) (index int, least float64) {
	least = math.Inf(1)
	for i, centre := range centres {
		distance := 0.0
		for d, x := range point {
			// The conversion forbids a fused multiply-add, with which arm64 would round differently.
			distance += float64((x - centre[d]) * (x - centre[d]))
		}
		if distance < least {
			index, least = i, distance
		}
	}
	return index, least
}

// move puts each centre that has points at their mean.
func move(centres [][]float64, totals []float64) (moved bool) {
	for i, total := range slices.Collect(slices.Chunk(totals, len(totals)/len(centres))) {
		for d, sum := range total[1:] {
			if mean := sum / total[0]; total[0] > 0 && mean != centres[i][d] {
				centres[i][d], moved = mean, true
			}
		}
	}
	return moved
}
