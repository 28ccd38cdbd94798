package algo

import (
	"cmp"
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// A Job is some programs that run on one load of a graph, and give one table. The job [PlanJob] has none of its
// own, and takes its tables and steps from its settings.
type Job []Program

// PlanJob is the name of the job that runs a plan; see [Job.Plan].
const PlanJob = "plan"

// Find returns the job of the programs in a list such as "pagerank,wcc", or of [PlanJob].
func Find(names string) (job Job, err error) {
	if names == PlanJob {
		return Job{}, nil
	}
	return findPrograms(names)
}

func findPrograms(names string) (job Job, err error) {
	var known []string
	all := Programs()
	for _, program := range all {
		known = append(known, program.Name)
	}
	asked := strings.Split(names, ",")
	for i, name := range asked {
		switch row := slices.Index(known, name); {
		case row < 0:
			return nil, fmt.Errorf("there is no built-in program %.80q; choose from %s", name, strings.Join(known, ", "))
		case slices.Contains(asked[:i], name):
			return nil, fmt.Errorf("%s is named twice, and would give the same columns again", name)
		default:
			job = append(job, all[row])
		}
	}
	return job, nil
}

// Flags returns the job's own flags, which check the values that they are given, and names those that are required.
// A flag goes to every program that has it.
func (j Job) Flags() (flags *flag.FlagSet, required []string) {
	c := j.choose(new(resultOptions))
	c.flags.VisitAll(func(f *flag.Flag) {
		if slices.ContainsFunc(c.shared(f.Name), option.required) {
			required = append(required, f.Name)
		}
	})
	return c.flags, required
}

// Check refuses settings that the job does not have or could not run with, and inputs that it would not read.
func (j Job) Check(settings []wire.Setting, inputs []storage.Input) error {
	plan, err := j.Plan(settings)
	if err != nil {
		return err
	}
	return plan.located(cmp.Or(plan.checkColumns(inputs), plan.checkRoles(inputs)))
}

// Program returns the job as a program that takes its flags from its settings.
func (j Job) Program() bsp.Program {
	return bsp.Program{BarrierWindow: j.barrierWindow(), Run: func(p *bsp.Peer) error {
		plan, err := j.Plan(p.Settings())
		if err != nil {
			return err
		}
		return plan.located(plan.run(p))
	}}
}

func (j Job) barrierWindow() (window int) {
	for _, program := range j {
		window = max(window, program.barrierWindow)
	}
	return window
}
