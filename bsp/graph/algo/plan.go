package algo

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/private/output"
	"github.com/lockstep-bsp/lockstep/bsp/private/savedfile"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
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

// maxSections bounds the tables of each sort, and the steps, so that the summary has room for them all.
const maxSections = 20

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

// sections holds the settings of each table or step of one sort.
type sections [][]wire.Setting

func (plan *Plan) readSections(settings []wire.Setting) error {
	var top []wire.Setting
	sorts := map[string]sections{"edges": nil, "vertices": nil, "step": nil}
	plan.file, settings = take(settings, "file")
	for _, s := range settings {
		words := strings.SplitN(s.Name, ".", 3)
		list, known := sorts[words[0]]
		if !known || len(words) < 3 {
			top = append(top, s)
			continue
		}
		number, _ := strconv.Atoi(words[1])
		if number < 1 || number > maxSections {
			return fmt.Errorf("there is no [[%s]] %.20s: a plan has from 1 to %d", words[0], words[1], maxSections)
		}
		list = append(list, make(sections, max(0, number-len(list)))...)
		list[number-1], sorts[words[0]] = append(list[number-1], wire.Setting{Name: words[2], Value: s.Value}), list
	}
	c := Job{}.choose(&plan.result)
	c.flags.Init("a plan", 0)
	graphio.DeclareFlags(c.flags)
	if err := c.set(top); err != nil {
		return err
	}
	_, shared := take(top, "top")
	for _, sort := range []string{"edges", "vertices"} {
		for i, own := range sorts[sort] {
			table := graph.Table{Name: place(sort, i), Role: fmt.Sprint(sort, ".", i+1), Vertices: sort == "vertices"}
			if err := readTable(&table, shared, own); err != nil {
				return fmt.Errorf("%s: %w", table.Name, err)
			}
			plan.Tables = append(plan.Tables, table)
		}
	}
	for i, own := range sorts["step"] {
		if err := plan.readStep(place("step", i), own); err != nil {
			return fmt.Errorf("%s: %w", place("step", i), err)
		}
	}
	switch {
	case len(sorts["edges"]) == 0:
		return errors.New("a plan needs [[edges]], with an input")
	case !slices.ContainsFunc(plan.stages, func(s *stage) bool { return s.keep == nil }):
		return errors.New(`a plan needs a [[step]] that runs a program, as in run = "wcc"`)
	}
	return plan.check()
}

func place(sort string, i int) string { return fmt.Sprintf("[[%s]] %d", sort, i+1) }

// take returns the values of one setting, with commas between, and the other settings.
func take(settings []wire.Setting, name string) (value string, others []wire.Setting) {
	var values []string
	for _, s := range settings {
		if s.Name == name {
			values = append(values, s.Value)
		} else {
			others = append(others, s)
		}
	}
	return strings.Join(values, ","), others
}

// edgesOnly are the flags for reading that mean nothing to a table of vertices.
var edgesOnly = []string{"undirected", "columns", "kinds", "count-repeats"}

// readTable gives a table its own settings and those at the top of the plan, of which only two are for vertices too.
func readTable(t *graph.Table, shared, own []wire.Setting) (err error) {
	flags := readingFlags("a table of edges")
	flags.String("input", "", "")
	if t.Vertices {
		flags = vertexFlags(flags)
		shared = slices.DeleteFunc(slices.Clone(shared), func(s wire.Setting) bool { return s.Name != "missing" && s.Name != "decimal" })
	}
	for _, s := range own {
		if flags.Lookup(s.Name) == nil {
			return unknownSetting(flags, s.Name)
		}
	}
	if kind, others := take(own, "kind"); kind != "" {
		own = slices.Concat(others, []wire.Setting{{Name: "kinds", Value: kind + "," + kind}})
	}
	t.Options, err = graphio.OptionsOf(slices.Concat(shared, own))
	t.Options.AllProperties = t.Vertices
	return err
}

func vertexFlags(edges *flag.FlagSet) *flag.FlagSet {
	flags := flag.NewFlagSet("a table of vertices", flag.ContinueOnError)
	flags.String("kind", "", "")
	edges.VisitAll(func(f *flag.Flag) {
		if !slices.Contains(edgesOnly, f.Name) {
			flags.Var(f.Value, f.Name, f.Usage)
		}
	})
	return flags
}

func (plan *Plan) readStep(place string, settings []wire.Setting) error {
	names, settings := take(settings, "run")
	if names == "" {
		k, err := readKeep(settings)
		plan.stages = append(plan.stages, &stage{place: place, keep: k})
		return err
	}
	j, err := findPrograms(names)
	if err != nil {
		return fmt.Errorf("run: %w", err)
	}
	if i := slices.IndexFunc(settings, isKeep); i >= 0 {
		return fmt.Errorf("run and %s each need a [[step]] of their own", settings[i].Name)
	}
	var own struct {
		As []string `help:"the names of its columns"`
	}
	c := j.choose(&own)
	if err := c.set(settings); err != nil {
		return err
	}
	if plan.addPrograms(j, c, place); c.has("top") && !slices.ContainsFunc(c.steps, hasRows) {
		return errors.New("this step's rows are vertices, so write top at the top of the plan, before any section")
	}
	if last := plan.last(); len(own.As) > 0 {
		last.as = strings.Split(strings.Join(own.As, ","), ",")
		if has := len(last.step.columns()); len(j) > 1 || len(last.as) > has || slices.Contains(last.as, "") {
			return fmt.Errorf("as: want a name for each column of one program, of which %s has %d", last.program.Name, has)
		}
	}
	return nil
}

// check refuses stages that cannot go together.
func (plan *Plan) check() error {
	if err := plan.checkRows(); err != nil {
		return err
	}
	paths := 0
	for _, s := range plan.stages {
		if s.targeted && !s.hasRows() {
			paths++
		}
		if paths > 1 || paths == 1 && (s.keep != nil || plan.result.Top > 0) {
			return s.located(errOnePath)
		}
	}
	return plan.checkSave()
}

// checkColumns refuses names that clash or are unknown, unless only the files can tell which columns there are.
func (plan *Plan) checkColumns(inputs []storage.Input) error {
	mayBeSaved := slices.ContainsFunc(inputs, func(in storage.Input) bool { return in.URL != wire.Stdin && !savedfile.NamesTable(in.URL) })
	if mayBeSaved || slices.ContainsFunc(plan.Tables, func(t graph.Table) bool { return t.Options.AllProperties }) {
		return nil
	}
	_, err := plan.Columns(nil)
	return err
}

func (s *stage) hasRows() bool { return s.keep == nil && hasRows(s.step) }

func (plan *Plan) last() *stage { return plan.stages[len(plan.stages)-1] }

// checkRows refuses what cannot go with a program whose rows are not vertices, and gives it the job's --top.
func (plan *Plan) checkRows() error {
	i := slices.IndexFunc(plan.stages, (*stage).hasRows)
	if i < 0 {
		return nil
	}
	s := plan.stages[i]
	top, hasTop := optionNamed(s.step.options(), "top")
	switch wanted := plan.result.Top; {
	case s != plan.last():
		return s.located(fmt.Errorf("%s, so it must come last", s.describeRows()))
	case slices.ContainsFunc(plan.stages[:i], func(s *stage) bool { return s.targeted }):
		return s.located(errOnePath)
	case wanted == 0:
		return nil
	case !hasTop:
		return s.located(fmt.Errorf("%s, and --top cannot choose among them; leave it out", s.describeRows()))
	case !top.value.IsZero() && reflect.Indirect(top.value).Int() != int64(wanted):
		return s.located(errors.New("top is given here and for the whole plan; leave one of them out"))
	}
	err := top.set(strconv.Itoa(plan.result.Top))
	if plan.result.Top = 0; err != nil {
		return s.located(fmt.Errorf("--top: %w", err))
	}
	return nil
}

func (s *stage) describeRows() string {
	return fmt.Sprintf("the rows of %s are not vertices but (%s)", s.program.Name, strings.Join(s.wanted(), ", "))
}

// CheckOutput refuses a format that cannot hold the result.
func (plan *Plan) CheckOutput(format string) error {
	if s := plan.last(); s.hasRows() && output.HoldsGraph(format) {
		return fmt.Errorf("%s, which a .%s file cannot hold; name a table as --output, such as a .csv file", s.describeRows(), format)
	}
	return nil
}

func (s *stage) located(err error) error {
	if err == nil || s.place == "" {
		return err
	}
	return fmt.Errorf("%s: %w", s.place, err)
}

// checkRoles refuses a table without files, and files without a table.
func (plan *Plan) checkRoles(inputs []storage.Input) error {
	for _, t := range plan.Tables {
		if t.Name != "" && !slices.ContainsFunc(inputs, func(in storage.Input) bool { return in.Role == t.Role }) {
			return fmt.Errorf("%s has no input", t.Name)
		}
	}
	for _, in := range inputs {
		if !slices.ContainsFunc(plan.Tables, func(t graph.Table) bool { return in.Role == t.Role }) {
			return fmt.Errorf("no table would read %s, whose role is %.80q", in.URL, cmp.Or(in.Role, "input"))
		}
	}
	return nil
}
