package bsp

import (
	"os"

	"github.com/lockstep-bsp/lockstep/bsp/internal/solo"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
)

// Program is the code of a job, with its defaults.
type Program struct {
	// Run is called once in each task. If it returns an error, the job fails with that text, the lowest rank's if there
	// are several. The job is tried again only after a panic, or an error that wraps one from [Peer.Files] or [Peer.Err].
	Run func(*Peer) error
	// BarrierWindow lets the tasks run this many supersteps ahead of the Raft log, so that barriers
	// share a commit. It pays when supersteps are shorter than a millisecond, and changes no result.
	// The job's --barrier-window overrides it.
	BarrierWindow int
	// Random declares that the program differs from run to run on purpose, so a recovery simply goes on from the latest
	// checkpoint. Otherwise a recovery checks for undeclared state: it goes on from the checkpoint before the latest, and
	// starts the job again if that does not lead to the same state.
	Random bool
}

// Main is [Program.Main] for a program with no defaults.
func Main(run func(*Peer) error) { Program{Run: run}.Main() }

// Main runs the program and exits. Under `bspctl submit` it runs the tasks that its groom was given.
// Started by itself, it runs the whole job in this process; --help lists the flags for that.
func (p Program) Main() {
	program := worker.Program{Run: func(t *worker.Task) error { return p.Run((*Peer)(t)) }, BarrierWindow: p.BarrierWindow, Random: p.Random}
	if worker.Launched() {
		os.Exit(worker.ServeProcess(program))
	}
	os.Exit(solo.Main(program, os.Args, os.Stdout, os.Stderr))
}
