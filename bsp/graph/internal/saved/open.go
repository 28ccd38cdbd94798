package saved

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/load"
	"github.com/lockstep-bsp/lockstep/bsp/internal/memory"
	"github.com/lockstep-bsp/lockstep/bsp/private/savedfile"
)

// A Piece is a task's share of a file: the rows between two fractions of it. The task whose piece starts at 0 is the
// file's keeper, and answers for its vertices.
type Piece struct {
	URL      string
	Bytes    []byte
	From, To float64
}

// Graph is a saved graph whose headers have been checked. Its methods are collective, and give all tasks the same error.
type Graph struct {
	savedfile.Graph
	// URL is that of one of its parts.
	URL, Identity string
	// InPlace is set if each task has the whole part of its rank, as [Graph.Vertices] and [Graph.View] need.
	InPlace bool

	p      *bsp.Peer
	pieces []piece
	// keepers has the task that keeps each part.
	keepers []int
}

type piece struct {
	*part
	from, to float64
}

// Open checks that the tasks' pieces are of one whole graph. It is collective.
func Open(p *bsp.Peer, pieces []Piece) (*Graph, error) {
	g := &Graph{p: p}
	var kept []savedfile.Label
	var fault error
	for _, given := range pieces {
		f, err := newPart(p, given.Bytes, given.URL)
		if fault = cmp.Or(fault, err); err != nil {
			continue
		}
		if g.pieces = append(g.pieces, piece{f, given.From, given.To}); given.From == 0 {
			kept, g.Graph = append(kept, f.Label()), f.Graph
		}
	}
	if err := load.FirstError(p, fault); err != nil {
		return nil, err
	}
	labels := bsp.AllGather(p, kept)
	if err := savedfile.Whole(slices.Concat(labels...)); err != nil {
		return nil, err
	}
	g.keepers = make([]int, slices.Concat(labels...)[0].Parts)
	for task, list := range labels {
		for _, l := range list {
			g.keepers[l.Part], g.URL, g.Identity = task, l.URL, l.Identity
		}
	}
	g.Graph = bsp.Broadcast(p, g.keepers[0], g.Graph)
	own := len(pieces) == 1 && pieces[0].To-pieces[0].From == 1 && g.pieces[0].Part == p.Rank()
	g.InPlace = !slices.Contains(bsp.AllGather(p, own), false)
	return g, nil
}

// fault returns the first that any task has met.
func (g *Graph) fault() (err error) {
	for _, f := range g.pieces {
		err = cmp.Or(err, f.err)
	}
	return load.FirstError(g.p, err)
}

// Vertices returns those that the task knows, if they fit in memory with so many bytes of values each.
func (g *Graph) Vertices(valueBytes int) (*data.Vertices, error) {
	f, letters := g.pieces[0], int64(0)
	if g.Textual {
		letters = f.Arrays["ids"].Size
	}
	if err := load.RequireMapped(g.p, int64(f.owned()), f.known(), letters, valueBytes); err != nil {
		return nil, err
	}
	v, mirrors := f.vertices()
	cuts := bsp.Broadcast(g.p, 0, fmt.Sprintf("%d %q", v.Ints.Cuts, v.Texts.Cuts))
	f.need("cuts", cuts == fmt.Sprintf("%d %q", v.Ints.Cuts, v.Texts.Cuts))
	if err := g.fault(); err != nil {
		return nil, err
	}
	load.Link(g.p, v, mirrors)
	return v, nil
}

// OwnColumns returns those of the vertices that the task owns. It follows [Graph.Vertices].
func (g *Graph) OwnColumns() ([]graphio.Column, error) {
	columns := g.pieces[0].columns()
	return columns, g.fault()
}

// Yields reports whether a set of rows has all that a form needs.
func (g *Graph) Yields(set int, form data.Form) bool {
	r := g.Rows[set]
	weights := !form.Weighted || form.SumRepeats && r.Sum || !form.SumRepeats && r.Least
	return weights && (form.Undirected || !r.Undirected) && (form.DropLoops || !r.DropLoops)
}

// View returns a set of rows in a form that it yields. The arrays are the file's own if the form leaves nothing out
// but weights.
func (g *Graph) View(v *data.Vertices, set int, form data.Form) (*data.Graph, error) {
	f, stored := g.pieces[0], g.Rows[set]
	d := &data.Graph{Vertices: v, Form: form, Loops: stored.Loops, Counted: g.Counted}
	d.Undirected, d.DropLoops = stored.Undirected, stored.DropLoops
	d.Out = f.rows(rowsName(set, "out"), form)
	if d.In = d.Out; !d.Undirected {
		d.In = f.rows(rowsName(set, "in"), form)
	}
	if err := cmp.Or(g.fault(), load.Count(g.p, d)); err != nil {
		return nil, err
	}
	if bsp.AllReduce(g.p, int64(len(d.In.Targets)), bsp.Sum) != d.Arcs || d.Edges() != stored.Edges || d.Loops < 0 || d.Loops > stored.Edges {
		return nil, errors.New("the parts of the saved graph of " + g.URL + " disagree about its edges; save the graph again")
	}
	if stored.Merged && form.SumRepeats && form.Undirected && !d.Undirected {
		var err error
		if d, err = load.View(g.p, d, data.Form{Undirected: true, Weighted: true, SumRepeats: true}); err != nil {
			return nil, err
		}
		if name := rowsName(set, "merged.changes"); f.has(name) {
			merged := d.Out.Weights
			f.change(d.Out, name)
			memory.Release(load.Budget(g.p), merged)
		}
		if err := g.fault(); err != nil {
			return nil, err
		}
	}
	return load.View(g.p, d, form)
}
