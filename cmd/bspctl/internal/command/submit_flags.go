package command

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/private/machine"
	"github.com/lockstep-bsp/lockstep/bsp/private/output"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// declare gives cmd the flags of a job, along with own, which are the program's.
func (s *submission) declare(cmd *cobra.Command, own *flag.FlagSet) {
	program := pflag.NewFlagSet("Flags for the program", pflag.ContinueOnError)
	forward(program, own, &s.spec.Settings)
	addFlagSections(cmd, program, s.inputFlags(), s.outputFlags(), s.jobFlags())
	offer(cmd, "output-format", output.TableFormats...)
	offer(cmd, "priority", priorityNames()...)
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		switch _, unknown := errors.AsType[*pflag.NotExistError](err); {
		case unknown && s.spec.Program.Builtin == "":
			return fmt.Errorf("%w; name a built-in program first, or put an executable's own flags after --%s", err, suggestFlag(cmd, err))
		case unknown && suggestFlag(cmd, err) == "":
			return fmt.Errorf("%w: %s does not use it", err, cmd.Name())
		}
		return explainFlag(cmd, err)
	})
}

func (s *submission) inputFlags() *pflag.FlagSet {
	flags := newFlagSection("Input")
	input := func(role string) func(string) error {
		return func(path string) error {
			s.spec.Inputs = append(s.spec.Inputs, storage.Input{URL: path, Role: role})
			return nonEmpty(path)
		}
	}
	flags.Func("input", "a file, folder or glob at this `PATH` or URL, or - for standard input; repeatable", input(""))
	flags.Func("vertices", "add the vertices in the first column of this `FILE`; repeatable", input(storage.RoleVertices))
	declareReading(flags, &s.spec.Settings)
	return flags
}

func (s *submission) jobFlags() *pflag.FlagSet {
	flags, spec := newFlagSection("Job"), &s.spec
	declareCluster(flags)
	flags.BoolVar(&s.detach, "detach", false, "print the job's ID and return, leaving it to the cluster")
	flags.StringVar(&spec.Name, "name", "", "the job's `NAME` in listings (default the program's)")
	declareWhole(flags, &spec.Tasks, "tasks", 1, wire.MaxTasks, "cut the input into `N` splits (default one per groom, fewer for a small input)")
	flags.Func("memory", "the `SIZE` that each task may use, such as 2GiB",
		func(size string) (err error) { spec.Memory, err = machine.ParseSize(size); return err })
	flags.Func("priority", "its `LEVEL` among waiting jobs: very-low, low, normal (default), high or very-high",
		func(name string) error { return spec.Priority.UnmarshalText([]byte(name)) })
	flags.StringVar(&spec.Queue, "queue", "", "wait in the queue of this `NAME`")
	flags.Func("checkpoint-every", "take a checkpoint every `N` supersteps, or none for 0 (default spaced by their cost)",
		whole(0, unbounded, func(n int) { spec.CheckpointEvery = cmp.Or(n, wire.NoCheckpoints) }))
	flags.Func("barrier-window", "let tasks run `N` supersteps ahead of the log (default the program's own)",
		whole(0, unbounded, func(n int) { spec.BarrierWindow = &n }))
	declareWhole(flags, &spec.MaxAttempts, "max-attempts", 1, unbounded, "give up after `N` failed attempts in a row (default 4, or as the cluster says)")
	flags.DurationVar(&spec.SuperstepTimeout, "superstep-timeout", 0, "fail, with its stacks, if a task computes for this `TIME` without a barrier")
	if spec.Program.Builtin == "" {
		flags.StringArrayVar(&s.sideFiles, "file", nil, "ship the file or folder at this `PATH` to every task; repeatable")
		// It is checked later, since the error of a flag would show the value.
		flags.StringArrayVar(&s.env, "env", nil, "set a `VARIABLE` as NAME=value, or pass on the groom's as NAME; repeatable")
	}
	return flags
}

// forwardedFlags are the graph flags that an executable is given as settings, to use or not.
func forwardedFlags() *flag.FlagSet {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.String("source", "", "the `ID` of the vertex to start from; repeatable")
	flags.Uint("top", 0, "write only the `N` best rows")
	flags.Uint("iterations", 0, "run `N` iterations")
	flags.Float64("damping", 0, "the damping factor `D`")
	return flags
}

// declareReading adds the flags that say how to read a graph. Those given are appended to settings.
func declareReading(flags *pflag.FlagSet, settings *[]wire.Setting) {
	reading := flag.NewFlagSet("", flag.ContinueOnError)
	graphio.DeclareFlags(reading)
	forward(flags, reading, settings)
	flags.BoolFunc("no-header", "the first row is an edge", func(text string) error {
		none, err := strconv.ParseBool(text)
		*settings = append(*settings, wire.Setting{Name: "header", Value: strconv.FormatBool(!none)})
		return err
	})
}

// readingOptions checks and returns what the flags of [declareReading] said.
func readingOptions(cmd *cobra.Command, settings []wire.Setting) (graphio.Options, error) {
	if cmd.Flags().Changed("header") && cmd.Flags().Changed("no-header") {
		return graphio.Options{}, errors.New("--header and --no-header contradict each other")
	}
	return graphio.OptionsOf(settings)
}

// check refuses flags that cannot go together, and completes the spec.
func (s *submission) check(cmd *cobra.Command) error {
	spec := &s.spec
	if _, err := readingOptions(cmd, spec.Settings); err != nil {
		return err
	}
	if s.builtin != nil {
		if err := s.builtin.Check(spec.Settings, spec.Inputs); err != nil {
			return err
		}
	}
	if s.detach && profileOf(cmd) == "" {
		return fmt.Errorf("--detach needs a cluster, since an embedded job ends with this command; name one with --cluster or %s", clusterVariable)
	}
	if s.detach && s.report.path != "" {
		return errors.New("--detach returns before there is anything to --report; use bspctl job wait ID --report later")
	}
	if spec.SuperstepTimeout < 0 {
		return errors.New("--superstep-timeout cannot be negative")
	}
	for _, word := range s.env {
		if strings.Contains(word, "=") {
			s.variables = append(s.variables, word)
		} else {
			spec.Env = append(spec.Env, strings.FieldsFunc(word, func(r rune) bool { return r == ',' })...)
		}
	}
	if err := protocol.CheckVariables(s.variables); err != nil {
		return fmt.Errorf("--env: %w", err)
	}
	names := map[string]bool{}
	for _, path := range s.sideFiles {
		if names[filepath.Base(path)] {
			return fmt.Errorf("two side files are named %s, and tasks find them by name", filepath.Base(path))
		}
		names[filepath.Base(path)] = true
	}
	spec.Name = cmp.Or(spec.Name, spec.Program.Builtin, filepath.Base(s.executable))
	if err := s.checkOutput(cmd); err != nil {
		return err
	}
	if err := s.spareOwnFiles(cmd.Context()); err != nil {
		return err
	}
	s.report.overwrite = spec.Overwrite
	return s.report.check()
}

func priorityNames() []string {
	var names []string
	for p := wire.VeryLow; p <= wire.VeryHigh; p++ {
		names = append(names, p.String())
	}
	return names
}
