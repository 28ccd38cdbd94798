package algo

import (
	"fmt"
	"maps"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// Degrees are the lengths of the rows, so loading has done the work. For their distribution the tasks add
// up tables of how many vertices have each degree. Such a table is short: m edges allow only about the
// square root of 2m different degrees.

// DegreeOptions are the options of [Degree].
type DegreeOptions struct {
	Weighted bool `help:"add up the weights of the edges rather than count them"`
}

// Degrees is the result of [Degree]. Unless the graph is Directed, In and Out are equal.
type Degrees struct {
	In, Out  []uint32
	Directed bool
	// InWeight and OutWeight are the sums of those edges' weights, if the options ask for them.
	InWeight, OutWeight []float64
}

// Degree returns the number of edges into and out of each vertex.
func Degree(g *graph.Graph, o DegreeOptions) (Degrees, error) { return degreeKernel.call(g, o) }

// degrees returns the length of each owned vertex's row.
func degrees(g *graph.Graph, rows *graph.Rows) []uint32 {
	degree := graph.Fill(g, uint32(0))
	g.Each(func(v graph.Vertex) { degree[v] = uint32(rows.Degree(v)) })
	return degree
}

// strengths returns the sum of the weights in each owned vertex's row.
func strengths(g *graph.Graph, rows *graph.Rows) []float64 {
	strength := make([]float64, g.Owned())
	g.Each(func(v graph.Vertex) { strength[v] = rows.Strength(v) })
	return strength
}

// distribution describes some degrees. It is collective.
func distribution(g *graph.Graph, degree []uint32) string {
	own, count := map[uint32]int{}, map[uint32]int{}
	for _, d := range degree {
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
		return "none"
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
	return fmt.Sprintf("min %d, median %d, 90%% %d, 99%% %d, max %d, mean %.2f",
		percentile(0), percentile(50), percentile(90), percentile(99), percentile(100), float64(edges)/float64(g.Vertices()))
}

var degreeKernel = kernel[DegreeOptions, Degrees]{
	view: func(o DegreeOptions) graph.Options { return weightedIf(o.Weighted, graph.Options{}) },
	compute: func(g *graph.Graph, o DegreeOptions) (Degrees, error) {
		r := Degrees{In: degrees(g, g.In)[:g.Owned()], Out: degrees(g, g.Out)[:g.Owned()], Directed: g.Directed()}
		if o.Weighted {
			r.InWeight, r.OutWeight = strengths(g, g.In), strengths(g, g.Out)
		}
		return r, nil
	},
	columns: func(o DegreeOptions, r Degrees) []graph.Column {
		if o.Weighted {
			return []graph.Column{graph.Measures("in", r.InWeight), graph.Measures("out", r.OutWeight)}
		}
		return []graph.Column{graph.Measures("in", r.In), graph.Measures("out", r.Out)}
	},
	summarize: func(g *graph.Graph, _ DegreeOptions, r Degrees, say func(name, value string)) {
		if !r.Directed {
			say("degree", distribution(g, r.In))
			return
		}
		say("in-degree", distribution(g, r.In))
		say("out-degree", distribution(g, r.Out))
	},
	equals: func(r Degrees) bool { return r.Directed },
}

var degreeProgram = Program{
	Name:    "degree",
	Summary: "count the edges into and out of each vertex",
	Help: `The columns are the in-degree and the out-degree. A repeated edge counts once, and a self loop once in
each column. In an undirected graph both columns are the number of neighbours. The summary has the
distribution: "90% 12" means that 90% of the vertices have a degree of 12 or less.

With --weighted the columns are the sums of the edges' weights, repeats included. The summary still counts edges.`,
	Example:  "bspctl submit degree --input edges.txt --output degrees",
	revision: 2,
	kernel:   degreeKernel,
}
