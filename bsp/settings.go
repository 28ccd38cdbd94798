package bsp

import (
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// Args returns the words after "--" on the job's command line.
func (p *Peer) Args() []string { return slices.Clone(p.task().Config().Assignment.Spec.Args) }

// Setting returns the value of a flag that the job was given for its program, such as "undirected" or
// "iterations". If the flag was repeated, it returns the last.
func (p *Peer) Setting(name string) (value string, ok bool) {
	for _, s := range slices.Backward(p.task().Config().Assignment.Spec.Settings) {
		if s.Name == name {
			return s.Value, true
		}
	}
	return "", false
}

// Settings returns all the flags that the job was given for its program, in order, and a repeated one each time.
func (p *Peer) Settings() []wire.Setting {
	return slices.Clone(p.task().Config().Assignment.Spec.Settings)
}

// ParseFlags fills a set of flags from the job's settings of the same names, then from [Peer.Args].
// A word that is not a flag is an error.
// Tasks can share a process, so each needs a set of its own rather than the global one.
func (p *Peer) ParseFlags(flags *flag.FlagSet) error {
	spec := &p.task().Config().Assignment.Spec
	for _, s := range spec.Settings {
		if flags.Lookup(s.Name) == nil {
			continue
		}
		if err := flags.Set(s.Name, s.Value); err != nil {
			return fmt.Errorf("--%s %s: %w", s.Name, s.Value, err)
		}
	}
	// The error is reported once, as the job's, rather than printed by every task.
	flags.Init(flags.Name(), flag.ContinueOnError)
	var usage strings.Builder
	flags.SetOutput(&usage)
	err := flags.Parse(spec.Args)
	if err == nil && flags.NArg() > 0 {
		err = fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	if err != nil {
		usage.Reset()
		flags.PrintDefaults()
		return fmt.Errorf("%w; the program takes:\n%s", err, strings.TrimRight(usage.String(), "\n"))
	}
	return nil
}
