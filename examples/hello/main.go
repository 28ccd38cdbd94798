// Hello is the smallest program with a superstep: every task greets every task.
//
//	bspctl submit ./hello --tasks 3
package main

import (
	"fmt"

	"github.com/lockstep-bsp/lockstep/bsp"
)

func main() { bsp.Main(run) }

func run(p *bsp.Peer) error {
	greetings := bsp.NewQueue[string](p, "greetings")
	greetings.SendAll("hello")
	if err := p.Sync(); err != nil {
		return err
	}
	for from, greeting := range greetings.All() {
		fmt.Fprintf(p.Output(), "task %d says %s to task %d\n", from, greeting, p.Rank())
	}
	return nil
}
