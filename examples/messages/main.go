// Messages measures the two costs of a BSP machine: moving messages, and passing a barrier.
//
//	bspctl submit ./messages --tasks 2 -- --messages 1000000 --supersteps 20 --empty 1000
//
// First every task sends 8-byte messages, one call each, shared among the other tasks, and reads
// those it is sent. Then the tasks pass barriers with nothing to send. The output is two lines of
// "name<TAB>rate", for the whole job. Either part is left out if its number of supersteps is 0.
package main

import (
	"flag"
	"fmt"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp"
)

func main() { bsp.Main(run) }

// since is the clock, which the test stops.
var since = time.Since

func run(p *bsp.Peer) error {
	var flags flag.FlagSet
	messages := flags.Uint64("messages", 1_000_000, "the messages that a task sends in a superstep")
	supersteps := flags.Uint64("supersteps", 20, "the supersteps with messages")
	empty := flags.Uint64("empty", 1000, "the supersteps without")
	if err := p.ParseFlags(&flags); err != nil {
		return err
	}

	numbers := bsp.NewQueue[uint64](p, "numbers")
	err := measure(p, "messages_per_second", *supersteps, *messages*uint64(p.Size()), func() error {
		return exchange(p, numbers, *messages)
	})
	if err != nil {
		return err
	}
	return measure(p, "supersteps_per_second", *empty, 1, p.Sync)
}

// exchange is one superstep. Its counters show that every message arrived and was read.
func exchange(p *bsp.Peer, numbers *bsp.Queue[uint64], messages uint64) error {
	others := uint64(max(1, p.Size()-1)) // A task that is alone sends to itself.
	for i := range others {
		to := (p.Rank() + 1 + int(i)) % p.Size()
		for n := i; n < messages; n += others {
			numbers.Send(to, n)
		}
	}
	if err := p.Sync(); err != nil {
		return err
	}
	var sum uint64
	for _, n := range numbers.All() {
		sum += n
	}
	p.Count("received", int64(numbers.Len()))
	p.Count("checksum", int64(sum))
	return nil
}

// measure repeats a superstep that does some units of work, and writes the rate by the slowest task's clock.
func measure(p *bsp.Peer, name string, repeats, units uint64, superstep func() error) error {
	if repeats == 0 {
		return nil
	}
	bsp.AllGather(p, true) // The tasks start together.
	start := time.Now()
	for range repeats {
		if err := superstep(); err != nil {
			return err
		}
	}
	elapsed := bsp.AllReduce(p, since(start), bsp.Max)
	if p.Rank() == 0 {
		fmt.Fprintf(p.Output(), "%s\t%.0f\n", name, float64(repeats*units)/elapsed.Seconds())
	}
	return nil
}
