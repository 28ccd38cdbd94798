// Probe is a program for tests of bspctl. Its tasks pass numbers round a ring, and each writes a digest of
// all it received, so a lost or repeated superstep changes the output. Its flags make it linger, print or fail.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp"
)

func main() { bsp.Main(run) }

func run(p *bsp.Peer) error {
	flags := flag.NewFlagSet("probe", flag.ContinueOnError)
	var (
		steps   = flags.Int("steps", 3, "run this many supersteps")
		hold    = flags.String("hold", "", "go slowly, and do not end, while this file exists")
		hoard   = flags.Int("hoard", 0, "hold this many MiB")
		say     = flags.String("say", "", "log this, and put it in the summary and the output")
		fail    = flags.String("fail", "", "return this error")
		crash   = flags.String("panic", "", "panic with this")
		file    = flags.String("file", "", "write out this side file")
		env     = flags.String("env", "", "write out this variable")
		setting = flags.String("setting", "", "write out this setting")
	)
	if err := p.ParseFlags(flags); err != nil {
		return err
	}
	if *fail != "" {
		return errors.New(*fail)
	}
	if *crash != "" {
		panic(*crash)
	}
	if *say != "" {
		p.Logf("%s", *say)
		p.Summarize("said", *say)
	}
	defer runtime.KeepAlive(strings.Repeat("x", *hoard<<20))
	digest := ring(p, *steps, *hold)
	p.Count("probes", 1)
	switch {
	case *say != "":
		fmt.Fprintln(p.Output(), *say)
	case *env != "":
		fmt.Fprintf(p.Output(), "%s=%s\n", *env, os.Getenv(*env))
	case *setting != "":
		value, _ := p.Setting(*setting)
		fmt.Fprintf(p.Output(), "%s=%s\n", *setting, value)
	case *file != "":
		return errors.Join(p.Err(), writeSideFile(p, *file))
	default:
		fmt.Fprintf(p.Output(), "%d\t%x\n", p.Rank(), digest)
	}
	return p.Err()
}

func ring(p *bsp.Peer, steps int, hold string) uint64 {
	numbers, digest := bsp.NewQueue[uint64](p, "numbers"), uint64(p.Rank()+1)
	for step := range p.Supersteps(&digest) {
		for _, n := range numbers.All() {
			digest = (digest ^ n>>7) * 0x100000001b3
		}
		for exists(hold) && p.Context().Err() == nil {
			if time.Sleep(50 * time.Millisecond); step < steps {
				break
			}
		}
		if step < steps {
			numbers.Send((p.Rank()+1)%p.Size(), digest+uint64(step))
		}
		p.VoteToHalt()
	}
	return digest
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func writeSideFile(p *bsp.Peer, name string) error {
	path, err := p.SideFile(name)
	if err != nil {
		return err
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	_, err = p.Output().Write(content)
	return err
}
