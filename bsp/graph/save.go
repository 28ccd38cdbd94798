package graph

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/load"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/saved"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
)

// LoadToSave is [LoadTables] for a job whose output is its graph; see [Loaded.Save]. It also builds all that another
// program could ask of the same tables, so that [Load] gives it the same from the saved graph.
func LoadToSave(p *bsp.Peer, tables []Table, views ...Options) (_ *Loaded, err error) {
	in := newInput(p, tables, views)
	in.withColumns = true
	if in.saveTo, err = (*worker.Task)(p).SavedPart(); err != nil {
		return nil, err
	}
	return in.load()
}

// Save makes a saved graph the job's output, with some columns of its vertices. If there are lists of kept vertices,
// it saves what [Subgraph] leaves with each in turn, and the columns are of that. It is collective.
func (l *Loaded) Save(kept [][]bool, columns ...Column) error {
	in := l.in
	if !in.saving() {
		return errors.New("a graph can be saved only if it was loaded with LoadToSave")
	}
	in.p.Phase(bsp.Write)
	content, err := in.content(kept, columns)
	if err != nil {
		return err
	}
	return saved.Write(in.p, in.saveTo, content)
}

func (in *input) saving() bool { return in.saveTo != nil }

// readToSave is read with whatever weights the tables have. Most programs never look at those, so unless the user named
// them or a view needs them, bad ones are left out, and the saved graph tells a program that asks for them why.
func (in *input) readToSave() error {
	asked := in.weights
	if NamesWeights(in.given) {
		asked = max(asked, graphio.OptionalWeights)
	}
	if in.WeightFault == "" { // Only a saved graph has one by now.
		in.start(max(asked, graphio.OptionalWeights))
	}
	fault := in.read()
	if fault == nil || asked != graphio.IgnoreWeights || in.saved != nil || !worker.IsVerdict(fault) {
		return fault
	}
	in.start(graphio.IgnoreWeights)
	if err := in.read(); err != nil {
		return err
	}
	in.WeightFault = fault.Error()
	first, _, _ := strings.Cut(in.WeightFault, "\n")
	in.Facts = append(in.Facts, graphio.Fact{Name: "weights", Value: "not saved, since " + first})
	return nil
}

// formsToSave lists the forms that yield all others, the one that has the rows first.
func (in *input) formsToSave() []data.Form {
	sum := data.Form{Undirected: in.Undirected, Weighted: true, SumRepeats: true}
	switch {
	case !in.saving():
		return nil
	case in.WeightFault != "":
		return []data.Form{{Undirected: in.Undirected}}
	case !in.Weighted || in.Counted: // Whole numbers add up the same in any order.
		return []data.Form{sum}
	}
	forms := []data.Form{sum}
	if in.LeastFault == "" {
		forms = append(forms, data.Form{Undirected: in.Undirected, Weighted: true})
	}
	if !in.Undirected {
		forms = append(forms, data.Form{Undirected: true, Weighted: true, SumRepeats: true})
	}
	return forms
}

// content returns what is left of each form to be saved. It is collective.
func (in *input) content(kept [][]bool, columns []Column) (c saved.Content, err error) {
	var rows saved.Rows
	var first *Graph
	for _, form := range in.formsToSave() {
		d, err := in.view(form)
		if err != nil {
			return c, err
		}
		g := newGraph(in.p, d, Options{})
		for _, keep := range kept {
			g, _ = Subgraph(g, keep)
		}
		switch {
		case first == nil:
			first, rows = g, saved.RowsOf(g.data)
		case !form.SumRepeats:
			rows.Least = g.data
		default:
			if err := rows.Merge(in.p, g.data); err != nil {
				return c, err
			}
		}
	}
	if first.Vertices() == 0 {
		return c, errors.New("no vertex is left, so there is no graph to save")
	}
	if rows.Sum != nil && !in.Weighted {
		if rows.Least, err = load.View(in.p, rows.Sum, data.Form{Undirected: in.Undirected}); err != nil {
			return c, err
		}
	}
	c = saved.Content{Source: in.Source, Rows: []saved.Rows{rows}}
	if len(kept) > 0 {
		c.Source.Listed = first.Edges()
	}
	owned := first.Select(func(Vertex) bool { return true })
	for i, column := range columns {
		if slices.ContainsFunc(columns[:i], func(other Column) bool { return other.name == column.name }) {
			return c, errors.New("two columns to be saved are named " + strconv.Quote(column.name))
		}
		c.Columns = append(c.Columns, column.Cells(first, owned))
	}
	in.p.Summarize("saved", describeSaved(first, c.Columns))
	return c, nil
}
