package algo

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// What a job's page is told of a plan.

// described returns the plan's stages, with the options that they run with.
func (plan *Plan) described() (stages []wire.Stage) {
	for _, s := range plan.stages {
		if s.keep != nil {
			stages = append(stages, wire.Stage{Name: s.keep.given.Name, Options: []wire.Fact{wire.Fact(s.keep.given)}})
		} else {
			stages = append(stages, wire.Stage{Name: s.program.Name, Options: s.step.inEffect()})
		}
	}
	return stages
}

// inEffect lists the options that are set, by the user or by default.
func (s *stepOf[O, R]) inEffect() (facts []wire.Fact) {
	settled := s.settled()
	if o, ok := any(&settled).(*PageRankOptions); ok && o.stop().tolerance != noTolerance { // Its default depends on others.
		o.Tolerance = new(o.stop().tolerance)
	}
	for _, o := range optionsOf(&settled) {
		if o.value.IsZero() {
			continue
		}
		value := reflect.Indirect(o.value)
		words := []string{fmt.Sprint(value)}
		if value.Kind() == reflect.Slice {
			const most = 100 // which is more than a page has room for
			words = nil
			for i := range min(value.Len(), most) {
				words = append(words, fmt.Sprint(value.Index(i)))
			}
		}
		facts = append(facts, wire.Fact{Name: o.name, Value: strings.Join(words, ", ")})
	}
	return facts
}

// drawn returns the most telling columns of each program, which get a picture each.
func (r *planRun) drawn() (columns []graph.Column) {
	rest := r.columns[len(r.loaded.Columns):]
	for _, s := range r.stages {
		own := rest[:len(s.wanted())]
		if rest = rest[len(own):]; len(own) == 0 || s.targeted { // A search for a target stops short of the other vertices.
			continue
		}
		at := len(columns)
		if r.lastLeads { // The first that ranks the vertices chooses the rows of the page.
			at = 0
		}
		switch both := s.step.equals(); {
		case s.program.Name == degreeProgram.Name && s.as == nil && both: // "in" says too little by itself.
			columns = slices.Insert(columns, at, own[0].As("in-degree"), own[1].As("out-degree"))
		case s.program.Name == degreeProgram.Name && s.as == nil:
			columns = slices.Insert(columns, at, own[0].As("degree"))
		case both:
			columns = slices.Insert(columns, at, own[0], own[1])
		default:
			columns = slices.Insert(columns, at, own[0])
		}
	}
	return columns
}
