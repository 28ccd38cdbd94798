package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	_ "github.com/lockstep-bsp/lockstep/bsp/graph/graphio/parquet" // for inspect, the built-in programs and the master
	"github.com/lockstep-bsp/lockstep/bsp/private/spool"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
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
			for _, path := range args {
				inputs = append(inputs, storage.Input{URL: path})
			}
			for _, path := range vertices {
				inputs = append(inputs, storage.Input{URL: path, Role: storage.RoleVertices})
			}
			var found inspection
			err = withInputs(cmd.Context(), inputs, func() (err error) {
				found, err = inspect(cmd.Context(), inputs, opts, rows)
				return err
			})
			if err != nil {
				return err
			}
			return show(cmd, found, found.text())
		},
	}
	input, output := newFlagSection("Input"), newFlagSection("Output")
	input.StringArrayVar(&vertices, "vertices", nil, "add the vertices in the first column of this `FILE`; repeatable")
	declareReading(input, &settings)
	declareWhole(output, &rows, "rows", 0, 1_000_000, "show the first `N` edges")
	declareJSON(output)
	addFlagSections(cmd, input, output)
	return cmd
}

// withInputs gives inputs their full URLs, and calls read. Standard input is copied to a file, to be read more than once.
func withInputs(ctx context.Context, inputs []storage.Input, read func() error) (err error) {
	var stdin string
	if slices.ContainsFunc(inputs, isStdin) {
		file, _, err := spool.Copy(ctx, os.Stdin)
		if err != nil {
			return err
		}
		defer file.Close()
		stdin = fmt.Sprint("/dev/fd/", file.Fd())
	}
	for i := range inputs {
		if isStdin(inputs[i]) {
			inputs[i].URL = stdin
		} else if inputs[i].URL, err = storage.Abs(inputs[i].URL); err != nil {
			return err
		} else if storage.Scheme(inputs[i].URL) == "groom" {
			return fmt.Errorf("only a job can read %s; inspect the file on its groom, by its path there", inputs[i].URL)
		}
	}
	if err = read(); err != nil && stdin != "" {
		return errors.New(strings.ReplaceAll(err.Error(), stdin, "standard input"))
	}
	return err
}
