package algo

// Degrees are the lengths of the rows, so loading has done the work. For their distribution the tasks add
// up tables of how many vertices have each degree. Such a table is short: m edges allow only about the
// square root of 2m different degrees.

import (
	"flag"
	"fmt"
	"maps"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// degrees returns the length of each owned vertex's row.
func degrees(g *graph.Graph, rows *graph.Rows) []uint32 {
	degree := graph.Fill(g, uint32(0))
	g.Each(func(v graph.Vertex) { degree[v] = uint32(rows.Degree(v)) })
	return degree
}

// summarizeDegrees adds the distribution of some degrees to the summary. It is collective.
func summarizeDegrees(g *graph.Graph, name string, degree []uint32) {
	own, count := map[uint32]int{}, map[uint32]int{}
	for _, d := range degree[:g.Owned()] {
		own[d]++
	}
	edges := 0
	for _, table := range bsp.AllGather(g.Peer(), own) {
		for d, n := range table {
			count[d] += n
			edges += int(d) * n
		}
	}
	if len(count) == 0 {
		return
	}
	ascending := slices.Sorted(maps.Keys(count))
	// percentile returns the least degree that so many in a hundred vertices do not exceed.
	percentile := func(percent int) uint32 {
		i := 0
		for within := count[ascending[0]]; 100*within < percent*g.Vertices(); within += count[ascending[i]] {
			i++
		}
		return ascending[i]
	}
	g.Peer().Summarize(name, fmt.Sprintf("min %d, median %d, 90%% %d, 99%% %d, max %d, mean %.2f",
		percentile(0), percentile(50), percentile(90), percentile(99), percentile(100), float64(edges)/float64(g.Vertices())))
}

var degreeProgram = Builtin{
	Name:    "degree",
	Summary: "count the edges into and out of each vertex",
	Help: `The columns are the in-degree and the out-degree. A repeated edge counts once, and a self loop once in
each column. In an undirected graph both columns are the number of neighbours. The summary has the
distribution: "90% 12" means that 90% of the vertices have a degree of 12 or less.`,
	Example: "bspctl submit degree --input edges.txt --output degrees",
	New: func(*flag.FlagSet) func(*bsp.Peer) error {
		return func(p *bsp.Peer) error {
			g, err := graph.Load(p, graph.Options{})
			if err != nil {
				return err
			}
			in, out := degrees(g, g.In), degrees(g, g.Out)
			if !g.Directed() {
				summarizeDegrees(g, "degree", in)
				return g.Write(graph.Scores("in", in), graph.Scores("out", out))
			}
			summarizeDegrees(g, "in-degree", in)
			summarizeDegrees(g, "out-degree", out)
			return writeBoth(g, graph.Scores("in", in), graph.Scores("out", out))
		}
	},
}

// writeBoth writes two columns of equal interest: a person is shown the top vertices by each.
func writeBoth(g *graph.Graph, a, b graph.Column) error {
	const oneTable = 20 // has room for this many vertices
	p := g.Peer()
	if err := g.Write(a, b); err != nil || p.OutputFormat() != "" || g.Vertices() <= oneTable {
		return err
	}
	if p.Rank() == 0 {
		fmt.Fprintln(p.Output())
	}
	return g.Write(b, a)
}
