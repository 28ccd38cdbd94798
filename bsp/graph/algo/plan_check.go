package algo

// What a plan is refused for before any table is read.

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/private/output"
	"github.com/lockstep-bsp/lockstep/bsp/private/savedfile"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

var errOnePath = errors.New("with --target the rows are those of its paths, so it cannot go with --top, a second search or a later keep")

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

// checkColumns refuses names that clash or are unknown, unless only the files can tell which columns there are.
func (plan *Plan) checkColumns(inputs []storage.Input) error {
	mayBeSaved := slices.ContainsFunc(inputs, func(in storage.Input) bool { return in.URL != wire.Stdin && !savedfile.NamesTable(in.URL) })
	if mayBeSaved || slices.ContainsFunc(plan.Tables, func(t graph.Table) bool { return t.Options.AllProperties }) {
		return nil
	}
	_, err := plan.Columns(nil)
	return err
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

// CheckOutput refuses a format that cannot hold the result.
func (plan *Plan) CheckOutput(format string) error {
	if s := plan.last(); s.hasRows() && output.HoldsGraph(format) {
		return fmt.Errorf("%s, which a .%s file cannot hold; name a table as --output, such as a .csv file", s.describeRows(), format)
	}
	return nil
}
