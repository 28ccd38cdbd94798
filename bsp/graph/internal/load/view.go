package load

import (
	"math"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// Yields reports whether [View] makes of a graph of one form exactly what [Assemble] would in another.
func Yields(from, to data.Form) bool {
	// A sum of sums can round in another way than one sum.
	weights := !to.Weighted || from.Weighted && from.SumRepeats == to.SumRepeats && (!to.SumRepeats || from.Undirected == to.Undirected)
	return weights && (to.Undirected || !from.Undirected) && (to.DropLoops || !from.DropLoops)
}

// Bases returns as few forms as it can find from which [View] makes all of the given ones.
func Bases(forms []data.Form) (bases []data.Form) {
	for _, form := range forms {
		joined := false
		for i := 0; i < len(bases) && !joined; i++ {
			b := bases[i]
			both := data.Form{
				Undirected: b.Undirected && form.Undirected, DropLoops: b.DropLoops && form.DropLoops,
				Weighted: b.Weighted || form.Weighted, SumRepeats: b.SumRepeats || form.SumRepeats,
			}
			if joined = Yields(both, b) && Yields(both, form); joined {
				bases[i] = both
			}
		}
		if !joined {
			bases = append(bases, form)
		}
	}
	return bases
}

// View returns a graph without what a form leaves out: its directions, its self loops or its weights. It shares
// whatever rows it can with g. It is collective.
func View(p *bsp.Peer, g *data.Graph, form data.Form) (*data.Graph, error) {
	if form == g.Form {
		return g, nil
	}
	view := *g
	view.Undirected, view.DropLoops = g.Undirected || form.Undirected, g.DropLoops || form.DropLoops
	view.Weighted, view.SumRepeats = g.Weighted && form.Weighted, g.Weighted && form.SumRepeats
	if g.Weighted && !form.Weighted {
		view.Out, view.In = unweighted(g.Out), unweighted(g.In)
	}
	m := merger{view.Form, newLoader(p, g.Vertices)}
	switch {
	case view.Undirected != g.Undirected:
		view.Out = m.merge(view.Out, view.In)
	case view.DropLoops != g.DropLoops && g.Loops > 0:
		none := &data.Rows{Offsets: make([]int64, g.Owned()+1)}
		view.Out = m.merge(view.Out, none)
		if !view.Undirected {
			view.In = m.merge(view.In, none)
		}
	}
	if view.Undirected {
		view.In = view.Out
	}
	if err := Count(p, &view); err != nil {
		return nil, err
	}
	return &view, nil
}

func unweighted(r *data.Rows) *data.Rows {
	return &data.Rows{Offsets: r.Offsets, Targets: r.Targets, Heads: r.Heads}
}

// A merger joins each vertex's rows in two directions.
type merger struct {
	data.Form
	*loader
}

func (m merger) merge(a, b *data.Rows) *data.Rows {
	all := newBands(m.Owned(), 0)
	if m.budget.Fits(rowBytes(int64(m.Owned()), int64(len(a.Targets)+len(b.Targets)), m.Weighted)) {
		return m.mergeRun(all, a, b)
	}
	runs := all.cut(func(band int) int64 {
		from, to, _ := all.rows(band)
		return entriesBetween(a, b, from, to)
	}, m.Weighted, m.room())
	return spillRows(m.budget, m.Weighted, len(runs), func(i int) *data.Rows { return m.mergeRun(runs[i], a, b) })
}

func entriesBetween(a, b *data.Rows, from, to Vertex) int64 {
	return a.Offsets[to] - a.Offsets[from] + b.Offsets[to] - b.Offsets[from]
}

func (m merger) mergeRun(run bands, a, b *data.Rows) *data.Rows {
	base := run.from()
	targets, weights := m.newEntries(int(entriesBetween(a, b, base, run.to)), m.Weighted)
	r := newRows(run.to-base, targets, weights)
	// Each band starts where it would if no rows had a target in common.
	start := func(band int) int64 {
		from, _, _ := run.rows(band)
		return entriesBetween(a, b, base, from)
	}
	m.inParallel(run.count(), func(_, band int) {
		from, to, _ := run.rows(band)
		for v, at := from, start(band); v < to; v++ {
			first := at
			if m.Weighted {
				at += m.weightedRow(r, at, a, b, v)
			} else {
				at += m.row(r.Targets[at:], a.Of(v), b.Of(v), v)
			}
			endRow(r, v-base, first, at)
		}
	})
	m.closeGaps(r, run, start)
	return r
}

// row writes the union of two ascending lists, and returns its length. The loop has no branch that depends on the data.
func (m merger) row(to, a, b []Vertex, own Vertex) int64 {
	i, j, n := 0, 0, 0
	for ; i < len(a) && j < len(b); n++ {
		x, y := a[i], b[j]
		to[n] = min(x, y)
		i, j = i+raw.OneIf(x <= y), j+raw.OneIf(y <= x)
	}
	n += copy(to[n:], a[i:])
	n += copy(to[n:], b[j:])
	if !m.DropLoops {
		return int64(n)
	}
	if at, loop := slices.BinarySearch(to[:n], own); loop {
		n = at + copy(to[at:], to[at+1:n])
	}
	return int64(n)
}

func (m merger) weightedRow(r *data.Rows, at int64, a, b *data.Rows, v Vertex) int64 {
	n := m.row(r.Targets[at:], a.Of(v), b.Of(v), v)
	row, weights := r.Targets[at:at+n], r.Weights[at:at+n]
	for i := range weights {
		weights[i] = math.Inf(1)
	}
	for _, side := range []*data.Rows{a, b} {
		i, given := 0, side.WeightsOf(v)
		for k, u := range side.Of(v) {
			if u == v && m.DropLoops {
				continue
			}
			for row[i] != u {
				i++
			}
			// A self loop is in both directions' rows, but is one edge.
			if m.SumRepeats && u != v && !math.IsInf(weights[i], 1) {
				weights[i] += given[k]
			} else {
				weights[i] = min(weights[i], given[k])
			}
		}
	}
	return n
}
