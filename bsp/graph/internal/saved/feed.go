package saved

import (
	"cmp"
	"slices"
	"sort"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/load"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/parallel"
)

// Feed passes the graph's vertices and edges to add, on all cores, as a reader of tables would. So any number of
// tasks can build it anew. The edges have the least weights or the summed ones, as asked. For both, a repeated edge
// comes twice: with its least weight, and with the rest of its sum.
func (g *Graph) Feed(least, sum bool, add func(core int, b *graphio.Batch) error) error {
	if g.Textual {
		return feed(g, func(v *data.Vertices) []string { return v.Texts.IDs }, least, sum, add)
	}
	return feed(g, func(v *data.Vertices) []int64 { return v.Ints.IDs }, least, sum, add)
}

// byVertex returns the ids of the vertices that a part owns, and the global numbers of its mirrors.
func byVertex[ID data.Identifier](f *part, byKey func(*data.Vertices) []ID) (ids []ID, mirrors []uint32) {
	v, mirrors := f.vertices()
	if f.err != nil {
		return nil, nil
	}
	ids = make([]ID, v.Owned())
	for i, id := range byKey(v) {
		ids[v.ByKey[i]] = id
	}
	return ids, mirrors
}

func feed[ID data.Identifier](g *Graph, byKey func(*data.Vertices) []ID, least, sum bool, add func(int, *graphio.Batch) error) error {
	p, ids, mirrors := g.p, map[int][]ID{}, map[int][]uint32{}
	for _, f := range g.pieces {
		ids[f.Part], mirrors[f.Part] = byVertex(f.part, byKey)
	}
	if err := g.fault(); err != nil {
		return err
	}
	// The pieces take turns, since each may have a mirror of nearly every vertex.
	var err error
	for turn := range bsp.AllReduce(p, len(g.pieces), bsp.Max) {
		if turn >= len(g.pieces) {
			lookUp(g, ids, nil)
			continue
		}
		f := g.pieces[turn]
		known := slices.Concat(ids[f.Part], lookUp(g, ids, mirrors[f.Part]))
		name, l := rowsName(0, "out"), lister[ID]{ids: known}
		if l.undirected = g.Rows[0].Undirected; l.undirected {
			l.lower = data.Vertex(f.owned() + sort.Search(len(mirrors[f.Part]), func(i int) bool { return mirrors[f.Part][i] < g.First[f.Part] }))
		}
		if l.rows = f.rows(name, data.Form{Weighted: least || sum, SumRepeats: sum && !least}); least && sum {
			l.sums = f.rows(name, data.Form{Weighted: true, SumRepeats: true}).Weights
		}
		if f.err == nil && err == nil {
			err = l.list(f, add)
		}
		clear(f.sides)
	}
	return cmp.Or(g.fault(), err)
}

// lookUp asks the keepers for the ids of some global numbers. It is collective.
func lookUp[ID data.Identifier](g *Graph, ids map[int][]ID, globals []uint32) []ID {
	parts := data.Directory{First: g.First}
	questions, answers := make([][]uint32, g.p.Size()), make([][]ID, g.p.Size())
	for _, global := range globals {
		task := g.keepers[parts.Owner(global)]
		questions[task] = append(questions[task], global)
	}
	for task, asked := range bsp.HandOver(g.p, questions) {
		for _, global := range asked {
			part := parts.Owner(global)
			answers[task] = append(answers[task], ids[part][global-g.First[part]])
		}
	}
	answers, found := load.HandOverIDs(g.p, answers), make([]ID, len(globals))
	for i, global := range globals {
		task := g.keepers[parts.Owner(global)]
		found[i], answers[task] = answers[task][0], answers[task][1:]
	}
	return found
}

// A lister turns the rows of a part into batches.
type lister[ID data.Identifier] struct {
	// ids is by known vertex.
	ids  []ID
	rows *data.Rows
	// sums is set if rows has the least weights, and both are asked for.
	sums []float64
	// An undirected edge is listed from its end of the lesser global number. The mirrors of earlier parts start at lower.
	undirected bool
	lower      data.Vertex
}

// batchSize keeps a batch in a core's cache.
const batchSize = 1 << 13

type batch struct {
	graphio.Batch
	letters []byte
}

func (l *lister[ID]) list(f piece, add func(int, *graphio.Batch) error) error {
	// Work is counted in vertices and edges, so that a long row is cut like any other.
	r, owned := l.rows, f.owned()
	before := func(v int) int64 { return r.Offsets[v] + int64(v) }
	first, end := int64(f.from*float64(before(owned))), int64(f.to*float64(before(owned)))
	batches, errs := make([]batch, f.p.Cores()), make([]error, f.p.Cores())
	parallel.Paced(load.Budget(f.p), len(batches), int((end-first+batchSize-1)/batchSize), func(core, i int) {
		b, from := &batches[core], first+int64(i)*batchSize
		to := min(from+batchSize, end)
		b.Batch = graphio.Batch{Src: b.Src[:0], Dst: b.Dst[:0], Weights: b.Weights[:0], Vertices: b.Vertices[:0], Names: b.Names[:0]}
		for v := sort.Search(owned, func(v int) bool { return before(v+1) > from }); before(v) < to; v++ {
			if before(v) >= from {
				b.Vertices = append(b.Vertices, int64(v))
			}
			l.addEdges(&b.Batch, data.Vertex(v), max(r.Offsets[v], from-int64(v)-1), min(r.Offsets[v+1], to-int64(v)-1))
		}
		l.name(b)
		errs[core] = cmp.Or(errs[core], add(core, &b.Batch))
	})
	return cmp.Or(errs...)
}

// addEdges adds some entries of a row, between vertices.
func (l *lister[ID]) addEdges(b *graphio.Batch, v data.Vertex, from, to int64) {
	if l.undirected {
		first, _ := slices.BinarySearch(l.rows.Targets[from:to], v)
		end, _ := slices.BinarySearch(l.rows.Targets[from:to], l.lower)
		from, to = from+int64(first), from+int64(end)
	}
	src, dst := b.Src, b.Dst
	for _, u := range l.rows.Targets[from:to] {
		src, dst = append(src, int64(v)), append(dst, int64(u))
	}
	if b.Src, b.Dst = src, dst; l.rows.Weights != nil {
		b.Weights = append(b.Weights, l.rows.Weights[from:to]...)
	}
	for e := from; e < to && l.sums != nil; e++ {
		if least := l.rows.Weights[e]; l.sums[e] > least {
			b.Src, b.Dst, b.Weights = append(b.Src, int64(v)), append(b.Dst, int64(l.rows.Targets[e])), append(b.Weights, max(l.sums[e]-least, least))
		}
	}
}

// name turns the vertices of a batch into ids.
func (l *lister[ID]) name(b *batch) {
	b.letters = b.letters[:0]
	for _, list := range [][]int64{b.Src, b.Dst, b.Vertices} {
		switch ids := any(l.ids).(type) {
		case []int64:
			for i, v := range list {
				list[i] = ids[v]
			}
		case []string:
			for i, last := 0, int64(-1); i < len(list); i++ {
				if list[i] != last { // The sources come in runs.
					last, b.letters = list[i], append(b.letters, ids[list[i]]...)
					b.Names = append(b.Names, b.letters[len(b.letters)-len(ids[last]):])
				}
				list[i] = int64(len(b.Names) - 1)
			}
		}
	}
}
