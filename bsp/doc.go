// Package bsp is what a bulk synchronous parallel program imports.
//
// A job runs one function in each of its tasks, with a [Peer]. Time passes in supersteps: in each, a task
// computes and sends messages on a [Queue], and after the barrier that ends it, it reads those sent to it.
//
//	func main() { bsp.Main(run) }
//
//	func run(p *bsp.Peer) error {
//		ranks := bsp.NewQueue[int](p, "ranks")
//		ranks.SendAll(p.Rank())
//		if err := p.Sync(); err != nil {
//			return err
//		}
//		fmt.Fprintln(p.Output(), "task", p.Rank(), "heard from", ranks.Len())
//		return nil
//	}
//
// After a failure the function runs again from its start. A program that loops with [Peer.Supersteps]
// then skips ahead to its last checkpoint. Either way the job gives the same bytes, provided that the
// function depends on nothing but its input, its arguments and its messages.
//
// Package bsp/graph builds graph programs on this one, and package bsp/bsptest tests programs.
package bsp
