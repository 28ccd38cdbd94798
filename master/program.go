package master

import (
	"fmt"

	"github.com/lockstep-bsp/lockstep/bsp/graph/algo"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// checkProgram refuses a built-in that does not exist, or a setting that it would not heed. Any other program
// gives its settings their meaning itself.
func checkProgram(spec *wire.JobSpec) error {
	if !protocol.IsAlgorithm(spec.Program) {
		return nil
	}
	job, err := algo.Find(spec.Program.Builtin)
	switch {
	case err != nil:
	case len(spec.Args) > 0:
		err = fmt.Errorf("a built-in program takes settings, and no arguments such as %.80q", spec.Args[0])
	default:
		if err = job.Check(spec.Settings, spec.Inputs); err == nil {
			plan, _ := job.Plan(spec.Settings) // Check has made it once.
			err = plan.CheckOutput(spec.OutputFormat)
		}
	}
	if err != nil {
		return invalid("%v", err)
	}
	return nil
}
