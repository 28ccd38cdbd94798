package algo

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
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

// choices are the flags of some programs, which set the options of a step for each.
type choices struct {
	steps []step
	flags *flag.FlagSet
	given map[string]string
}

// choose also declares the options that own points to, which belong to no program.
func (j Job) choose(own any) *choices {
	var names []string
	c := &choices{given: map[string]string{}}
	for _, program := range j {
		names, c.steps = append(names, program.Name), append(c.steps, program.kernel.newStep())
	}
	c.flags = flag.NewFlagSet(strings.Join(names, ","), flag.ContinueOnError)
	if _, isResult := own.(*resultOptions); !isResult || len(j) == 0 || !hasRows(c.steps[len(j)-1]) {
		c.declare(own, "")
	}
	for i, s := range c.steps {
		if len(j) == 1 {
			c.declare(s.options(), "")
		} else {
			c.declare(s.options(), names[i]+": ")
		}
	}
	return c
}

func (c *choices) declare(options any, prefix string) {
	for _, o := range optionsOf(options) {
		help := prefix + strings.ReplaceAll(o.tag.Get("help"), "'", "`")
		if f := c.flags.Lookup(o.name); f == nil {
			c.flags.Var(&sharedFlag{o}, o.name, help)
		} else {
			shared := f.Value.(*sharedFlag)
			*shared, f.DefValue, f.Usage = append(*shared, o), "", f.Usage+"; "+strings.ReplaceAll(help, "`", "")
		}
	}
}

// shared returns the options behind a flag, if it has any.
func (c *choices) shared(name string) []option {
	if f := c.flags.Lookup(name); f != nil {
		if shared, ok := f.Value.(*sharedFlag); ok {
			return *shared
		}
	}
	return nil
}

// set gives settings to the flags, and refuses those that are unknown, missing or of no effect.
func (c *choices) set(settings []wire.Setting) (err error) {
	for _, s := range settings {
		before, again := c.given[s.Name]
		if c.flags.Lookup(s.Name) == nil {
			return unknownSetting(c.flags, s.Name)
		} else if again && before != s.Value && slices.ContainsFunc(c.shared(s.Name), option.single) {
			return fmt.Errorf("--%s is given twice, as %.80q and %.80q, but takes one value", s.Name, before, s.Value)
		} else if err := c.flags.Set(s.Name, s.Value); err != nil {
			return fmt.Errorf("--%s %.80q: %w", s.Name, s.Value, err)
		}
		c.given[s.Name] = s.Value
	}
	heeds := func(o option) bool { return o.tag.Get("with") == "" || c.has(o.tag.Get("with")) }
	c.flags.VisitAll(func(f *flag.Flag) {
		switch options := c.shared(f.Name); {
		case !c.has(f.Name) && slices.ContainsFunc(options, option.required):
			err = fmt.Errorf("%s needs --%s", c.flags.Name(), f.Name)
		case c.has(f.Name) && len(options) > 0 && !slices.ContainsFunc(options, heeds):
			err = fmt.Errorf("--%s has no effect without --%s: add that, or leave it out", f.Name, options[0].tag.Get("with"))
		}
	})
	if c.has("target") && len(c.shared("target")) > 1 {
		return errOnePath
	}
	for _, s := range c.steps {
		err = cmp.Or(err, checkClashes(s.options()))
	}
	return err
}

func hasRows(s step) bool {
	_, ok := s.rows()
	return ok
}

var errOnePath = errors.New("with --target the rows are those of its paths, so it cannot go with --top, a second search or a later keep")

func (c *choices) has(name string) bool {
	_, given := c.given[name]
	return given
}

// useWeights turns on --weighted for the programs that have it, unless it was given.
func (c *choices) useWeights() {
	if !c.has("weighted") {
		for _, o := range c.shared("weighted") {
			o.value.SetBool(true)
		}
	}
}

func unknownSetting(flags *flag.FlagSet, name string) error {
	var names []string
	flags.VisitAll(func(f *flag.Flag) { names = append(names, f.Name) })
	return fmt.Errorf("%s has no setting %.80q; it has %s", flags.Name(), name, strings.Join(names, ", "))
}

// readingFlags returns the flags that say how to read a table.
func readingFlags(name string) *flag.FlagSet {
	flags := flag.NewFlagSet(name, flag.ContinueOnError)
	graphio.DeclareFlags(flags)
	return flags
}
