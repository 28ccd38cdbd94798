package bsp_test

import (
	"context"
	"fmt"
	"strconv"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
)

// show runs a program with three tasks and prints its output. A real program calls bsp.Main(run).
func show(run func(*bsp.Peer) error) {
	result, err := bsptest.Run(context.Background(), run, bsptest.Job{Tasks: 3})
	if err != nil {
		fmt.Println(err)
	}
	fmt.Print(result.Output)
}

func ExampleQueue() {
	show(func(p *bsp.Peer) error {
		greetings := bsp.NewQueue[string](p, "greetings")
		greetings.Send((p.Rank()+1)%p.Size(), "hello")
		if err := p.Sync(); err != nil {
			return err
		}
		for from, greeting := range greetings.All() {
			fmt.Fprintln(p.Output(), greeting, "to", p.Rank(), "from", from)
		}
		return nil
	})
	// Output:
	// hello to 0 from 2
	// hello to 1 from 0
	// hello to 2 from 1
}

// Each task halves its number until the greatest of them is below 1.
func ExamplePeer_Supersteps() {
	show(func(p *bsp.Peer) error {
		greatest := bsp.NewAggregator[float64](p, "greatest", 0, bsp.Max)
		x := float64(p.Rank() + 1)
		for step := range p.Supersteps(&x) {
			if step > 0 && greatest.Value() < 1 {
				break
			}
			x /= 2
			greatest.Add(x)
		}
		fmt.Fprintln(p.Output(), x)
		return p.Err()
	})
	// Output:
	// 0.25
	// 0.5
	// 0.75
}

func ExampleAllReduce() {
	show(func(p *bsp.Peer) error {
		sum := bsp.AllReduce(p, 10*p.Rank(), bsp.Sum)
		if p.Rank() == 0 {
			fmt.Fprintln(p.Output(), sum)
		}
		return nil
	})
	// Output: 30
}

// Add up a column of numbers below a header.
func ExamplePeer_Lines() {
	bsp.Main(func(p *bsp.Peer) error {
		sum := 0.0
		for line := range p.Lines() {
			if line.First || line.Text == "" {
				continue
			}
			x, err := strconv.ParseFloat(line.Text, 64)
			if err != nil {
				return line.Errorf("%q is not a number", line.Text)
			}
			sum += x
		}
		sum = bsp.AllReduce(p, sum, bsp.Sum)
		if p.Rank() == 0 {
			fmt.Fprintln(p.Output(), sum)
		}
		return nil
	})
}
