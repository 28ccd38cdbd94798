// Package outputspec says which outputs a job's spec asks for, and refuses those that cannot be written.
//
// It is not for users, and may change in any release.
package outputspec

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/private/output"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/savedfile"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// An ending that starts with a letter is taken for a type of file. But .txt promises no more than the parts hold,
// and .v2 is a version.
var (
	fileEnding   = regexp.MustCompile(`(?i)[^/]\.[a-z][a-z0-9]*$`)
	folderEnding = regexp.MustCompile(`(?i)\.(txt|v[0-9]+)$`)
)

// checkEnding refuses a name with which a user means one file, and would get a folder of parts.
func checkEnding(name string) error {
	if _, single := output.Format(name); single || !fileEnding.MatchString(name) || folderEnding.MatchString(name) {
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
			*name, err = output.Abs(*name)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", what, err)
		}
		named, _ := output.Format(*name)
		*format = cmp.Or(*format, named)
		return nil
	}
	return cmp.Or(settle("output", &spec.Output, &spec.OutputFormat), settle("edges output", &spec.EdgesOutput, &spec.EdgesFormat),
		CheckFormats(spec))
}

// CheckFormats refuses a format that is unknown, or that its output cannot hold.
func CheckFormats(spec *wire.JobSpec) error {
	if named, _ := output.Format(spec.EdgesOutput); output.HoldsGraph(named) {
		return fmt.Errorf("the edges output is a table, and cannot be a .%s file; give that name to --output", named)
	}
	check := func(name, format string) error {
		switch named, single := output.Format(name); {
		case single && format != named && (format != "" || output.HoldsGraph(named)):
			return fmt.Errorf("output %s is named as %s, but its format is %.40q", name, named, format)
		case !single && format != "" && !slices.Contains(output.TableFormats, format):
			return fmt.Errorf("unknown output format %.40q: choose tsv, csv, jsonl or parquet", format)
		}
		return nil
	}
	return cmp.Or(check(spec.Output, spec.OutputFormat), check(spec.EdgesOutput, spec.EdgesFormat))
}

// ErrSaveFolder refuses an output that cannot hold a saved graph.
var ErrSaveFolder = errors.New("a saved graph is a folder with a part for each task: give --output the name of one, " +
	"without a table's ending, and leave out --output-format and --edges-output")

// CheckSave refuses the outputs of a settled spec, if a saved graph cannot be all of them.
func CheckSave(spec *wire.JobSpec) error {
	if _, single := output.Format(spec.Output); single || savedfile.NamesTable(spec.Output) || spec.OutputFormat != "tsv" || spec.EdgesOutput != "" {
		return ErrSaveFolder
	}
	return nil
}

// NeedsGraph reports whether a job has an output that only a graph program can write.
func NeedsGraph(spec *wire.JobSpec) bool {
	return spec.EdgesOutput != "" || output.HoldsGraph(spec.OutputFormat)
}

// TargetsOf returns the outputs of a job. A result that the spec does not name goes to unnamed.
func TargetsOf(spec *wire.JobSpec, job, unnamed string) output.Targets {
	if spec.Output != "" {
		unnamed = spec.Output
	}
	names, formats := []string{unnamed}, []string{spec.OutputFormat, spec.EdgesFormat}
	if spec.EdgesOutput != "" {
		names = append(names, spec.EdgesOutput)
	}
	targets := make(output.Targets, len(names))
	for i, name := range names {
		url, isFolder := name, false
		if _, single := output.Format(strings.TrimSuffix(name, "/")); single {
			url, isFolder = strings.CutSuffix(name, "/")
		}
		targets[i] = output.Target{URL: url, IsFolder: isFolder, PartFormat: formats[i], Job: job, Overwrite: spec.Overwrite, Umask: spec.Umask}
	}
	return targets
}

// Named returns the URLs of the outputs that a spec names.
func Named(spec *wire.JobSpec) (urls []string) {
	for _, t := range TargetsOf(spec, "", "") {
		if t.URL != "" {
			urls = append(urls, t.URL)
		}
	}
	return urls
}

// ErrNoGraph is the failure of a program that was given an output for a graph, and wrote none.
var ErrNoGraph = errors.New("--edges-output and an --output of .graphml or .gexf need a graph program, " +
	"which writes its result with Graph.Write and nothing beside it; give this one a table as its --output")

// Written returns the parts that a finished task wrote, or [ErrNoGraph]. Those that it did not write have no name.
func Written(spec *wire.JobSpec, r *protocol.TaskReport) (result, edges output.Part, err error) {
	if NeedsGraph(spec) && !r.WroteGraph {
		err = ErrNoGraph
	}
	return output.Part{Name: protocol.Clip(r.Part, 32), Size: r.PartSize, Checksum: r.PartChecksum},
		output.Part{Name: protocol.Clip(r.EdgePart, 32), Size: r.EdgePartSize, Checksum: r.EdgePartChecksum}, err
}
