package algo

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// Saving is a step that computes nothing. A job that ends with it has its graph as the result, and not a table.

var saveProgram = Program{
	Name:    "save",
	Summary: "store the built graph, so that later jobs open it at once",
	Help: `The output is a folder that any graph program then takes as its --input, with the same result as from the
tables. It opens fastest with the number of tasks that saved it, which is then the default. After other programs, or as
the last step of a plan, it stores the graph that is left, with their columns and those of the tables of vertices.`,
	Example:  "bspctl submit save --input edges.txt --output graph",
	revision: 1,
	kernel: kernel[struct{}, bool]{
		view:    always[struct{}](graph.Options{}),
		compute: func(*graph.Graph, struct{}) (bool, error) { return true, nil },
		columns: func(struct{}, bool) []graph.Column { return nil },
	},
}

func (s *stage) saves() bool { return s.program.Name == saveProgram.Name }

// Saves reports whether the job's output is a saved graph.
func (plan *Plan) Saves() bool { return plan.last().saves() }

// checkSave refuses what would choose rows, or come after the graph has been saved.
func (plan *Plan) checkSave() error {
	switch i := slices.IndexFunc(plan.stages, (*stage).saves); {
	case i < 0:
		return nil
	case i < len(plan.stages)-1:
		return plan.stages[i].located(errors.New("the saved graph is the job's result, so save must come last"))
	case plan.result.Top > 0:
		return errors.New("save stores every vertex, so --top cannot choose among them; leave it out, or use a plan with a keep")
	}
	if i := slices.IndexFunc(plan.stages, func(s *stage) bool { return s.targeted }); i >= 0 {
		return plan.stages[i].located(fmt.Errorf("with --target %s finds only a path, so it cannot go with save", plan.stages[i].program.Name))
	}
	return nil
}

func (r *planRun) writeSaved() error {
	var kept [][]bool
	for _, s := range r.stages {
		if s.keep != nil {
			kept = append(kept, s.keep.kept)
		}
	}
	return r.loaded.Save(kept, r.columns...)
}
