package algo

import (
	"strconv"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// What the programs that put vertices in groups share.

// ComponentOptions are the options of [WCC] and [SCC].
type ComponentOptions struct {
	Sizes bool `help:"also write the number of vertices in the component"`
}

// Groups puts each vertex in a component or a community.
type Groups struct {
	// Label is the key of the vertex that names the group.
	Label []graph.Key
	// Size is the number of vertices in the group. It is set if the options ask for sizes.
	Size []int64
}

// newGroups is collective.
func newGroups(g *graph.Graph, label []graph.Key, sizes bool) Groups {
	r := Groups{Label: label[:g.Owned()]}
	if sizes {
		r.Size = graph.Lookup(g, g.GroupSizes(label), r.Label)
	}
	return r
}

func (r Groups) columns(labels graph.Column, sizes bool) []graph.Column {
	if sizes {
		return []graph.Column{labels, graph.Scores(labels.Name()+"_size", r.Size)}
	}
	return []graph.Column{labels}
}

// summarize gives the number of groups, and the size of the largest. It is collective.
func (r Groups) summarize(g *graph.Graph, plural string, say func(name, value string)) {
	var groups, largest int64
	for _, size := range g.GroupSizes(r.Label) {
		groups, largest = groups+min(size, 1), max(largest, size)
	}
	say(plural, strconv.FormatInt(bsp.AllReduce(g.Peer(), groups, bsp.Sum), 10))
	say("largest", strconv.FormatInt(bsp.AllReduce(g.Peer(), largest, bsp.Max), 10))
}

func componentKernel(view graph.Options, label func(*graph.Graph) ([]graph.Key, error)) kernel[ComponentOptions, Groups] {
	return kernel[ComponentOptions, Groups]{
		view: always[ComponentOptions](view),
		compute: func(g *graph.Graph, o ComponentOptions) (Groups, error) {
			labels, err := label(g)
			if err != nil {
				return Groups{}, err
			}
			return newGroups(g, labels, o.Sizes), nil
		},
		columns: func(o ComponentOptions, r Groups) []graph.Column {
			return r.columns(graph.Labels("component", r.Label), o.Sizes)
		},
		summarize: func(g *graph.Graph, _ ComponentOptions, r Groups, say func(name, value string)) {
			r.summarize(g, "components", say)
		},
	}
}
