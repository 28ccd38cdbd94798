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
		name, l := rowsName(0, "out"), lister[ID]{undirected: g.Rows[0].Undirected, ids: known}
		l.vertices = data.Vertices{Directory: data.Directory{Base: data.Key(g.First[f.Part])}, ByKey: make([]data.Vertex, f.owned())}
		l.vertices.Mirrors.Globals = mirrors[f.Part]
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
	undirected bool
	rows       *data.Rows
	// sums is set if rows has the least weights, and both are asked for.
	sums []float64
	// vertices has just enough to give global numbers, and ids is by known vertex.
	vertices data.Vertices
	ids      []ID
}

// batchSize keeps a batch in a core's cache.
const batchSize = 1 << 13

func (l *lister[ID]) list(f piece, add func(int, *graphio.Batch) error) error {
	// Work is counted in vertices and edges, so that a long row is cut like any other.
	r, owned := l.rows, f.owned()
	before := func(v int) int64 { return r.Offsets[v] + int64(v) }
	first, end := int64(f.from*float64(before(owned))), int64(f.to*float64(before(owned)))
	batches, errs := make([]batch[ID], f.p.Cores()), make([]error, f.p.Cores())
	parallel.Paced(load.Budget(f.p), len(batches), int((end-first+batchSize-1)/batchSize), func(core, i int) {
		b, from := &batches[core], first+int64(i)*batchSize
		to := min(from+batchSize, end)
		b.reset()
		for v := sort.Search(owned, func(v int) bool { return before(v+1) > from }); before(v) < to; v++ {
			source := b.number(l.ids[v])
			if before(v) >= from {
				b.Vertices = append(b.Vertices, source)
			}
			for e := max(r.Offsets[v], from-int64(v)-1); e < min(r.Offsets[v+1], to-int64(v)-1); e++ {
				l.edge(b, data.Vertex(v), source, e)
			}
		}
		errs[core] = cmp.Or(errs[core], add(core, &b.Batch))
	})
	return cmp.Or(errs...)
}

func (l *lister[ID]) edge(b *batch[ID], v data.Vertex, source, entry int64) {
	u := l.rows.Targets[entry]
	if l.undirected && l.vertices.Global(u) < l.vertices.Global(v) {
		return
	}
	target := b.number(l.ids[u])
	if b.Src, b.Dst = append(b.Src, source), append(b.Dst, target); l.rows.Weights == nil {
		return
	}
	weight := l.rows.Weights[entry]
	if b.Weights = append(b.Weights, weight); l.sums != nil && l.sums[entry] > weight {
		b.Src, b.Dst, b.Weights = append(b.Src, source), append(b.Dst, target), append(b.Weights, max(l.sums[entry]-weight, weight))
	}
}

type batch[ID data.Identifier] struct {
	graphio.Batch
	letters []byte
}

func (b *batch[ID]) reset() {
	b.Batch = graphio.Batch{Src: b.Src[:0], Dst: b.Dst[:0], Weights: b.Weights[:0], Vertices: b.Vertices[:0], Names: b.Names[:0]}
	b.letters = b.letters[:0]
}

// number returns what stands for an id in the batch.
func (b *batch[ID]) number(id ID) int64 {
	text, textual := any(id).(string)
	if !textual {
		return any(id).(int64)
	}
	b.letters = append(b.letters, text...)
	b.Names = append(b.Names, b.letters[len(b.letters)-len(text):])
	return int64(len(b.Names) - 1)
}
