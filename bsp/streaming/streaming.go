// Package streaming runs programs written in other languages. Each task starts the program as a child
// process and acts for it on its [bsp.Peer], as the child asks over a pair of pipes. docs/streaming.md
// describes that protocol, and package lockstep in bsp/python speaks it.
//
// Because the peer does the work, such a program recovers from failures like one in Go, and package
// bsptest can test it:
//
//	bsptest.Check(t, streaming.Script("kmeans.py"), job, verify)
package streaming

import (
	"path/filepath"

	"github.com/lockstep-bsp/lockstep/bsp"
)

// Script returns the program that runs the script at a local path, in the script's folder. Its #! line
// names its interpreter. If it has none, its name must end in .py, and python3 runs it. A Python script that
// declares its dependencies (PEP 723) runs in a virtual environment instead, which uv makes.
func Script(path string) func(*bsp.Peer) error {
	return func(p *bsp.Peer) error {
		script, err := filepath.Abs(path)
		if err != nil {
			return err
		}
		e, err := enter(p, script)
		if err != nil {
			return err
		}
		defer e.leave()
		c, err := start(p, e)
		if err != nil {
			return err
		}
		defer c.stop()
		return serve(p, c)
	}
}
