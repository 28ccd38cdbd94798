// Tokenring passes tokens around a ring of tasks. It shows the resumable loop: kill a groom while it
// runs, and the output and the counter come out the same.
//
//	bspctl submit ./tokenring --tasks 4 -- --rounds 1000 --pause 10ms
//
// Every task starts a token. In each round a task adds its rank to the token it holds, writes
// "round<TAB>rank<TAB>the token's origin<TAB>its sum<TAB>the total of the sums seen here" and passes it on.
package main

import (
	"flag"
	"fmt"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp"
)

func main() { bsp.Main(run) }

type token struct{ Origin, Sum int }

func run(p *bsp.Peer) error {
	var flags flag.FlagSet
	rounds := flags.Int("rounds", 10, "how often each token moves")
	pause := flags.Duration("pause", 0, "how long a task holds a token")
	if err := p.ParseFlags(&flags); err != nil {
		return err
	}

	next := (p.Rank() + 1) % p.Size()
	tokens := bsp.NewQueue[token](p, "tokens")
	total := 0
	for round := range p.Supersteps(&total) {
		if round == 0 && *rounds > 0 {
			tokens.Send(next, token{Origin: p.Rank()})
		}
		for _, t := range tokens.All() {
			t.Sum += p.Rank()
			total += t.Sum
			fmt.Fprintf(p.Output(), "%d\t%d\t%d\t%d\t%d\n", round, p.Rank(), t.Origin, t.Sum, total)
			p.Count("hops", 1)
			time.Sleep(*pause)
			if round < *rounds {
				tokens.Send(next, t)
			}
		}
		p.VoteToHalt() // The job goes on while a token is in flight.
	}
	return p.Err()
}
