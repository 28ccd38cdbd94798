package algo

// Reading the tables and steps of a plan's file from a job's settings.

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// maxSections bounds the tables of each sort, and the steps, so that the summary has room for them all.
const maxSections = 20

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
	flags := flag.NewFlagSet("a table of edges", flag.ContinueOnError)
	graphio.DeclareFlags(flags)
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
