package command

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lockstep-bsp/lockstep/bsp/private/output"
)

var outputFormats = []string{"tsv", "csv", "jsonl", "parquet"}

// unwrittenFormats are extensions with which a user means one file, and would get a folder of TSV parts.
var unwrittenFormats = []string{".json", ".ndjson", ".gz", ".zst", ".zip", ".xlsx"}

func (s *submission) outputFlags() *pflag.FlagSet {
	flags := newFlagSection("Output")
	flags.Func("output", "a folder of parts at this `PATH` or URL; one file if it ends in .tsv, .csv, .jsonl or .parquet; - for standard output",
		func(path string) error { s.spec.Output = path; return nonEmpty(path) })
	flags.Func("output-format", "the `FORMAT` of the parts, or of --output -: tsv (default), csv, jsonl or parquet", func(format string) error {
		s.spec.OutputFormat = strings.ToLower(format)
		if !slices.Contains(outputFormats, s.spec.OutputFormat) {
			return fmt.Errorf("want one of %s", strings.Join(outputFormats, ", "))
		}
		return nil
	})
	flags.BoolVar(&s.spec.Overwrite, "overwrite", false, "replace an earlier job's output, once this one has succeeded, and any file at --report")
	flags.Bool("json", false, "print the job's final status as JSON")
	s.report.declare(flags, "report")
	return flags
}

func (s *submission) checkOutput(cmd *cobra.Command) error {
	spec := &s.spec
	named, single := output.Format(spec.Output)
	switch {
	case spec.Output == "" && spec.OutputFormat != "":
		return errors.New("--output-format needs --output; for standard output, that is --output -")
	case single && spec.OutputFormat != "" && spec.OutputFormat != named:
		return fmt.Errorf("--output %s is named as %s, but --output-format is %s", spec.Output, named, spec.OutputFormat)
	case slices.Contains(unwrittenFormats, strings.ToLower(filepath.Ext(spec.Output))):
		return fmt.Errorf("--output cannot write a %s file; name one that ends in .tsv, .csv, .jsonl or .parquet, or end the name with / for a folder of parts",
			filepath.Ext(spec.Output))
	case spec.Output != "-":
		return nil
	case wantsJSON(cmd):
		return errors.New("--json and --output - both want standard output; for rows in JSON, use --output-format jsonl")
	case spec.OutputFormat == "parquet":
		return errors.New("standard output cannot take Parquet; name a file that ends in .parquet")
	}
	spec.Output, spec.OutputFormat = "", cmp.Or(spec.OutputFormat, "tsv")
	return nil
}
