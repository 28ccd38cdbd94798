package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	_ "github.com/lockstep-bsp/lockstep/bsp/graph/graphio/parquet" // for inspect, the built-in programs and the master
	"github.com/lockstep-bsp/lockstep/bsp/private/spool"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/census"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/daemon"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/display"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/planfile"
)

func newInspect() *cobra.Command {
	var (
		settings []wire.Setting
		vertices []string
		rows     = 10
	)
	cmd := &cobra.Command{
		Use:   "inspect FILE... [flags]",
		Short: "Show how a graph file would be read, without running a job",
		Long: `Read files, folders or globs as a job would, and show what was understood: the format, the columns,
the direction, the kind of ids, the counts, and the first edges. It fails where a job would. For a plan,
a .toml file, it shows that of each table, and the columns of the result. For a saved graph it shows what
that holds, and compares all its bytes with their checksums.`,
		Example: `  bspctl inspect edges.csv
  bspctl inspect flights.csv --columns origin,dest,miles --json
  bspctl inspect rings.toml`,
		Args: func(cmd *cobra.Command, args []string) error { return takes("FILE")(cmd, args[:min(len(args), 1)]) },
		RunE: func(cmd *cobra.Command, args []string) error {
			if planfile.Named(args[0]) {
				if len(args)+len(vertices) > 1 {
					return usagef("a plan names its own files, so it is inspected alone")
				}
				return inspectPlan(cmd, args[0], settings, rows)
			}
			opts, err := readingOptions(cmd, settings)
			if err != nil {
				return usageError{err}
			}
			var inputs []storage.Input
			for i, typed := range append(args, vertices...) {
				if inputs = append(inputs, storage.Input{URL: typed}); i >= len(args) {
					inputs[i].Role = storage.RoleVertices
				}
			}
			files, err := openInspected(cmd.Context(), inputs)
			if err != nil {
				return err
			}
			defer files.close()
			found, err := inspect(cmd.Context(), inputs, opts, rows)
			if err != nil {
				return files.named(err)
			}
			return show(cmd, found, found.text())
		},
	}
	input, output := newFlagSection("Input"), newFlagSection("Output")
	input.StringArrayVar(&vertices, "vertices", nil, "add the vertices in the first column of this `FILE`")
	declareReading(input, &settings)
	output.Func("rows", "show the first `N` edges (default 10)", whole(0, 1_000_000, func(n int) { rows = n }))
	output.Bool("json", false, "print JSON")
	addFlagSections(cmd, input, output)
	return cmd
}

// inspected holds the copy of standard input, if an inspection reads that.
type inspected struct{ stdin *os.File }

// openInspected gives inputs their full URLs.
func openInspected(ctx context.Context, inputs []storage.Input) (files inspected, err error) {
	if slices.ContainsFunc(inputs, isStdin) {
		if files.stdin, _, err = spool.Copy(ctx, os.Stdin); err != nil {
			return files, err
		}
	}
	for i := range inputs {
		if isStdin(inputs[i]) {
			inputs[i].URL = files.stdinURL()
		} else if inputs[i].URL, err = storage.Abs(inputs[i].URL); err != nil {
			return files, err
		} else if storage.Scheme(inputs[i].URL) == "groom" {
			return files, fmt.Errorf("only a job can read %s; inspect the file on its groom, by its path there", inputs[i].URL)
		}
	}
	return files, nil
}

func (f inspected) stdinURL() string { return fmt.Sprint("/dev/fd/", f.stdin.Fd()) }

func (f inspected) named(err error) error {
	if f.stdin == nil {
		return err
	}
	return errors.New(strings.ReplaceAll(err.Error(), f.stdinURL(), "standard input"))
}

func (f inspected) close() { _ = f.stdin.Close() } // It was only read, or is nil.

// inspection is what inspect prints.
type inspection struct {
	Format     string `json:"format"`
	Columns    string `json:"columns"`
	Undirected bool   `json:"undirected"`
	IDs        string `json:"ids"`
	Weighted   bool   `json:"weighted"`
	// WeightFault is why the algorithms that use weights would fail.
	WeightFault string `json:"weight_fault,omitempty"`
	Listed      int64  `json:"listed_edges"`
	// Partial is set if the four counts cover only the start of the input.
	Partial  bool           `json:"partial"`
	Vertices int64          `json:"vertices"`
	Edges    int64          `json:"edges"`
	Repeats  int64          `json:"repeated_edges"`
	Loops    int64          `json:"self_loops"`
	Facts    []graphio.Fact `json:"facts"`
	First    []census.Edge  `json:"first"`
	// Properties are the further columns of a table of vertices, or those of a saved graph.
	Properties []string         `json:"properties,omitempty"`
	Saved      *savedInspection `json:"saved,omitempty"`
}

// inspect reads weights if it can. Most algorithms never look at them, so bad ones are no reason to fail.
func inspect(ctx context.Context, inputs []storage.Input, opts graphio.Options, rows int) (inspection, error) {
	if saved, err := inspectSaved(ctx, inputs, opts); saved != nil || err != nil {
		return *cmp.Or(saved, &inspection{}), err
	}
	opts.Weights = graphio.OptionalWeights
	found, weightFault := census.Inspect(ctx, daemon.Files(), inputs, opts, rows)
	var i inspection
	if weightFault != nil {
		opts.Weights, i.WeightFault = graphio.IgnoreWeights, weightFault.Error()
		var err error
		if found, err = census.Inspect(ctx, daemon.Files(), inputs, opts, rows); err != nil {
			return i, err
		}
	}
	i.Undirected, i.Weighted, i.IDs, i.Facts, i.First = found.Undirected, found.Weighted, "integers", found.Facts(), found.First
	i.Listed, i.Partial, i.Properties = found.Listed, found.Partial, found.Properties
	i.Vertices, i.Edges, i.Repeats, i.Loops = found.Vertices, found.Edges, found.Repeats, found.Loops
	if found.TextIDs {
		i.IDs = "text"
	}
	for _, fact := range i.Facts {
		switch fact.Name {
		case "format":
			i.Format = fact.Value
		case "columns":
			i.Columns = fact.Value
		}
	}
	return i, nil
}

func (i inspection) text() string {
	facts := display.NewTable()
	for _, fact := range i.Facts {
		facts.Fact(fact.Name, fact.Value)
	}
	facts.Fact("ids", i.IDs)
	if i.WeightFault != "" {
		name := "weights"
		for line := range strings.SplitSeq("unusable: "+i.WeightFault, "\n") {
			facts.Fact(name, line)
			name = ""
		}
	} else if !i.Weighted {
		facts.Fact("weights", "none")
	}
	if i.Partial {
		facts.Fact("listed edges", fmt.Sprintf("%s; the counts below stop after %s",
			humanize.Comma(i.Listed), humanize.Comma(census.Limit)))
	}
	facts.Fact("vertices", humanize.Comma(i.Vertices))
	facts.Fact("edges", humanize.Comma(i.Edges))
	facts.Fact("repeated edges", humanize.Comma(i.Repeats))
	facts.Fact("self loops", humanize.Comma(i.Loops))
	if len(i.First) == 0 {
		return facts.String()
	}
	width := 2
	if i.Weighted {
		width = 3
	}
	edges := display.NewTable([]any{"SOURCE", "TARGET", "WEIGHT"}[:width]...)
	for _, e := range i.First {
		edges.Row([]any{visible(e.Source), visible(e.Target), e.Weight}[:width]...)
	}
	return facts.String() + "\n" + edges.String()
}

// visible quotes an id whose spaces would not show in a table.
func visible(id string) string {
	if strings.TrimSpace(id) != id {
		return strconv.Quote(id)
	}
	return id
}
