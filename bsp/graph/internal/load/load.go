// Package load turns the edges that each task has read into each task's share of a graph, and a graph into its views.
//
// The ends of the edges are renumbered in place at every stage, and each stage gives its memory back as it goes:
//
//  1. Intake (intake.go, intern.go): each reader stores edges as pairs of 32-bit codes of its own choosing.
//  2. Partition (partition.go): the tasks agree on who owns each id, and codes become global numbers.
//  3. Shuffle (shuffle.go): each edge goes to the owners of its two ends.
//  4. Mirrors (mirrors.go): global numbers become the task's own vertices.
//  5. Scatter (build.go, place.go): a counting sort deals the edges out to bands of rows.
//  6. Tidy (tidy.go): a radix sort orders each band into its rows, and repeated edges are merged.
//
// Past the memory budget the last two take a run of bands at a time (spill.go). Properties take no part in any of this,
// and follow the edges once the graph stands (sheets.go).
package load

import (
	"errors"
	"math"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/parallel"
	"github.com/lockstep-bsp/lockstep/bsp/internal/memory"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
)

// Vertex is an index into a task's arrays.
type Vertex = data.Vertex

// loader holds what one task has found out so far.
type loader struct {
	p      *bsp.Peer
	budget *memory.Budget
	*data.Vertices
}

func newLoader(p *bsp.Peer, v *data.Vertices) *loader { return &loader{p, Budget(p), v} }

// Budget returns the memory budget of a task's worker.
func Budget(p *bsp.Peer) *memory.Budget { return (*worker.Task)(p).Memory() }

func tasksInWorker(p *bsp.Peer) int { return len((*worker.Task)(p).Config().Assignment.Splits) }

func (l *loader) inParallel(n int, work func(core, i int)) {
	parallel.Paced(l.budget, l.p.Cores(), n, work)
}

// Assemble makes a graph in each of some forms from what the tasks have read, and counts the edges that were
// read, repeats included. The graphs share their vertices. It is collective.
func Assemble(p *bsp.Peer, in *Intake, partition func(string, int) int, forms ...data.Form) (graphs []*data.Graph, read int64, err error) {
	l := newLoader(p, new(data.Vertices))
	l.Ints.Partition, l.Texts.Partition = partition, partition
	in.spillIfCrowded()
	if err := in.survey(p); err != nil {
		return nil, 0, err
	}
	globals, err := l.partition(in)
	if err != nil {
		return nil, 0, err
	}
	renumber(p.Cores(), in.blocks(plain, internedInt, internedText), globals)
	edges, checked := &blockList{budget: l.budget, weighted: in.weighted}, []*block(nil)
	for _, part := range in.parts {
		own := part.takeEdges()
		edges.blocks = append(edges.blocks, own...)
		if part.Overlap == nil {
			continue
		}
		if checked = append(checked, own...); l.overlap(checked) {
			return nil, 0, part.Overlap
		}
	}
	read = bsp.AllReduce(p, int64(countEnds(edges.blocks)/2), bsp.Sum)
	edges = l.shuffle(edges)
	l.findMirrors(edges.blocks)
	if err := requireVertices(p, l.Vertices, in.ValueBytes); err != nil {
		return nil, 0, err
	}
	for i, form := range forms {
		g := &data.Graph{Vertices: l.Vertices, Form: form}
		var loops int64
		l.inHalves(func() { loops = l.buildRows(g, edges, i == len(forms)-1) })
		g.Loops = bsp.AllReduce(p, loops, bsp.Sum)
		if err := Count(p, g); err != nil {
			return nil, 0, err
		}
		graphs = append(graphs, g)
	}
	l.findKeys()
	return graphs, read, nil
}

// A path's length could overflow, and would pass for no path at all.
var errOverflow = errors.New("the weights add up to more than a 64-bit float can hold; scale them down")

// Count sets the number of arcs in the whole graph, and refuses weights that have no sum. It is collective.
func Count(p *bsp.Peer, g *data.Graph) error {
	g.Arcs = bsp.AllReduce(p, int64(len(g.Out.Targets)), bsp.Sum)
	if g.Weighted && math.IsInf(bsp.AllReduce(p, raw.Sum(g.Out.Strengths), bsp.Sum), 0) {
		return errOverflow
	}
	return nil
}

// overlap reports whether a vertex is the source of one of all tasks' edges and the target of one. It is collective.
func (l *loader) overlap(edges []*block) bool {
	p := l.p
	seen := [2]data.Bitmap[uint32]{data.NewBitmap[uint32](l.Directory.Vertices()), data.NewBitmap[uint32](l.Directory.Vertices())}
	parallel.For(p.Cores(), len(seen), func(_, side int) {
		inPieces(1, edges, func(_ int, b block) {
			for e := side; e < len(b.ends); e += 2 {
				seen[side].Add(b.ends[e])
			}
		})
	})
	// Each task looks at a share of the words.
	for side, set := range seen {
		shares := make([][]uint64, p.Size())
		for task := range shares {
			shares[task] = set[task*len(set)/p.Size() : (task+1)*len(set)/p.Size()]
		}
		seen[side] = make(data.Bitmap[uint32], len(shares[p.Rank()]))
		for _, share := range bsp.AllToAll(p, shares) {
			for i, word := range share {
				seen[side][i] |= word
			}
		}
	}
	var both uint64
	for i, word := range seen[0] {
		both |= word & seen[1][i]
	}
	return slices.Contains(bsp.AllGather(p, both != 0), true)
}
