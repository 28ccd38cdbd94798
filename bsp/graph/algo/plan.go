package algo

import (
	"fmt"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// A Plan is what a job does, however it was asked for: it reads tables into a graph, takes it through stages, and
// writes one table.
type Plan struct {
	// Tables are read from the job's inputs of their roles.
	Tables []graph.Table
	// BarrierWindow is the greatest that its programs ask for.
	BarrierWindow int

	// file is the name under which errors are reported, if the plan has one.
	file   string
	stages []*stage
	result resultOptions
	// lastLeads is set if the last program decides which rows are the best, and not the first.
	lastLeads bool
	// choices are the flags of the stages, which namesWeights has a say in.
	choices      []*choices
	namesWeights bool
}

type resultOptions struct {
	Top int `least:"1" help:"write only the 'N' best rows by the first column, best first"`
}

// A stage runs a program or keeps some vertices.
type stage struct {
	// place says where a plan has it.
	place string
	// Either a program has a step, with the names that the user gave its first columns,
	program Program
	step    step
	as      []string
	// targeted is set if it was given --target.
	targeted bool
	// or there is a keep.
	keep *keep
}

// Plan checks a job's settings and returns what it will do.
//
// The settings of [PlanJob] are the keys of a plan's file, with dashes for underscores. Those of a table or a step
// have its sort and number in front, as in "edges.1.where" or "step.2.run", and the files of a table are the
// inputs with a role such as "edges.1" or "vertices.1". The setting "file" is the plan's name in errors.
func (j Job) Plan(settings []wire.Setting) (*Plan, error) {
	plan := &Plan{lastLeads: len(j) == 0}
	if len(j) == 0 {
		err := plan.readSections(settings)
		return plan, plan.located(err)
	}
	c := j.choose(&plan.result)
	graphio.DeclareFlags(c.flags)
	if err := c.set(settings); err != nil {
		return nil, err
	}
	var err error
	if plan.Tables, err = graph.TablesOf(settings); err != nil {
		return nil, err
	}
	plan.addPrograms(j, c, "")
	return plan, plan.check()
}

func (plan *Plan) located(err error) error {
	if err == nil || plan.file == "" {
		return err
	}
	if strings.Contains(err.Error(), "pass --") { // On the command line it would hold for every table.
		err = fmt.Errorf("%w\nIn a plan, write such a flag as a key of its section, as in columns = \"from,to\"", err)
	}
	return fmt.Errorf("%s: %w", plan.file, err)
}

func (plan *Plan) addPrograms(j Job, c *choices, place string) {
	if plan.choices = append(plan.choices, c); graph.NamesWeights(plan.Tables) {
		plan.useWeights()
	}
	for i, s := range c.steps {
		if top, ok := optionNamed(s.options(), "top"); ok && !hasRows(s) {
			top.value.SetZero() // It is the job's.
		}
		_, heeds := optionNamed(s.options(), "target")
		plan.stages = append(plan.stages, &stage{place: place, program: j[i], step: s, targeted: heeds && c.has("target")})
	}
	plan.BarrierWindow = max(plan.BarrierWindow, j.barrierWindow())
}

// useWeights is for a user who said what an edge weighs, now or when the graph was saved.
func (plan *Plan) useWeights() {
	plan.namesWeights = true
	for _, c := range plan.choices {
		c.useWeights()
	}
}

func (s *stage) hasRows() bool { return s.keep == nil && hasRows(s.step) }

func (plan *Plan) last() *stage { return plan.stages[len(plan.stages)-1] }

func (s *stage) located(err error) error {
	if err == nil || s.place == "" {
		return err
	}
	return fmt.Errorf("%s: %w", s.place, err)
}

func hasRows(s step) bool {
	_, ok := s.rows()
	return ok
}
