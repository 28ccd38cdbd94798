package algo

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// Short cycles, each found from its vertex of highest degree, which is its root. As in Chiba and Nishizeki's method,
// a search passes only through vertices below its root, so a hub is not read again for each of its neighbours.
//
// Two breadth-first searches of half the length, one forwards and one backwards, leave just the edges that lead back to
// the root in time (cycles_reach.go). A depth-first search then follows those (cycles_paths.go). On one task, a core
// takes one root after another. Several tasks take a batch of roots together, in exchanges of bounded size (cycles_batch.go).
//
// It takes O(m √m) up to length 4, and beyond that grows with the cycles. A search keeps about 100 bytes for each
// vertex that it reaches. Several tasks take two to five times the CPU time of one.

// CyclesOptions are the options of [Cycles].
type CyclesOptions struct {
	MaxLength int  `least:"1" most:"64" default:"4" help:"look for cycles of up to 'L' edges"`
	List      bool `help:"write the cycles themselves, with a row for each edge of each"`
	Limit     int  `least:"1" most:"50000000" default:"100000" with:"list" help:"list at most 'N' cycles, the shortest first"`
}

// FoundCycles is the result of [Cycles].
type FoundCycles struct {
	// Count has the number of cycles through each owned vertex, unless they are listed.
	Count []int64
	// Total is the number of cycles that were counted or listed, and Cut says that there are more than the list's limit.
	Total int64
	Cut   bool
	// The first task has the list, as a row for each edge from ID to Next. Cycles count from 0 in order of length and
	// then of their ids, and the steps of each count from 0 at its least id.
	Cycle    []int64
	Step     []int32
	ID, Next []graph.Key
}

// Cycles counts or lists the simple cycles up to some length. A self loop is one, and so are two edges of opposite
// directions in a directed graph.
func Cycles(g *graph.Graph, o CyclesOptions) (FoundCycles, error) { return cyclesKernel.call(g, o) }

const (
	// longestCycle is the bound of [CyclesOptions.MaxLength].
	longestCycle = 64
	// cycleSteps is the number of supersteps that the roots are spread over, for progress and checkpoints.
	cycleSteps = 16
	// widestBatch is the most roots that several tasks take together.
	widestBatch = 1 << 9
)

// A cycleFinder is what the searches of one task share.
type cycleFinder struct {
	g *graph.Graph
	// length is the most edges in a cycle.
	length int
	// round bounds a core's work and messages between two exchanges, and what a task holds for a batch.
	round int
	// height is a known vertex's degree above its key, or the highest of all if it can be on no cycle.
	height []uint64
	// An undirected cycle is counted once in each direction, in both of these.
	count []int64
	total int64
	list  *cycleList // nil unless they are listed
}

func findCycles(g *graph.Graph, o CyclesOptions, round int) (r FoundCycles, err error) {
	p, f := g.Peer(), &cycleFinder{g: g, length: o.MaxLength, round: round, height: graph.Fill(g, uint64(math.MaxUint64))}
	g.Each(func(v graph.Vertex) {
		out, in := g.Out.Of(v), g.In.Of(v)
		if leaf := !g.Directed() && len(out) == 1 && out[0] != v; len(out) > 0 && len(in) > 0 && !leaf {
			f.height[v] = uint64(len(out)+len(in))/2<<32 | uint64(g.Key(v))
		}
	})
	graph.Mirror(g, f.height)
	state := []any{&f.count, &f.total}
	if o.List {
		f.list = &cycleList{g: g, keep: o.Limit + 1, byLength: make([][]graph.Key, o.MaxLength+1)}
		state = []any{&f.list.byLength}
	} else {
		f.count = make([]int64, g.Owned())
	}
	roots, search := g.Select(f.mayBeRoot), f.searchTogether()
	if p.Size() == 1 {
		search = f.searchAlone()
	}
	steps := min(cycleSteps, bsp.AllReduce(p, max(1, len(roots)), bsp.Max))
	for turn := range p.Supersteps(state...) {
		var some []uint64
		for i := turn % steps; i < len(roots); i += steps {
			some = append(some, f.height[roots[i]])
		}
		p.Activity(int64(len(some)), 0)
		full := false
		if o.List {
			f.length = 1 + turn/steps
			full = f.list.collect(f.length, round, func() { search(slices.DeleteFunc(some, f.excludes)) })
		} else {
			search(some)
		}
		if turn%steps == steps-1 && (full || f.length == o.MaxLength) {
			p.VoteToHalt()
		}
	}
	if o.List {
		return f.list.rows(), nil
	}
	r = FoundCycles{Count: f.count, Total: bsp.AllReduce(p, f.total, bsp.Sum)}
	if !g.Directed() {
		r.Total /= 2
		g.Each(func(v graph.Vertex) { r.Count[v] /= 2 })
	}
	return r, nil
}

func (f *cycleFinder) mayBeRoot(v graph.Vertex) bool {
	below := func(u graph.Vertex) bool { return f.height[u] <= f.height[v] }
	return f.height[v] != math.MaxUint64 && slices.ContainsFunc(f.g.Out.Of(v), below) && slices.ContainsFunc(f.g.In.Of(v), below)
}

// excludes reports whether the list has no room for the cycles of the root of some height.
func (f *cycleFinder) excludes(root uint64) bool {
	return f.list != nil && f.list.excludes(graph.Key(root))
}

// compareRoots puts hubs together, or for a list, puts first the roots whose cycles it would keep.
func (f *cycleFinder) compareRoots(a, b uint64) int {
	if f.list != nil {
		return cmp.Compare(graph.Key(a), graph.Key(b))
	}
	return cmp.Compare(b, a)
}

// searchAlone returns a function that searches from the roots of some heights, on the only task.
func (f *cycleFinder) searchAlone() func(roots []uint64) {
	batches := make([]*cycleBatch, f.g.Cores())
	for core := range batches {
		batches[core] = newCycleBatch(f, 1)
	}
	return func(roots []uint64) {
		const piece = 16
		pieces := (len(roots) + piece - 1) / piece
		f.g.Parallel(pieces, func(core, i int) {
			for ; i < len(roots); i += pieces { // Hubs come first, and each piece gets few.
				batches[core].search(roots[i : i+1])
			}
		})
	}
}

// searchTogether is searchAlone for several tasks, and its function is collective. Batches grow while they hold
// little, and one that holds too much starts again with fewer roots.
func (f *cycleFinder) searchTogether() func(roots []uint64) {
	p, batch := f.g.Peer(), newCycleBatch(f, f.g.Cores())
	return func(roots []uint64) {
		var waiting []uint64
		for width := 1; ; {
			if len(waiting) < width {
				n := min(len(roots), 1+widestBatch/p.Size())
				waiting, roots = append(waiting, slices.Concat(bsp.AllGather(p, roots[:n])...)...), roots[n:]
				slices.SortFunc(waiting, f.compareRoots)
			}
			if width = min(width, len(waiting)); width == 0 {
				return
			}
			if !batch.search(waiting[:width]) {
				width = max(1, width/4)
			} else if waiting = waiting[width:]; 2*batch.held < f.round {
				width = min(2*width, widestBatch)
			}
		}
	}
}

var cyclesKernel = kernel[CyclesOptions, FoundCycles]{
	view:    always[CyclesOptions](graph.Options{}),
	compute: func(g *graph.Graph, o CyclesOptions) (FoundCycles, error) { return findCycles(g, o, roundWords/4) },
	rows:    func(o CyclesOptions, r FoundCycles) (int, bool) { return len(r.ID), o.List },
	columns: func(o CyclesOptions, r FoundCycles) []graph.Column {
		if !o.List {
			return []graph.Column{graph.Scores("cycles", r.Count)}
		}
		return []graph.Column{graph.Scores("cycle", r.Cycle), graph.Scores("step", r.Step), graph.Labels("id", r.ID), graph.Labels("next", r.Next)}
	},
	summarize: func(_ *graph.Graph, o CyclesOptions, r FoundCycles, say func(name, value string)) {
		say("cycles", strconv.FormatInt(r.Total, 10))
		if say("max length", strconv.Itoa(o.MaxLength)); r.Cut {
			say("stopped", fmt.Sprintf("at the %d shortest cycles, and there are more: raise --limit, or count them without --list", o.Limit))
		}
	},
}

var cyclesProgram = Program{
	Name:    "cycles",
	Summary: "count or list the short cycles, such as rings of payments",
	Help: `A simple cycle is a path that comes back to its start and visits no other vertex twice. Each vertex gets the
number of those through it that have up to --max-length edges. A self loop is a cycle of one edge. In a directed
graph, a pair of opposite edges is one of two. Weights and repeats are ignored. Each further edge can multiply the
number of cycles, and so the time: raise --max-length one at a time.

With --list, each edge of each cycle is a row: the number of the cycle, the step along it, and the two ends.
Shorter cycles come first. The summary says so if --limit has cut the list.`,
	Example:       "bspctl submit cycles --input payments.csv --max-length 5 --list --output rings.csv",
	barrierWindow: traversalWindow,
	revision:      1,
	kernel:        cyclesKernel,
}
