// Gradient fits a linear or a logistic model by gradient descent. In each superstep every task finds the
// gradient over its own rows, an aggregator sums those, and all tasks take the same step.
//
//	bspctl submit ./gradient --input rows.csv -- --logistic
//
// Each row of the input has the features and then the outcome, which for --logistic is 0 or 1. The output
// is the weight of each feature and then the intercept, one on a line. Descent is slow unless the features
// are of about the size of 1; the summary says whether it converged.
package main

import (
	"flag"
	"fmt"
	"math"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/examples/internal/vectors"
)

func main() { bsp.Program{Run: run, BarrierWindow: 64}.Main() }

func run(p *bsp.Peer) error {
	var flags flag.FlagSet
	logistic := flags.Bool("logistic", false, "predict the chance of a 1")
	iterations := flags.Int("iterations", 10_000, "the most steps")
	tolerance := flags.Float64("tolerance", 1e-9, "stop when the mean gradient is this short")
	if err := p.ParseFlags(&flags); err != nil {
		return err
	}
	rows, width, err := vectors.Read(p, func(row []float64) error {
		if outcome := row[len(row)-1]; *logistic && outcome != 0 && outcome != 1 {
			return fmt.Errorf("the outcome is %v, and must be 0 or 1", outcome)
		}
		return nil
	})
	if err != nil {
		return err
	}

	// A 1 takes the outcome's place in each row, so that the intercept is a weight like the others.
	outcomes, squares := make([]float64, len(rows)), 0.0
	for i, row := range rows {
		outcomes[i], row[width-1] = row[width-1], 1
		squares += dot(row, row)
	}
	count := float64(bsp.AllReduce(p, len(rows), bsp.Sum))
	// The sum of squares bounds the curvature of the loss, so a step of this size cannot overshoot.
	rate := 1 / bsp.AllReduce(p, squares, bsp.Sum)
	predict := func(z float64) float64 { return z }
	if *logistic {
		rate, predict = 4*rate, func(z float64) float64 { return 1 / (1 + math.Exp(-z)) }
	}

	weights := make([]float64, width)
	gradient := bsp.NewAggregator(p, "gradient", make([]float64, width), vectors.Add)
	for step := range p.Supersteps(&weights) {
		total := gradient.Value()
		addScaled(weights, -rate, total)
		converged := step > 0 && math.Sqrt(dot(total, total))/count <= *tolerance
		if converged || step >= *iterations {
			p.Summarize("converged", fmt.Sprint(converged))
			break
		}
		own := make([]float64, width)
		for i, row := range rows {
			addScaled(own, predict(dot(weights, row))-outcomes[i], row)
		}
		gradient.Add(own)
	}

	if p.Rank() == 0 {
		for _, weight := range weights {
			fmt.Fprintf(p.Output(), "%.6g\n", weight)
		}
	}
	return p.Err()
}

func dot(a, b []float64) (sum float64) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

func addScaled(to []float64, scale float64, v []float64) {
	for i := range to {
		to[i] += scale * v[i]
	}
}
