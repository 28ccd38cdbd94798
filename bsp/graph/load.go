package graph

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/load"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/result"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// Options says how a program wants to see a graph.
type Options struct {
	// Weights says whether edges are read with weights.
	Weights graphio.Weights
	// SumRepeats gives a repeated edge the sum of its weights. Otherwise it has the least, unless the job counts repeats.
	SumRepeats bool
	// Undirected ignores the direction of edges, whatever the job's settings and its files say.
	Undirected bool
	// DropLoops leaves edges from a vertex to itself out of the rows.
	DropLoops bool
	// Partition, if set, says which task owns the vertex with a given id, in place of a range of ids for each.
	// Keys, and the rows of a result, are then in order of task first and of id second.
	Partition func(id string, tasks int) int
	// ValueBytes is the memory that the program needs for each vertex, if that is more than 24 bytes. A job that
	// cannot fit then says at once how much it needs.
	ValueBytes int
}

func (o Options) form() data.Form {
	weighted := o.Weights != graphio.IgnoreWeights
	return data.Form{Undirected: o.Undirected, DropLoops: o.DropLoops, Weighted: weighted, SumRepeats: weighted && o.SumRepeats}
}

// Load reads the job's input, which may be a saved graph, shares the graph out among the tasks, and describes it in
// the job's summary. With the same input and task count it always gives the same layout, which is why
// checkpoints need not hold the topology. It is collective.
func Load(p *bsp.Peer, options Options) (*Graph, error) {
	view, err := LoadViews(p, options)
	if err != nil {
		return nil, err
	}
	return view(0)
}

// LoadViews reads the job's input once, for several ways to see it. View(i) returns just what [Load] would for
// views[i], and makes it only then. All have the same vertices, by the first one's Partition, so a slice of values
// serves for any. Both functions are collective.
func LoadViews(p *bsp.Peer, views ...Options) (view func(i int) (*Graph, error), err error) {
	tables, err := TablesOf(p.Settings())
	if err != nil {
		return nil, err
	}
	view, _, err = newInput(p, tables, views).load()
	return view, err
}

// TablesOf returns the edges and the vertices that a job's settings describe.
func TablesOf(settings []wire.Setting) ([]Table, error) {
	o, err := graphio.OptionsOf(settings)
	// The other settings are about the edges' columns.
	ids := graphio.Options{Header: o.Header, LiteralQuotes: o.LiteralQuotes, BackslashQuotes: o.BackslashQuotes, Missing: o.Missing}
	if o.Format == "edges" {
		ids.Format = o.Format
	}
	return []Table{{Options: o}, {Role: storage.RoleVertices, Vertices: true, Options: ids}}, err
}

// LoadTables is [LoadViews] for the union of some tables. It also returns the columns of a saved graph, and then of those
// tables of vertices that ask for properties. Tables' columns of one name are one, and have no value for a vertex that
// no table gives one.
func LoadTables(p *bsp.Peer, tables []Table, views ...Options) (view func(i int) (*Graph, error), columns []Column, err error) {
	in := newInput(p, tables, views)
	in.withColumns = true
	view, _, err = in.load()
	return view, in.stored(), err
}

func (in *input) stored() (columns []Column) {
	for _, c := range in.columns {
		columns = append(columns, Stored(c))
	}
	return columns
}

// load makes the graph of the tables, and describes it in the job's summary.
func (in *input) load() (view func(i int) (*Graph, error), _ *data.Vertices, err error) {
	p := in.p
	p.Phase(bsp.Load)
	defer p.Phase(bsp.Compute)
	if err := result.CheckFormat(p); err != nil {
		return nil, nil, err
	}
	var alone bool
	if in.saved, alone, err = openSaved(p, in.given); err == nil && in.saved != nil {
		err = in.adoptSaved()
	}
	if err != nil {
		return nil, nil, err
	}
	mapped := alone && in.saved.InPlace && !in.saved.Partitioned && in.partition() == nil
	if mapped {
		err = in.mapSaved()
	} else if in.KeepRepeats || !(*worker.Task)(p).MayHaveCopies() || !in.reopen() {
		err = in.build()
	}
	if err != nil {
		return nil, nil, err
	}
	if in.summarize(); in.saved != nil {
		p.Summarize("saved graph", in.savedFact(mapped))
	}
	var last *data.Graph
	return func(i int) (_ *Graph, err error) {
		if options := in.options(i); last == nil || last.Form != options.form() {
			p.Phase(bsp.Load)
			defer p.Phase(bsp.Compute)
			if last, err = in.view(options.form()); err != nil {
				return nil, err
			}
		}
		return newGraph(p, last, in.options(i)), nil
	}, in.bases[0].Vertices, nil
}

// build makes the bases and the columns from the rows of the tables. It is collective.
func (in *input) build() (err error) {
	began, read := time.Now(), in.read
	if in.saving {
		read = in.readToSave
	}
	if err := read(); err != nil {
		return err
	}
	bases, listed, err := assemble(in.p, in.Intake, in.partition(), load.Bases(in.forms())...)
	if err != nil {
		return err
	}
	for _, g := range bases {
		g.Kinds, g.Counted = in.Kinds, in.Counted
	}
	if in.bases = bases; in.saved == nil {
		in.Listed = listed
	}
	if in.withColumns {
		columns, err := in.VertexColumns(in.p, bases[0].Vertices, nil)
		for _, c := range columns {
			in.columns = append(in.columns, c.Cells())
		}
		if err == nil && in.saved != nil {
			err = in.savedColumns()
		}
		if err != nil {
			return err
		}
	}
	if !in.KeepRepeats && (*worker.Task)(in.p).KeepsCopies() {
		in.offerCopy(time.Since(began))
	}
	return nil
}

func (in *input) partition() func(id string, tasks int) int {
	if len(in.views) == 0 {
		return nil
	}
	return in.views[0].Partition
}

// options returns those of a view, with what the tables add to them.
func (in *input) options(view int) Options {
	o := in.views[view]
	o.Undirected, o.SumRepeats, o.Partition = o.Undirected || in.Undirected, o.SumRepeats || in.Counted, in.partition()
	return o
}

// forms returns all that the job will ask for.
func (in *input) forms() (forms []data.Form) {
	for i := range in.views {
		forms = append(forms, in.options(i).form())
	}
	return append(forms, in.formsToSave()...)
}

// view makes one of the forms from a base. It is collective.
func (in *input) view(form data.Form) (*data.Graph, error) {
	return load.View(in.p, in.bases[slices.IndexFunc(in.bases, func(g *data.Graph) bool { return load.Yields(g.Form, form) })], form)
}

// Build makes a graph of edges that the program supplies, from a reader of its own or from another graph.
// Any task may supply any edge. Each batch is copied before add returns. Build is collective.
func Build(p *bsp.Peer, options Options, supply func(add func(*graphio.Batch) error) error) (*Graph, error) {
	if err := result.CheckFormat(p); err != nil {
		return nil, err
	}
	form := options.form()
	in := load.NewIntake(p, 1, form.Weighted)
	in.ValueBytes = max(in.ValueBytes, options.ValueBytes)
	err := supply(func(b *graphio.Batch) error {
		if len(b.Dst) != len(b.Src) || form.Weighted && len(b.Weights) != len(b.Src) {
			return fmt.Errorf("a batch of edges has %d sources, %d targets and %d weights", len(b.Src), len(b.Dst), len(b.Weights))
		}
		return in.Add(0, b)
	})
	if err != nil {
		return nil, err
	}
	graphs, _, err := assemble(p, in, options.Partition, form)
	if err != nil {
		return nil, err
	}
	return newGraph(p, graphs[0], options), nil
}

func assemble(p *bsp.Peer, in *load.Intake, partition func(string, int) int, forms ...data.Form) ([]*data.Graph, int64, error) {
	graphs, listed, err := load.Assemble(p, in, partition, forms...)
	dependOnLayout(p, graphs)
	return graphs, listed, err
}

// dependOnLayout ties checkpoints to the layout, since programs index their state by vertex and keep keys in it.
func dependOnLayout(p *bsp.Peer, graphs []*data.Graph) {
	for _, g := range graphs {
		p.DependOn(raw.Bytes(g.Keys), raw.Bytes(g.Out.Offsets), raw.Bytes(g.Out.Heads), raw.Bytes(g.Out.Strengths), raw.Bytes(g.In.Offsets))
	}
}

// View returns g as options would have it, as far as that leaves something out: its directions, its self loops or
// its weights. SumRepeats says what weight two opposite edges have as one. The view has the same vertices, and
// shares what rows it can. It is collective.
func View(g *Graph, options Options) (*Graph, error) {
	options.SumRepeats = options.SumRepeats || g.data.Counted
	form, has := options.form(), g.data.Form
	switch {
	case options.Weights == graphio.RequireWeights && !has.Weighted:
		return nil, errors.New("the graph has no weights: load or build it with Options.Weights")
	case (has.Undirected || !form.Undirected) && (has.DropLoops || !form.DropLoops) && (form.Weighted || !has.Weighted):
		return g, nil
	case !has.Weighted:
		options.Weights = graphio.IgnoreWeights
	}
	d, err := load.View(g.peer, g.data, form)
	if err != nil {
		return nil, err
	}
	options.Partition = g.options.Partition
	return newGraph(g.peer, d, options), nil
}
