package graph

import (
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
	tables, err := TablesOf(p.Settings())
	if err != nil {
		return nil, err
	}
	loaded, err := newInput(p, tables, []Options{options}).load()
	if err != nil {
		return nil, err
	}
	return loaded.View(0)
}

// TablesOf returns the two tables that [Load] reads: the job's edges, and its list of vertices, as its settings describe them.
func TablesOf(settings []wire.Setting) ([]Table, error) {
	o, err := graphio.OptionsOf(settings)
	// The other settings are about the edges' columns.
	ids := graphio.Options{Header: o.Header, LiteralQuotes: o.LiteralQuotes, BackslashQuotes: o.BackslashQuotes, Missing: o.Missing}
	if o.Format == "edges" {
		ids.Format = o.Format
	}
	return []Table{{Options: o}, {Role: storage.RoleVertices, Vertices: true, Options: ids}}, err
}

// LoadTables makes one graph of several tables, and reads them once for several views of it. It is collective.
func LoadTables(p *bsp.Peer, tables []Table, views ...Options) (*Loaded, error) {
	in := newInput(p, tables, views)
	in.withColumns = true
	return in.load()
}

// Loaded is what [LoadTables] or [LoadToSave] has read.
type Loaded struct {
	// Columns are those of a saved graph, and then those of the tables of vertices that ask for properties. Tables' columns
	// of one name are one, and have no value for a vertex that no table gives one.
	Columns []Column

	in   *input
	last *data.Graph // the view that was made last
}

// View returns just what [Load] would for the options of the view with number i, and makes it only now. All views have
// the same vertices, by the first one's Partition, so a slice of values serves for any. It is collective.
func (l *Loaded) View(i int) (_ *Graph, err error) {
	p, options := l.in.p, l.in.options(i)
	if l.last == nil || l.last.Form != options.form() {
		p.Phase(bsp.Load)
		defer p.Phase(bsp.Compute)
		if l.last, err = l.in.view(options.form()); err != nil {
			return nil, err
		}
	}
	return newGraph(p, l.last, options), nil
}

// load makes the graph of the tables, and describes it in the job's summary.
func (in *input) load() (_ *Loaded, err error) {
	p := in.p
	p.Phase(bsp.Load)
	defer p.Phase(bsp.Compute)
	if err := result.CheckFormat(p); err != nil {
		return nil, err
	}
	var alone bool
	if in.saved, alone, err = openSaved(p, in.given); err == nil && in.saved != nil {
		err = in.adoptSaved()
	}
	if err != nil {
		return nil, err
	}
	mapped := alone && in.saved.InPlace && !in.saved.Partitioned && in.partition() == nil
	if mapped {
		err = in.mapSaved()
	} else if in.KeepRepeats || !(*worker.Task)(p).MayHaveCopies() || !in.reopen() {
		err = in.build()
	}
	if err != nil {
		return nil, err
	}
	in.summarize()
	if in.saved != nil {
		p.Summarize("saved graph", in.savedFact(mapped))
	}
	loaded := &Loaded{in: in}
	for _, c := range in.columns {
		loaded.Columns = append(loaded.Columns, Stored(c))
	}
	return loaded, nil
}

// build makes the bases and the columns from the rows of the tables. It is collective.
func (in *input) build() (err error) {
	began, read := time.Now(), in.read
	if in.saving() {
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
	in.bases = bases
	if in.saved == nil {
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
