package output

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// TableFormats are the formats that a table can have, as one file or as parts.
var TableFormats = []string{"tsv", "csv", "jsonl", "parquet"}

// HoldsGraph reports whether a format is for a whole graph, and not for a table.
func HoldsGraph(format string) bool { return format == "graphml" || format == "gexf" }

// Format says what an output's name asks for. A name that ends in a format is a single file of it; any other,
// and so one that ends in a slash, is a folder of "tsv" parts.
func Format(name string) (format string, single bool) {
	format = strings.ToLower(strings.TrimPrefix(path.Ext(name), "."))
	if slices.Contains(TableFormats, format) || HoldsGraph(format) {
		return format, true
	}
	return "tsv", false
}

// Abs is [storage.Abs] for the name of an output. It keeps a last slash that stops the name from asking for a file.
func Abs(name string) (string, error) {
	url, err := storage.Abs(name)
	_, wasSingle := Format(name)
	if _, single := Format(url); single && !wasSingle {
		url += "/"
	}
	return url, err
}

// An ending that starts with a letter is taken for a type of file. But .txt promises no more than the parts hold,
// and .v2 is a version.
var (
	fileEnding   = regexp.MustCompile(`(?i)[^/]\.[a-z][a-z0-9]*$`)
	folderEnding = regexp.MustCompile(`(?i)\.(txt|v[0-9]+)$`)
)

// checkEnding refuses a name with which a user means one file, and would get a folder of parts.
func checkEnding(name string) error {
	if _, single := Format(name); single || !fileEnding.MatchString(name) || folderEnding.MatchString(name) {
		return nil
	}
	if found, err := os.Stat(name); err == nil && found.IsDir() { // such as one from mktemp
		return nil
	}
	return fmt.Errorf("cannot write a %s file; name one that ends in .tsv, .csv, .jsonl or .parquet "+
		"(or, for --output, .graphml or .gexf), or end the name with / for a folder of parts", path.Ext(name))
}

// Settle makes the names of a spec's outputs absolute, gives each the format that it asks for unless it has one,
// and refuses those that cannot be written. It is for the process in which the user named them.
func Settle(spec *wire.JobSpec) error {
	settle := func(what string, name, format *string) (err error) {
		if *name == "" {
			return nil
		}
		if err = checkEnding(*name); err == nil {
			*name, err = Abs(*name)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", what, err)
		}
		named, _ := Format(*name)
		*format = cmp.Or(*format, named)
		return nil
	}
	return cmp.Or(settle("output", &spec.Output, &spec.OutputFormat), settle("edges output", &spec.EdgesOutput, &spec.EdgesFormat),
		CheckFormats(spec))
}

// CheckFormats refuses a format that is unknown, or that its output cannot hold.
func CheckFormats(spec *wire.JobSpec) error {
	if named, _ := Format(spec.EdgesOutput); HoldsGraph(named) {
		return fmt.Errorf("the edges output is a table, and cannot be a .%s file; give that name to --output", named)
	}
	check := func(name, format string) error {
		switch named, single := Format(name); {
		case single && format != named && (format != "" || HoldsGraph(named)):
			return fmt.Errorf("output %s is named as %s, but its format is %.40q", name, named, format)
		case !single && format != "" && !slices.Contains(TableFormats, format):
			return fmt.Errorf("unknown output format %.40q: choose tsv, csv, jsonl or parquet", format)
		}
		return nil
	}
	return cmp.Or(check(spec.Output, spec.OutputFormat), check(spec.EdgesOutput, spec.EdgesFormat))
}

// NeedsGraph reports whether a job has an output that only a graph program can write.
func NeedsGraph(spec *wire.JobSpec) bool {
	return spec.EdgesOutput != "" || HoldsGraph(spec.OutputFormat)
}
