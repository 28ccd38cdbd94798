// Package streaming runs programs written in other languages. Each task starts the program as a child
// process and acts for it on its [bsp.Peer], as the child asks over a pair of pipes. docs/streaming.md
// describes that protocol, and package lockstep in bsp/python speaks it.
//
// Because the peer does the work, such a program recovers from failures like one in Go, and package
// bsptest can test it:
//
//	bsptest.Check(t, streaming.Script("kmeans.py"), job, verify)
package streaming

import "github.com/lockstep-bsp/lockstep/bsp"

// Script returns the program that runs the script at a local path, in the script's folder. Its #! line
// names its interpreter. If it has none, its name must end in .py, and python3 runs it.
func Script(path string) func(*bsp.Peer) error {
	return func(p *bsp.Peer) error {
		c, err := start(p, path)
		if err != nil {
			return err
		}
		defer c.stop()
		return serve(p, c)
	}
}
