package graph

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/load"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/saved"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
	"github.com/lockstep-bsp/lockstep/bsp/private/savedfile"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// A Table is those of a job's inputs that have one role, and how to read them. The tables of edges of one graph must
// agree on its direction. If the tables name more than one kind, each id is the text KIND:ID, and every table of edges
// must name its kinds. A table may be empty, but the graph may not.
type Table struct {
	// Name goes before the table's errors and its lines of the summary, if there are several tables.
	Name string
	// Role is that of its inputs; see [storage.Input].
	Role string
	// Vertices says that it lists vertices, of the kind Options.Kinds[0]. If it has none in a graph of several,
	// its ids must be written KIND:ID.
	Vertices bool
	// Options needs neither Weights, which follows from the views, nor BareIDs.
	Options graphio.Options
}

// input is what one task has read of a job's tables, and what all have learned of them.
type input struct {
	*load.Intake
	savedfile.Source
	p       *bsp.Peer
	given   []Table
	views   []Options
	weights graphio.Weights
	tables  []*source
	// saved is set if the edges are a saved graph.
	saved *saved.Graph
	// saveTo is set if the graph is to be saved.
	saveTo      io.Writer
	withColumns bool

	// bases are the graphs that were built or opened. Each view is one of them, or is made from one.
	bases   []*data.Graph
	columns []graphio.Column
}

// source is a table that is being read.
type source struct {
	Table
	reports []graphio.Report // by task
	summary graphio.Summary
	found   bool
	// integers and texts say whether this task has read a batch with such ids.
	integers, texts atomic.Bool
}

func (t *source) blame(err error) error {
	if err == nil || t.Name == "" {
		return err
	}
	return fmt.Errorf("%s: %w", t.Name, err)
}

func newInput(p *bsp.Peer, tables []Table, views []Options) *input {
	in, weights := &input{p: p, given: tables, views: views}, graphio.IgnoreWeights
	for _, options := range views {
		weights = max(weights, options.Weights)
	}
	in.start(weights)
	return in
}

// start forgets any rows that have been read.
func (in *input) start(weights graphio.Weights) {
	in.weights, in.tables = weights, nil
	for _, t := range in.given {
		if len(in.given) == 1 {
			t.Name = ""
		}
		if t.Vertices {
			t.Options.Kinds[1] = t.Options.Kinds[0]
		}
		in.tables = append(in.tables, &source{Table: t})
	}
	in.Intake = load.NewIntake(in.p, in.p.Cores(), weights != graphio.IgnoreWeights)
	for _, options := range in.views {
		in.ValueBytes = max(in.ValueBytes, options.ValueBytes)
	}
}

// read reads all the tables, and checks that they can be one graph. It is collective.
func (in *input) read() error {
	in.Kinds = nil
	if in.saved != nil {
		in.tables = in.withSaved()
	} else if err := in.agreeOnCounts(); err != nil {
		return err
	}
	// Edges without kinds go first, since their files may have sides. Those are kinds too, and whether any other
	// table's ids stay bare depends on the number of them all.
	var named []string
	var later []*source
	for _, t := range in.tables {
		if t.Options.Kinds[0] != "" {
			named, later = append(named, t.Options.Kinds[:]...), append(later, t)
		} else if t.Vertices {
			later = append(later, t)
		} else if err := in.readTable(t); err != nil {
			return t.blame(err)
		} else {
			in.Kinds = append(in.Kinds, t.summary.Sides...)
		}
	}
	in.Kinds = slices.Compact(slices.Sorted(slices.Values(append(in.Kinds, named...))))
	if len(in.Kinds) > 1 && len(named) > 0 {
		in.SetKinds(in.Kinds)
	}
	for _, t := range in.tables {
		bare := len(t.summary.Sides) == 0 || len(named) > 0 && t.integers.Load()
		if len(in.Kinds) > 1 && !t.Vertices && t.Options.Kinds[0] == "" && bare {
			return t.blame(fmt.Errorf("the other tables have the kinds %s, so this one needs kinds too: say what its sources and its targets are",
				strings.Join(in.Kinds, ", ")))
		}
	}
	for _, t := range later {
		if err := in.readTable(t); err != nil {
			return t.blame(err)
		}
	}
	if err := cmp.Or(in.refuseEmpty(), in.agreeOnIDs()); err != nil || in.saved != nil {
		return err
	}
	return in.describe()
}

func (in *input) readTable(t *source) error {
	if in.saved != nil && !t.Vertices {
		return in.feedSaved(t)
	}
	p, options, role := in.p, t.Options, ""
	options.Weights, options.BareIDs = in.weights, true
	if t.Vertices {
		role = storage.RoleVertices
	}
	var split storage.Split
	for _, r := range p.Split().Ranges {
		if r.Role == t.Role {
			r.Role = role
			split.Ranges = append(split.Ranges, r)
		}
	}
	part, spelled := in.NewPart(t.Name, t.Vertices, options.Kinds), len(in.Kinds) > 1 && t.Vertices && options.Kinds[0] == ""
	report, err := graphio.Read(p.Context(), p.Files(), split, options, p.Cores(), func(worker int, b *graphio.Batch) error {
		if b.Names != nil {
			t.texts.Store(true)
		} else {
			t.integers.Store(true)
		}
		if spelled {
			if err := in.checkSpelling(t, b); err != nil {
				return err
			}
		}
		return part.Add(worker, b)
	})
	if in.saving() && (err == nil || worker.IsVerdict(err)) { // All tasks may have to read again.
		err = load.FirstError(p, err)
	}
	if err != nil {
		return err
	}
	t.reports = bsp.AllGather(p, report)
	t.found = slices.ContainsFunc(t.reports, func(r graphio.Report) bool { return r.Found })
	t.reports[0].Found = true // Only the whole graph must not be empty.
	if t.summary, err = graphio.Merge(t.reports); err != nil {
		return err
	}
	if t.summary.Overlap != nil && !onAnyTask(p, t.texts.Load()) {
		part.Overlap = t.blame(t.summary.Overlap)
	}
	return nil
}

// checkSpelling refuses a vertex that does not start with one of the graph's kinds.
func (in *input) checkSpelling(t *source, b *graphio.Batch) error {
	for _, number := range b.Vertices {
		id := strconv.FormatInt(number, 10)
		if b.Names != nil {
			id = string(b.Names[number])
		}
		if kind, bare, _ := strings.Cut(id, ":"); bare == "" || !slices.Contains(in.Kinds, kind) {
			list, advice := "--vertices", ""
			if t.Name != "" {
				list, advice = "the table", ", or give the table a kind"
			}
			return fmt.Errorf("%s has the id %.80q, but the graph has the kinds %s; write each id as KIND:ID, such as %s:1%s",
				list, id, strings.Join(in.Kinds, ", "), in.Kinds[0], advice)
		}
	}
	return nil
}

// agreeOnCounts refuses a graph in which a repeated edge would have both a count of rows and the least of some weights.
func (in *input) agreeOnCounts() error {
	counts := slices.IndexFunc(in.tables, func(t *source) bool { return !t.Vertices && t.Options.CountRepeats })
	weighs := slices.IndexFunc(in.tables, func(t *source) bool { return !t.Vertices && !t.Options.CountRepeats })
	least := slices.ContainsFunc(in.views, func(o Options) bool { return o.Weights != graphio.IgnoreWeights && !o.SumRepeats })
	in.Counted = counts >= 0 && weighs < 0
	if counts >= 0 && weighs >= 0 {
		in.LeastFault = fmt.Sprintf("%s counts repeats, which adds them up, but the program takes the least of the weights in %s; "+
			"count repeats in all the tables of edges or in none", in.tables[counts].Name, in.tables[weighs].Name)
	}
	if least && in.LeastFault != "" {
		return errors.New(in.LeastFault)
	}
	return nil
}

// agreeOnIDs compares the tables that have vertices of one kind.
func (in *input) agreeOnIDs() error {
	for i, a := range in.tables {
		for _, b := range in.tables[:i] {
			shared := func(endB, endA int) bool { return len(in.Kinds) <= 1 || a.Options.Kinds[endA] == b.Options.Kinds[endB] }
			if err := graphio.SameIDs(b.reports, a.reports, shared); err != nil {
				return a.blame(err)
			}
		}
	}
	return nil
}

func (in *input) refuseEmpty() error {
	var filters []string
	for _, t := range in.tables {
		if t.found {
			return nil
		} else if t.Options.Where != "" {
			filters = append(filters, t.blame(fmt.Errorf("no row passes --where %q", t.Options.Where)).Error())
		}
	}
	if len(filters) > 0 {
		return errors.New("the graph is empty: " + strings.Join(filters, "; "))
	}
	_, err := graphio.Merge(nil)
	return err
}
