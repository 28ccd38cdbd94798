// This Lockstep program passes numbers around a ring of tasks, until each task has added up all of them.
// Make it your own: docs/writing-programs.md in Lockstep's source is the guide.
//
//	go test
//	go run . --tasks 4
//	go build -o program && bspctl submit ./program --tasks 4 --output result
package main

import (
	"fmt"

	"github.com/lockstep-bsp/lockstep/bsp"
)

func main() { bsp.Main(run) }

// run is called once in each task. To read the task's share of --input, range over p.Lines().
func run(p *bsp.Peer) error {
	next := (p.Rank() + 1) % p.Size()
	numbers := bsp.NewQueue[int](p, "numbers")
	numbers.Send(next, p.Rank()+1)

	// Whatever one superstep leaves for the next goes in the state, which is restored after a failure.
	var state struct{ Sum int }
	for step := range p.Supersteps(&state) {
		for _, n := range numbers.All() {
			state.Sum += n
			if step < p.Size() {
				numbers.Send(next, n)
			}
		}
		p.VoteToHalt() // The loop ends when all have voted and no message is in flight.
	}

	fmt.Fprintf(p.Output(), "%d\t%d\n", p.Rank(), state.Sum)
	return p.Err()
}
