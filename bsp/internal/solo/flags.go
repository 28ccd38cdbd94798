package solo

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"github.com/lockstep-bsp/lockstep/bsp/private/machine"
	"github.com/lockstep-bsp/lockstep/bsp/private/outputspec"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// parseFlags reads the flags of `bspctl submit` that make sense without a cluster. It prints its own errors.
func (j *Job) parseFlags(args []string, stderr io.Writer) error {
	spec := &j.Spec
	*spec = wire.JobSpec{CheckpointEvery: wire.NoCheckpoints, NoPreview: true}
	flags := flag.NewFlagSet(args[0], flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Usage = func() {
		fmt.Fprintf(stderr, "Usage: %s [flags] [-- ARGS]\n\nRuns this Lockstep program in one process. "+
			"For a cluster, remote files and recovery, use `bspctl submit`.\n\n", filepath.Base(args[0]))
		flags.PrintDefaults()
	}

	flags.Func("tasks", "the `number` of tasks (default 1, or a saved graph's)", func(text string) (err error) {
		if spec.Tasks, err = strconv.Atoi(text); err != nil || spec.Tasks < 1 || spec.Tasks > wire.MaxTasks {
			return fmt.Errorf("want a number from 1 to %d", wire.MaxTasks)
		}
		return nil
	})
	flags.Func("memory", "the `size` that each task may use, such as 2GiB (default: its share of the machine's)", func(text string) (err error) {
		spec.Memory, err = machine.ParseSize(text)
		return err
	})
	input := func(role string) func(string) error {
		return func(path string) error {
			url, err := storage.Abs(path)
			spec.Inputs = append(spec.Inputs, storage.Input{URL: url, Role: role})
			return err
		}
	}
	flags.Func("input", "a file, folder or glob `path` to read; repeatable", input(""))
	flags.Func("vertices", "a `file` that lists a graph's vertices", input(storage.RoleVertices))
	flags.Func("output", "the `path` of a folder or file to write (default: standard output)", func(path string) error {
		if spec.Output, spec.OutputFormat = path, ""; path == "-" {
			spec.Output, spec.OutputFormat = "", "tsv"
		}
		return settle(spec, path)
	})
	flags.Func("edges-output", "the `path` of a folder or file for a graph's edges", func(path string) error {
		if spec.EdgesOutput, spec.EdgesFormat = path, ""; path == "-" {
			return errors.New("name a file or a folder")
		}
		return settle(spec, path)
	})
	flags.BoolVar(&spec.Overwrite, "overwrite", false, "replace an earlier output")
	flags.Func("file", "a side `file`; repeatable", func(path string) error {
		j.SideFiles[filepath.Base(path)] = path
		_, err := os.Stat(path)
		return err
	})

	setting := func(name string) func(string) error {
		return func(value string) error {
			spec.Settings = append(spec.Settings, wire.Setting{Name: name, Value: value})
			return nil
		}
	}
	const passedOn = "passed to the program, as by bspctl submit"
	for _, name := range []string{"source", "top", "iterations", "damping", "format", "columns", "separator", "decimal", "skip", "kinds", "missing", "where"} {
		flags.Func(name, passedOn, setting(name))
	}
	for _, name := range []string{"undirected", "header", "literal-quotes", "backslash-quotes", "count-repeats"} {
		flags.BoolFunc(name, passedOn, setting(name))
	}
	flags.BoolFunc("no-header", passedOn, func(text string) error {
		none, err := strconv.ParseBool(text)
		return errors.Join(err, setting("header")(strconv.FormatBool(!none)))
	})

	err := flags.Parse(args[1:])
	spec.Args = flags.Args()
	return err
}

// settle checks the output that a flag has just named.
func settle(spec *wire.JobSpec, path string) error {
	settled := *spec
	_, err := storage.Abs(path)
	return cmp.Or(err, outputspec.Settle(&settled))
}
