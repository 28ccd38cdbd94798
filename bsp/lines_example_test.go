package bsp_test

import (
	"fmt"
	"strconv"

	"github.com/lockstep-bsp/lockstep/bsp"
)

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
