package command

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/lockstep-bsp/lockstep/bsp/graph/algo"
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
	Name       string `json:"name"`
	ofVertices bool
	inspection
}

func inspectPlan(cmd *cobra.Command, path string, settings []wire.Setting, rows int) error {
	s, submit := &submission{spec: wire.JobSpec{Settings: settings}}, new(cobra.Command)
	s.declare(submit, forwardedFlags()) // for the keys at the top of the plan
	plan, err := s.usePlan(submit, path)
	if err != nil {
		return usageError{err}
	}
	var found planInspection
	err = withInputs(cmd.Context(), s.spec.Inputs, func() error {
		if err := found.read(cmd.Context(), plan, s.spec.Inputs, rows); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return show(cmd, found, found.text())
}

func (p *planInspection) read(ctx context.Context, plan *algo.Plan, all []storage.Input, rows int) (err error) {
	var stored []string
	for _, table := range plan.Tables {
		var inputs []storage.Input
		for _, input := range all {
			if input.Role == table.Role && table.Vertices {
				inputs = append(inputs, storage.Input{URL: input.URL, Role: storage.RoleVertices})
			} else if input.Role == table.Role {
				inputs = append(inputs, storage.Input{URL: input.URL})
			}
		}
		i, err := inspect(ctx, inputs, table.Options, rows)
		if err != nil {
			return fmt.Errorf("%s: %w", table.Name, err)
		}
		for _, name := range i.Properties {
			if !slices.Contains(stored, name) {
				stored = append(stored, name)
			}
		}
		p.Tables = append(p.Tables, tableInspection{table.Name, table.Vertices, i})
	}
	p.Columns, err = plan.Columns(stored)
	return err
}

func (p *planInspection) text() (text string) {
	for _, table := range p.Tables {
		facts := table.text
		if table.ofVertices {
			facts = table.verticesText
		}
		text += fmt.Sprintf("%s\n%s\n", table.Name, facts())
	}
	result := display.NewTable()
	result.Fact("result", strings.Join(p.Columns, ", "))
	return text + result.String()
}

func (i inspection) verticesText() string {
	facts := display.NewTable()
	facts.Fact("columns", strings.Join(append([]string{"id"}, i.Properties...), ", "))
	facts.Fact("ids", i.IDs)
	facts.Fact("vertices", humanize.Comma(i.Vertices))
	return facts.String()
}
