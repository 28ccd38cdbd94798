package graph_test

import (
	"fmt"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// Each task follows edges as far as it can by itself, and only then sends to the others.
func ExampleChannel_Push() {
	onLinks(func(g *graph.Graph) error {
		frontier, err := g.Find("about")
		if err != nil {
			return err
		}
		links, reached := graph.NewChannel[int32](g, graph.Forward, graph.Max), graph.Fill[int32](g, 0)
		for _, v := range frontier {
			reached[v] = 1
		}
		for range g.Peer().Supersteps(&reached, &frontier) {
			for len(frontier) > 0 {
				frontier = links.Push(frontier, reached, reached)
			}
			if frontier = links.Flush(reached); len(frontier) == 0 {
				g.Peer().VoteToHalt()
			}
		}
		return g.Write(graph.Scores("reached", reached))
	})
	// Output:
	// id,reached
	// about,1
	// contact,1
	// home,0
}

// A vertex can read the values of all its neighbours once their mirrors have them.
func ExampleMirror() {
	onLinks(func(g *graph.Graph) error {
		name, targets := graph.Fill(g, ""), graph.Fill(g, "")
		g.Each(func(v graph.Vertex) { name[v] = g.ID(v) })
		graph.Mirror(g, name)
		g.Each(func(v graph.Vertex) {
			var names []string
			for _, u := range g.Out.Of(v) {
				names = append(names, name[u])
			}
			slices.Sort(names)
			targets[v] = fmt.Sprint(names)
		})
		return g.Write(graph.Texts("targets", targets))
	})
	// Output:
	// id,targets
	// about,[contact]
	// contact,[]
	// home,[about contact]
}

// A task writes to its mirrors as it does to its own vertices, and their owners then take that in.
func ExampleFold() {
	onLinks(func(g *graph.Graph) error {
		links := graph.Fill(g, 0)
		for v := range g.Owned() {
			for _, u := range g.Out.Of(v) {
				links[u]++
			}
		}
		graph.Fold(g, links, bsp.Sum)
		return g.Write(graph.Scores("links", links))
	})
	// Output:
	// id,links
	// about,1
	// contact,2
	// home,0
}

// Each vertex counts the paths of two edges that end at one of its own targets.
func ExampleMirrorRows() {
	onLinks(func(g *graph.Graph) error {
		rows, detours := graph.MirrorRows(g, g.Out), graph.Fill(g, 0)
		g.Each(func(v graph.Vertex) {
			for _, u := range rows.Of(v) {
				for _, w := range rows.Of(u) {
					if slices.Contains(rows.Of(v), w) {
						detours[v]++
					}
				}
			}
		})
		return g.Write(graph.Scores("detours", detours))
	})
	// Output:
	// id,detours
	// about,0
	// contact,0
	// home,1
}

// Each vertex points to its least target, and then asks that for its own. No edge need lead to the vertex that is asked.
func ExampleLookup() {
	onLinks(func(g *graph.Graph) error {
		next := make([]graph.Key, g.Owned())
		g.Each(func(v graph.Vertex) {
			next[v] = g.Key(v)
			for i, u := range g.Out.Of(v) {
				if i == 0 || g.Key(u) < next[v] {
					next[v] = g.Key(u)
				}
			}
		})
		return g.Write(graph.Labels("next", next), graph.Labels("after", graph.Lookup(g, next, next)))
	})
	// Output:
	// id,next,after
	// about,contact,contact
	// contact,contact,contact
	// home,about,contact
}

// Every vertex reports its number of edges to the one with the least id.
func ExampleDeliver() {
	onLinks(func(g *graph.Graph) error {
		var reports []graph.Message[int]
		for v := range g.Owned() {
			reports = append(reports, graph.Message[int]{To: 0, Value: g.Out.Degree(v)})
		}
		heard := graph.Fill(g, 0)
		for v, edges := range graph.Deliver(g, reports) {
			heard[v] += edges
		}
		return g.Write(graph.Scores("heard", heard))
	})
	// Output:
	// id,heard
	// about,3
	// contact,0
	// home,0
}

// This result has a row for each edge, so its columns are arrays that may go to disk.
func ExampleGraph_WriteRows() {
	onLinks(func(g *graph.Graph) error {
		var from, to []graph.Key
		for v := range g.Owned() {
			for _, u := range g.Out.Of(v) {
				from, to = graph.Append(g, from, g.Key(v)), graph.Append(g, to, g.Key(u))
			}
		}
		return g.WriteRows(len(from), graph.Labels("from", from), graph.Labels("to", to))
	})
	// Unordered output:
	// from,to
	// home,about
	// about,contact
	// home,contact
}
