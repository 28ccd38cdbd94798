package algo

import (
	"math"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// Kleinberg's hubs and authorities, by power iteration from equal scores. In each superstep a vertex's
// authority becomes the sum of the hub scores that point to it, and then its hub score the sum of the
// authorities that it points to. Each kind is scaled to add up to 1.

// HITSOptions are the options of [HITS].
type HITSOptions struct {
	Iterations int      `default:"1000" least:"1" help:"run at most 'N' iterations"`
	Tolerance  *float64 `default:"1e-09" help:"stop when the scores change by at most 'T' in all"`
}

// Hubs is the result of [HITS].
type Hubs struct {
	Hub, Authority []float64
	Convergence
}

// HITS scores each vertex as a hub and as an authority.
func HITS(g *graph.Graph, o HITSOptions) (Hubs, error) { return hitsKernel.call(g, o) }

func hubsAndAuthorities(g *graph.Graph, o HITSOptions) (Hubs, error) {
	forward := graph.NewChannel[float64](g, graph.Forward, graph.Sum)
	backward := graph.NewChannel[float64](g, graph.Backward, graph.Sum)
	even, received := 1/float64(g.Vertices()), graph.Fill(g, 0.0)
	update := func(edges *graph.Channel[float64], from, to []float64) (change float64) {
		edges.SendAll(from, received)
		total := g.Sum(func(v graph.Vertex) float64 { return received[v] })
		return g.Sum(func(v graph.Vertex) float64 {
			old := to[v]
			if total > 0 { // without any edge, the scores stay equal
				to[v] = received[v] / total
			}
			return math.Abs(to[v] - old)
		})
	}
	hub, authority := graph.Fill(g, even), graph.Fill(g, even)
	ended := stop{o.Iterations, *o.Tolerance}.iterate(g, func(int) float64 {
		change := update(forward, hub, authority)
		return change + update(backward, authority, hub)
	}, &hub, &authority)
	return Hubs{hub[:g.Owned()], authority[:g.Owned()], ended}, nil
}

var hitsKernel = kernel[HITSOptions, Hubs]{
	view:    always[HITSOptions](graph.Options{ValueBytes: 32}),
	compute: hubsAndAuthorities,
	columns: func(_ HITSOptions, r Hubs) []graph.Column {
		return []graph.Column{graph.Scores("hub", r.Hub), graph.Scores("authority", r.Authority)}
	},
	summarize: func(_ *graph.Graph, _ HITSOptions, r Hubs, say func(name, value string)) { r.summarize("scores", say) },
	equals:    func(Hubs) bool { return true },
}

var hitsProgram = Program{
	Name:    "hits",
	Summary: "score vertices as hubs and as authorities",
	Help: `A good hub points to good authorities, and a good authority is pointed to by good hubs. The columns are the
hub score and the authority score, and each adds up to 1. A repeated edge counts once, self loops count,
and weights are ignored.

It runs until the scores change by no more than --tolerance in all, for at most --iterations.`,
	Example:  "bspctl submit hits --input links.txt --output scores",
	revision: 1,
	kernel:   hitsKernel,
}
