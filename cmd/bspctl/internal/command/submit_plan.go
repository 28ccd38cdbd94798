package command

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lockstep-bsp/lockstep/bsp/graph/algo"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/planfile"
)

// usePlan makes the submission that of a plan. The keys at its top set the flags that the command line left alone.
func (s *submission) usePlan(cmd *cobra.Command, path string) (*algo.Plan, error) {
	file, err := planfile.Read(path)
	if err != nil {
		return nil, err
	}
	typed := map[string]bool{}
	cmd.Flags().Visit(func(f *pflag.Flag) { typed[f.Name] = true })
	for _, key := range file.Flags {
		f := cmd.Flags().Lookup(key.Name)
		if f == nil || f.Name == "help" {
			return nil, fmt.Errorf("%s: unknown key %.80q%s", path, key.Name, suggestName(cmd, key.Name))
		}
		if value, _ := pflag.UnquoteUsage(f); value == "PATH" || value == "FILE" {
			key.Value = file.Path(key.Value)
		}
		if typed[f.Name] && !repeatable(f) {
			continue
		}
		if err := cmd.Flags().Set(f.Name, key.Value); err != nil {
			return nil, fmt.Errorf("%s: %w", path, explainFlag(cmd, err))
		}
	}
	spec := &s.spec
	switch {
	case len(spec.Inputs) > 0:
		return nil, fmt.Errorf("%s: a plan's files are the input of each [[edges]] and [[vertices]], and cannot be given elsewhere", path)
	case len(spec.Args)+len(s.env)+len(s.sideFiles) > 0:
		return nil, errors.New("a plan takes no --file, no --env and nothing after --")
	}
	spec.Program.Builtin, spec.Name = algo.PlanJob, cmp.Or(spec.Name, filepath.Base(path))
	spec.Settings, spec.Inputs = append(spec.Settings, file.Settings...), file.Inputs
	s.builtin, s.plan = algo.Job{}, path
	if err := s.builtin.Check(spec.Settings, spec.Inputs); err != nil {
		return nil, err
	}
	plan, err := s.builtin.Plan(spec.Settings)
	spec.BarrierWindow = cmp.Or(spec.BarrierWindow, &plan.BarrierWindow)
	return plan, err
}
