package algo

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
)

// planRun is one task's run of a plan.
type planRun struct {
	*Plan
	// views has one for each stage, and one more for the result.
	views    []graph.Options
	loaded   *graph.Loaded
	headings []heading

	// g and columns are what the first passed stages have made of the view seen.
	g       *graph.Graph
	columns []graph.Column
	seen    graph.Options
	passed  int
}

// run takes the stages as turns of one loop, so that a recovery finds the results of those that had finished in a
// checkpoint. The subgraphs follow from those results, and are made again.
func (plan *Plan) run(p *bsp.Peer) (err error) {
	if err := plan.CheckOutput(p.OutputFormat()); err != nil {
		return err
	}
	if named, err := graph.SavedWithWeights(p, plan.Tables); err != nil {
		return err
	} else if named {
		plan.useWeights()
	}
	p.Stages(plan.described()...)
	r := &planRun{Plan: plan, views: plan.views(graph.WritesEdges(p))}
	var results []any
	for _, s := range plan.stages {
		if p.DependOn(fmt.Append(nil, s.program.Name, s.program.revision)); s.keep != nil {
			results = append(results, &s.keep.kept)
		} else {
			results = append(results, s.step.result())
		}
	}
	if plan.Saves() {
		r.loaded, err = graph.LoadToSave(p, plan.Tables, r.views...)
	} else {
		r.loaded, err = graph.LoadTables(p, plan.Tables, r.views...)
	}
	if err != nil {
		return err
	}
	if err := r.resolveIDs(); err != nil {
		return err
	}
	var stored []string
	for _, c := range r.loaded.Columns {
		stored = append(stored, c.Name())
	}
	if r.headings, err = plan.headings(stored); err != nil {
		return err
	}
	for i := range p.Supersteps(results...) {
		p.Phase(bsp.Compute)
		p.BeginStage(i)
		if err = r.runStage(i); err != nil || i == len(plan.stages)-1 {
			break
		}
	}
	if err := cmp.Or(p.Err(), err); err != nil {
		return err
	}
	p.BeginStage(len(plan.stages))
	if err := r.reach(len(plan.stages)); err != nil {
		return err
	}
	return r.write()
}

// views gives a keep, and the result, the view of a program beside it, which then need not be made twice.
// Edges that are written are as the input has them, with the weights that the first program used, or else those named.
func (plan *Plan) views(writesEdges bool) []graph.Options {
	first := slices.IndexFunc(plan.stages, func(s *stage) bool { return s.keep == nil })
	view, written := plan.stages[first].step.view(), graph.Options{}
	var views []graph.Options
	for _, s := range plan.stages {
		if s.keep == nil {
			view = s.step.view()
		}
		if views = append(views, view); view.Weights > written.Weights {
			written.Weights, written.SumRepeats = view.Weights, view.SumRepeats
		}
	}
	if writesEdges {
		view = weightedIf(written.Weights == graphio.IgnoreWeights && plan.namesWeights, written)
	}
	return append(views, view)
}

func (r *planRun) runStage(i int) error {
	if err := r.reach(i); err != nil {
		return err
	}
	s, p := r.stages[i], r.g.Peer()
	say := func(name, value string) { p.Summarize(r.label(s)+name, value) }
	if s.keep == nil {
		return s.located(s.step.run(r.g, say))
	}
	if err := s.keep.choose(r.g, r.columns, r.decimalMark()); err != nil {
		return s.located(err)
	}
	say("kept", strconv.Itoa(countVertices(r.g, func(v graph.Vertex) bool { return s.keep.kept[v] })))
	return nil
}

// decimalMark is that of the numbers in the text columns of the tables of vertices.
func (plan *Plan) decimalMark() byte {
	if slices.ContainsFunc(plan.Tables, func(t graph.Table) bool { return t.Vertices && t.Options.Decimal == ',' }) {
		return ','
	}
	return '.'
}

// reach makes the graph and the columns that stage i is to see. It is collective.
func (r *planRun) reach(i int) (err error) {
	if r.g == nil || !sameView(r.seen, r.views[i]) {
		r.seen, r.columns, r.passed = r.views[i], slices.Clone(r.loaded.Columns), 0
		if r.g, err = r.loaded.View(i); err != nil {
			return err
		}
	}
	for _, s := range r.stages[r.passed:i] {
		if s.hasRows() {
			break
		} else if s.keep == nil {
			for _, c := range s.step.columns() {
				r.columns = append(r.columns, c.As(r.headings[len(r.columns)].name))
			}
			continue
		}
		parent := r.g
		sub, origin := graph.Subgraph(parent, s.keep.kept)
		for k, c := range r.columns {
			r.columns[k] = c.Of(parent, origin)
		}
		r.g = sub
	}
	r.passed = i
	return nil
}

func sameView(a, b graph.Options) bool {
	return a.Weights == b.Weights && a.SumRepeats == b.SumRepeats && a.Undirected == b.Undirected && a.DropLoops == b.DropLoops
}

func (r *planRun) writeRows(s *stage) error {
	n, _ := s.step.rows()
	r.g.Peer().Summarize("rows", strconv.Itoa(bsp.AllReduce(r.g.Peer(), n, bsp.Sum)))
	columns := s.step.columns()
	for i, name := range s.wanted() {
		columns[i] = columns[i].As(name)
	}
	return r.g.WriteRows(n, columns[0], columns[1:]...)
}

// oneTable is the number of vertices that a person is shown in one table.
const oneTable = 20

func (r *planRun) write() error {
	g, p, all := r.g, r.g.Peer(), r.columns
	if p.Phase(bsp.Write); r.last().hasRows() {
		return r.writeRows(r.last())
	} else if r.Saves() {
		g.Show(nil, r.drawn()...)
		return r.writeSaved()
	}
	writePath := func(path []graph.Key) error {
		g.ShowPath(path, all, r.drawn()...)
		return g.WritePath(path, all...)
	}
	var previews [][]graph.Column // what is most telling of each program
	var leading graph.Column
	rest := all[len(r.loaded.Columns):]
	for _, s := range r.stages {
		if s.keep != nil {
			continue
		}
		if path := s.step.path(); path != nil {
			return writePath(path)
		}
		own := rest[:len(s.wanted())]
		if rest = rest[len(own):]; previews == nil || r.lastLeads {
			leading = own[0]
		}
		if previews = append(previews, own); s.step.equals() && g.Vertices() > oneTable {
			previews = append(previews, []graph.Column{own[1], own[0]})
		}
	}
	if r.result.Top > 0 {
		return writePath(graph.Top(g, leading, r.result.Top))
	}
	switch g.Show(all, r.drawn()...); {
	case p.OutputFormat() != "":
		return g.Write(all[0], all[1:]...)
	case r.lastLeads:
		return g.WritePath(graph.Top(g, leading, oneTable), all...)
	}
	for i, columns := range previews {
		if i > 0 && p.Rank() == 0 {
			fmt.Fprintln(p.Output())
		}
		if err := g.Write(columns[0], columns[1:]...); err != nil {
			return err
		}
	}
	return nil
}
