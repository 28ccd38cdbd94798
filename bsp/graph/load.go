package graph

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/load"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/result"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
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
}

func (o Options) form() data.Form {
	weighted := o.Weights != graphio.IgnoreWeights
	return data.Form{Undirected: o.Undirected, DropLoops: o.DropLoops, Weighted: weighted, SumRepeats: weighted && o.SumRepeats}
}

// Load reads the job's input, shares the graph out among the tasks, and describes it in the job's
// summary. With the same input and task count it always gives the same layout, which is why checkpoints
// need not hold the topology. It is collective.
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
	view, _, err = LoadTables(p, tables, views...)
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

// LoadTables is [LoadViews] for the union of some tables. It also returns the columns of those tables of vertices that
// ask for properties, in order. Columns of one name are one, and have no value for a vertex that no table gives one.
func LoadTables(p *bsp.Peer, tables []Table, views ...Options) (view func(i int) (*Graph, error), columns []Column, err error) {
	p.Phase(bsp.Load)
	defer p.Phase(bsp.Compute)
	in := newInput(p, tables, views)
	view, vertices, err := in.load()
	if err != nil {
		return nil, nil, err
	}
	stored, err := in.VertexColumns(p, vertices, nil)
	if err != nil {
		return nil, nil, err
	}
	for _, c := range stored {
		columns = append(columns, Stored(c.Cells()))
	}
	return view, columns, nil
}

// load makes the graph of the tables, and describes it in the job's summary.
func (in *input) load() (view func(i int) (*Graph, error), _ *data.Vertices, err error) {
	if err := in.read(); err != nil {
		return nil, nil, err
	}
	p, views, forms := in.p, slices.Clone(in.views), make([]data.Form, len(in.views))
	for i := range views {
		o := &views[i]
		o.Undirected, o.SumRepeats, o.Partition = o.Undirected || in.undirected, o.SumRepeats || in.counted, views[0].Partition
		forms[i] = o.form()
	}
	bases, listed, err := assemble(p, in.Intake, views[0].Partition, load.Bases(forms)...)
	if err != nil {
		return nil, nil, err
	}
	for _, g := range bases {
		g.Kinds, g.Counted = in.kinds, in.counted
	}
	summarize(p, bases[0], listed, in.facts)
	var last *data.Graph
	return func(i int) (_ *Graph, err error) {
		if last == nil || last.Form != forms[i] {
			p.Phase(bsp.Load)
			defer p.Phase(bsp.Compute)
			base := bases[slices.IndexFunc(bases, func(g *data.Graph) bool { return load.Yields(g.Form, forms[i]) })]
			if last, err = load.View(p, base, forms[i]); err != nil {
				return nil, err
			}
		}
		return newGraph(p, last, views[i]), nil
	}, bases[0].Vertices, nil
}

// Build makes a graph of edges that the program supplies, from a reader of its own or from another graph.
// Any task may supply any edge. Each batch is copied before add returns. Build is collective.
func Build(p *bsp.Peer, options Options, supply func(add func(*graphio.Batch) error) error) (*Graph, error) {
	if err := result.CheckFormat(p); err != nil {
		return nil, err
	}
	form := options.form()
	in := load.NewIntake(p, 1, form.Weighted)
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

// assemble also ties checkpoints to the layout, since programs index their state by vertex and keep keys in it.
func assemble(p *bsp.Peer, in *load.Intake, partition func(string, int) int, forms ...data.Form) ([]*data.Graph, int64, error) {
	graphs, listed, err := load.Assemble(p, in, partition, forms...)
	for _, g := range graphs {
		p.DependOn(raw.Bytes(g.Keys), raw.Bytes(g.Out.Offsets), raw.Bytes(g.Out.Heads), raw.Bytes(g.Out.Strengths), raw.Bytes(g.In.Offsets))
	}
	return graphs, listed, err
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
