package command

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/display"
)

// planInspection is what inspect prints of a plan.
type planInspection struct {
	Tables []tableInspection `json:"tables"`
	// Columns are those of the result.
	Columns []string `json:"columns"`
}

type tableInspection struct {
	Name string `json:"name"`
	inspection
}

func inspectPlan(cmd *cobra.Command, path string, settings []wire.Setting, rows int) error {
	s, submit := &submission{spec: wire.JobSpec{Settings: settings}}, new(cobra.Command)
	s.declare(submit, forwardedFlags()) // for the keys at the top of the plan
	plan, err := s.usePlan(submit, path)
	if err != nil {
		return usageError{err}
	}
	files, err := openInspected(cmd.Context(), s.spec.Inputs)
	if err != nil {
		return err
	}
	defer files.close()
	var found planInspection
	var stored []string
	var text strings.Builder
	for _, table := range plan.Tables {
		var inputs []storage.Input
		for _, input := range s.spec.Inputs {
			if input.Role == table.Role && table.Vertices {
				inputs = append(inputs, storage.Input{URL: input.URL, Role: storage.RoleVertices})
			} else if input.Role == table.Role {
				inputs = append(inputs, storage.Input{URL: input.URL})
			}
		}
		i, err := inspect(cmd.Context(), inputs, table.Options, rows)
		if err != nil {
			return fmt.Errorf("%s: %s: %w", path, table.Name, files.named(err))
		}
		for _, name := range i.Properties {
			if !slices.Contains(stored, name) {
				stored = append(stored, name)
			}
		}
		found.Tables = append(found.Tables, tableInspection{table.Name, i})
		if table.Vertices {
			fmt.Fprintf(&text, "%s\n%s\n", table.Name, i.verticesText())
		} else {
			fmt.Fprintf(&text, "%s\n%s\n", table.Name, i.text())
		}
	}
	if found.Columns, err = plan.Columns(stored); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	result := display.NewTable()
	result.Fact("result", strings.Join(found.Columns, ", "))
	return show(cmd, found, text.String()+result.String())
}

func (i inspection) verticesText() string {
	facts := display.NewTable()
	facts.Fact("columns", strings.Join(append([]string{"id"}, i.Properties...), ", "))
	facts.Fact("ids", i.IDs)
	facts.Fact("vertices", humanize.Comma(i.Vertices))
	return facts.String()
}
