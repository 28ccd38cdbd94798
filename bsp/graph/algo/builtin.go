// Package algo holds the graph programs that are built into bspctl. They use only the public API of
// packages bsp and graph, so each is also an example of a program that a user could write.
package algo

import (
	"flag"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
)

// Builtin describes a program.
type Builtin struct {
	// Name is the word after "bspctl submit".
	Name string
	// Summary is one line for a list, Help explains the result, and Example is a command.
	Summary, Help, Example string
	// BarrierWindow is the program's default for the flag of that name.
	BarrierWindow int
	// Required names the flags that must be given.
	Required []string
	// New declares the program's own flags, and returns the program, closed over their values.
	New func(flags *flag.FlagSet) func(*bsp.Peer) error
}

// traversalWindow lets many barriers share a commit, for programs whose supersteps may be many and tiny.
const traversalWindow = 256

// All returns the built-in programs, in the order in which to list them.
func All() []Builtin {
	return []Builtin{
		pageRankProgram,
		bfsProgram,
		ssspProgram,
		wccProgram,
		cdlpProgram,
		lccProgram,
		trianglesProgram,
		kcoreProgram,
		sccProgram,
		louvainProgram,
		betweennessProgram,
		hitsProgram,
		degreeProgram,
	}
}

// Find returns the built-in program of the given name.
func Find(name string) (Builtin, bool) {
	all := All()
	if i := slices.IndexFunc(all, func(b Builtin) bool { return b.Name == name }); i >= 0 {
		return all[i], true
	}
	return Builtin{}, false
}

// Program returns b as a program that takes its flags from the job.
func (b Builtin) Program() bsp.Program {
	return bsp.Program{BarrierWindow: b.BarrierWindow, Run: func(p *bsp.Peer) error {
		flags := flag.NewFlagSet(b.Name, flag.ContinueOnError)
		run := b.New(flags)
		if err := p.ParseFlags(flags); err != nil {
			return err
		}
		return run(p)
	}}
}
