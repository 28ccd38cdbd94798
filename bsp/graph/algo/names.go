package algo

import (
	"fmt"
	"slices"
	"strings"
)

// A heading is the name of a column in the result, and the one that it would have if no other column wanted that.
type heading struct {
	name, wanted string
	// stored is set for one of a saved graph or of a table of vertices.
	stored bool
}

// Columns returns the names of the result's columns, given those that the tables of vertices add. It fails if two
// would have one name, or if a keep names a column that is not there.
func (plan *Plan) Columns(stored []string) ([]string, error) {
	headings, err := plan.headings(stored)
	if plan.last().hasRows() {
		return plan.last().wanted(), err
	}
	names := []string{"id"}
	for _, h := range headings {
		names = append(names, h.name)
	}
	return names, err
}

// headings names the stored columns and then those of each stage, and tells each keep which it means. Where a step's
// column has the name of another, it gets its program's in front.
func (plan *Plan) headings(stored []string) (headings []heading, err error) {
	uses := map[string]int{"id": 1}
	for _, name := range stored {
		if name == "id" {
			return nil, fmt.Errorf("a table of vertices has a column %q after its first, which is the id; move it to the front or rename it", name)
		}
		headings, uses[name] = append(headings, heading{name, name, true}), 1
	}
	stages := plan.stages
	if last := plan.last(); last.hasRows() { // Its columns are a table of their own.
		stages = stages[:len(stages)-1]
		if names := last.wanted(); len(slices.Compact(slices.Sorted(slices.Values(names)))) < len(names) {
			return nil, last.located(fmt.Errorf("as: the columns would be %s, of which two have one name", strings.Join(names, ", ")))
		}
	}
	for _, s := range stages {
		for _, name := range s.wanted() {
			uses[name]++
		}
	}
	for _, s := range stages {
		if s.keep != nil {
			if err := s.keep.bind(headings); err != nil {
				return nil, s.located(err)
			}
		}
		for i, wanted := range s.wanted() {
			h := heading{name: wanted, wanted: wanted}
			if uses[wanted] > 1 && i >= len(s.as) {
				h.name = s.program.Name + "_" + wanted
			}
			if h.name == "id" || slices.ContainsFunc(headings, func(other heading) bool { return other.name == h.name }) {
				return nil, s.located(fmt.Errorf(`the result has a column %q already; give this one another name, with as = "NAME"`, h.name))
			}
			headings = append(headings, h)
		}
	}
	return headings, nil
}

// wanted returns the names of a stage's columns. One such as component_size follows the name that component is given.
func (s *stage) wanted() (names []string) {
	if s.keep != nil {
		return nil
	}
	columns := s.step.columns()
	for i, c := range columns {
		ending, follows := strings.CutPrefix(c.Name(), columns[0].Name()+"_")
		switch {
		case i < len(s.as):
			names = append(names, s.as[i])
		case follows:
			names = append(names, names[0]+"_"+ending)
		default:
			names = append(names, c.Name())
		}
	}
	return names
}

// label goes before a stage's lines of the summary, if there are others to tell them from.
func (plan *Plan) label(s *stage) string {
	twin := func(other *stage) bool { return other != s && other.program.Name == s.program.Name }
	switch {
	case len(plan.stages) == 1:
		return ""
	case s.keep != nil:
		return "step " + strings.TrimPrefix(s.place, "[[step]] ") + " "
	case slices.ContainsFunc(plan.stages, twin):
		return "step " + strings.TrimPrefix(s.place, "[[step]] ") + " " + s.program.Name + " "
	}
	return s.program.Name + " "
}
