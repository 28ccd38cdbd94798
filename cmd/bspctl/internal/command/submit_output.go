package command

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lockstep-bsp/lockstep/bsp/private/output"
	"github.com/lockstep-bsp/lockstep/bsp/private/outputspec"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/display"
)

func (s *submission) outputFlags() *pflag.FlagSet {
	flags := newFlagSection("Output")
	flags.Func("output", "a folder of parts at this `PATH` or URL; one file if it ends in .tsv, .csv, .jsonl, .parquet, .graphml or .gexf; - for standard output",
		func(path string) error { s.spec.Output = path; return nonEmpty(path) })
	flags.Func("edges-output", "write the graph's edges as a table to this `PATH` or URL, a folder or one file as for --output",
		func(path string) error { s.spec.EdgesOutput = path; return nonEmpty(path) })
	flags.Func("output-format", "the `FORMAT` of the parts, or of --output -: tsv (default), csv, jsonl or parquet", func(format string) error {
		s.spec.OutputFormat = strings.ToLower(format)
		if !slices.Contains(output.TableFormats, s.spec.OutputFormat) {
			return fmt.Errorf("want one of %s", strings.Join(output.TableFormats, ", "))
		}
		return nil
	})
	flags.BoolVar(&s.spec.Overwrite, "overwrite", false, "replace an earlier job's output, once this one has succeeded, and any file at --report")
	flags.Bool("json", false, "print the job's final status as JSON")
	s.report.declare(flags, "report")
	return flags
}

// checkOutput settles the outputs. A file has the format of its name, and --output-format is for the others.
func (s *submission) checkOutput(cmd *cobra.Command) error {
	spec := &s.spec
	format := spec.OutputFormat
	if _, single := output.Format(spec.EdgesOutput); spec.EdgesOutput != "" && !single {
		spec.EdgesFormat = format
		if _, single := output.Format(spec.Output); single || spec.Output == "" {
			spec.OutputFormat = ""
		}
	}
	switch named, single := output.Format(spec.Output); {
	case spec.EdgesOutput == "-":
		return errors.New("--edges-output cannot be standard output; name a file or a folder")
	case spec.Output == "" && spec.OutputFormat != "":
		return errors.New("--output-format needs --output, or a folder as --edges-output; for standard output, that is --output -")
	case single && spec.OutputFormat != "" && format != named:
		return fmt.Errorf("--output %s is named as %s, but --output-format is %s", spec.Output, named, format)
	case spec.Output != "-":
	case wantsJSON(cmd):
		return errors.New("--json and --output - both want standard output; for rows in JSON, use --output-format jsonl")
	case format == "parquet" && display.IsTerminal(cmd.OutOrStdout()):
		return errors.New("a terminal cannot show Parquet; redirect standard output, or name a file that ends in .parquet")
	default:
		spec.Output, spec.OutputFormat = "", cmp.Or(format, "tsv")
	}
	// The spec keeps the names as they were typed, since Submit settles them and needs their last slashes.
	settled := *spec
	if err := outputspec.Settle(&settled); err != nil || s.builtin == nil {
		return err
	}
	plan, err := s.builtin.Plan(spec.Settings)
	if err != nil {
		return err
	}
	if plan.Saves() && (spec.Output == "" || outputspec.CheckSave(&settled) != nil) {
		return outputspec.ErrSaveFolder
	}
	return plan.CheckOutput(settled.OutputFormat)
}
