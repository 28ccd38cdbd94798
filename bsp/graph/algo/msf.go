package algo

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
)

// A minimum spanning forest by Borůvka's method. In each superstep every tree takes the least edge that leaves it, which
// at least halves the trees that have one. Edges of equal weight compare by the keys of their ends, so no two are equal.
// Then the only cycle that the trees can close is that of two which take the same edge, and the forest is unique.
//
// A tree is named by its root. Only the vertices on its border take part, and each reads its row again only when
// its least edge has ceased to leave the tree.
//
// It takes O(log n) supersteps and at most O(m log n) work, but usually a few passes over the edges.

// MSFOptions are the options of [MSF], which has none.
type MSFOptions struct{}

// Forest is the result of [MSF]: the edges whose lesser end this task owns, in the order of their ends.
type Forest struct {
	// Source is less than Target.
	Source, Target []graph.Key
	Weight         []float64
}

// MSF returns the edges of a minimum spanning tree of each component, ignoring direction. In a graph without weights
// each edge weighs 1.
func MSF(g *graph.Graph, o MSFOptions) (Forest, error) { return msfKernel.call(g, o) }

// A branch is an edge that may join the forest.
type branch struct {
	Weight         float64
	Source, Target graph.Key
}

var noBranch = branch{math.Inf(1), graph.NoKey, graph.NoKey}

func (a branch) less(b branch) bool {
	return a.Weight < b.Weight || a.Weight == b.Weight && (a.Source < b.Source || a.Source == b.Source && a.Target < b.Target)
}

// A graft is a branch that leaves a tree, and the root of the tree at its other end.
type graft struct {
	Branch branch
	Onto   graph.Key
}

// A borderVertex may have an edge to another tree. The least leads to Exit, which is the vertex itself if it knows of none.
type borderVertex struct {
	Vertex, Exit graph.Vertex
	Weight       float64
}

func spanningForest(g *graph.Graph, _ MSFOptions) (Forest, error) {
	var (
		// tree is the root of each known vertex's tree, or NoKey once that holds all its neighbours too.
		tree = ownKeys(g)
		// taken has the branch by which each owned vertex ceased to be a root.
		taken  = slices.Repeat([]branch{noBranch}, int(g.Owned()))
		border = make([]borderVertex, g.Owned())
		parent = make([]graph.Key, g.Owned()) // of the roots, within a superstep
	)
	for v := range g.Owned() {
		border[v] = borderVertex{Vertex: v, Exit: v}
	}
	for range g.Peer().Supersteps(&tree, &taken, &border) {
		border = findExits(g, tree, border)
		g.Peer().Activity(int64(len(border)), 0)
		if !anyTask(g.Peer(), len(border) > 0) {
			break
		}
		trees := make([]graph.Key, len(border))
		for i, b := range border {
			trees[i] = tree[b.Vertex]
		}
		roots := chooseGrafts(g, tree, border, taken, parent)
		joinTrees(g, roots, taken, parent)
		for i, root := range graph.Lookup(g, parent, trees) {
			tree[border[i].Vertex] = root
		}
		graph.Mirror(g, tree)
	}
	return sortBranches(g, taken), nil
}

// findExits brings each vertex's exit up to date, and drops those that have none.
func findExits(g *graph.Graph, tree []graph.Key, border []borderVertex) []borderVertex {
	const pieceSize = 32
	g.Parallel((len(border)+pieceSize-1)/pieceSize, func(_, piece int) {
		for i := piece * pieceSize; i < min(len(border), (piece+1)*pieceSize); i++ {
			b := &border[i]
			own := tree[b.Vertex]
			leaves := func(u graph.Vertex) bool { return tree[u] != own && tree[u] != graph.NoKey }
			if leaves(b.Exit) {
				continue
			}
			exit, least, weights := b.Vertex, math.Inf(1), g.Out.Weights(b.Vertex)
			for e, u := range g.Out.Of(b.Vertex) {
				if w := weightAt(weights, e); w <= least && leaves(u) && (w < least || g.Key(u) < g.Key(exit)) {
					exit, least = u, w
				}
			}
			b.Exit, b.Weight = exit, least
		}
	})
	kept := border[:0]
	for _, b := range border {
		if b.Exit != b.Vertex {
			kept = append(kept, b)
		} else {
			tree[b.Vertex] = graph.NoKey
		}
	}
	return kept
}

// chooseGrafts gives each root the least branch that leaves its tree, and the parent that it leads to. It returns
// the owned roots that have one. It is collective.
func chooseGrafts(g *graph.Graph, tree []graph.Key, border []borderVertex, taken []branch, parent []graph.Key) (roots []graph.Vertex) {
	offer := func(root graph.Vertex, c graft) {
		if taken[root].Source == graph.NoKey {
			roots = append(roots, root)
		}
		if c.Branch.less(taken[root]) {
			taken[root], parent[root] = c.Branch, c.Onto
		}
	}
	// A task sends only its best for each tree, or the root of a giant one would hear from the whole graph.
	var remote []graph.Message[graft]
	place := map[graph.Key]int{}
	for _, b := range border {
		v, u := b.Vertex, b.Exit
		c := graft{branch{b.Weight, min(g.Key(v), g.Key(u)), max(g.Key(v), g.Key(u))}, tree[u]}
		if root, ok := g.Vertex(tree[v]); ok {
			offer(root, c)
		} else if i, ok := place[tree[v]]; !ok {
			place[tree[v]], remote = len(remote), append(remote, graph.Message[graft]{To: tree[v], Value: c})
		} else if c.Branch.less(remote[i].Value.Branch) {
			remote[i].Value = c
		}
	}
	for root, c := range graph.Deliver(g, remote) {
		offer(root, c)
	}
	return roots
}

// joinTrees points the roots to those of their new trees. Of two that have taken the same branch, the lesser gives it back
// and stays a root. It is collective.
func joinTrees(g *graph.Graph, roots []graph.Vertex, taken []branch, parent []graph.Key) {
	var parents []graph.Key
	for first := true; anyTask(g.Peer(), len(roots) > 0); first = false {
		parents = parents[:0]
		for _, v := range roots {
			parents = append(parents, parent[v])
		}
		unsettled := roots[:0]
		for i, above := range graph.Lookup(g, parent, parents) {
			switch v := roots[i]; {
			case first && above == g.Key(v):
				if above < parent[v] {
					parent[v], taken[v] = above, noBranch
				}
			case first:
				unsettled = append(unsettled, v)
			case above != parent[v]:
				parent[v], unsettled = above, append(unsettled, v)
			}
		}
		roots = unsettled
	}
}

// sortBranches sends each branch to the owner of its source. It is collective.
func sortBranches(g *graph.Graph, taken []branch) Forest {
	var own []branch
	var remote []graph.Message[branch]
	for _, b := range taken {
		if _, ok := g.Vertex(b.Source); ok {
			own = append(own, b)
		} else if b.Source != graph.NoKey {
			remote = append(remote, graph.Message[branch]{To: b.Source, Value: b})
		}
	}
	for _, b := range graph.Deliver(g, remote) {
		own = append(own, b)
	}
	first := firstKey(g)
	own, start := sortInto(int(g.Owned()), own, func(b branch) int { return int(b.Source - first) })
	for v := range g.Owned() {
		slices.SortFunc(own[start[v]:start[v+1]], func(a, b branch) int { return cmp.Compare(a.Target, b.Target) })
	}
	f := Forest{graph.Large[graph.Key](g, len(own)), graph.Large[graph.Key](g, len(own)), graph.Large[float64](g, len(own))}
	for i, b := range own {
		f.Source[i], f.Target[i], f.Weight[i] = b.Source, b.Target, b.Weight
	}
	return f
}

var msfKernel = kernel[MSFOptions, Forest]{
	view:    always[MSFOptions](graph.Options{Weights: graphio.OptionalWeights, Undirected: true, DropLoops: true, ValueBytes: 64}),
	compute: spanningForest,
	rows:    func(_ MSFOptions, f Forest) (int, bool) { return len(f.Source), true },
	columns: func(_ MSFOptions, f Forest) []graph.Column {
		return []graph.Column{graph.Labels("source", f.Source), graph.Labels("target", f.Target), graph.Scores("weight", f.Weight)}
	},
	summarize: func(g *graph.Graph, _ MSFOptions, f Forest, say func(name, value string)) {
		weight := 0.0
		for _, w := range f.Weight {
			weight += w
		}
		say("weight", strconv.FormatFloat(bsp.AllReduce(g.Peer(), weight, bsp.Sum), 'g', 15, 64))
		say("trees", strconv.Itoa(g.Vertices()-bsp.AllReduce(g.Peer(), len(f.Source), bsp.Sum)))
	},
}

var msfProgram = Program{
	Name:    "msf",
	Summary: "find a minimum spanning forest",
	Help: `Each row is an edge of the forest that connects every component at the least total weight. Directions are
ignored, and the lesser id is the source. A repeated edge has its least weight. In a file without weights
every edge weighs 1, and the result is a spanning forest.

Of edges with equal weight the one with the lesser ids is preferred, so there is only one answer. The summary
has the total weight and the number of trees, among which a vertex without neighbours counts as one.`,
	Example:  "bspctl submit msf --input roads.txt --output forest.csv",
	revision: 1,
	kernel:   msfKernel,
}
