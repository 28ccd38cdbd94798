package algo

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// findKeys returns the key of each vertex named, in order. An id may itself hold commas, so a name is split at them
// only if the graph has no vertex of that whole name. It is collective.
func findKeys(g *graph.Graph, names []string) ([]graph.Key, error) {
	var ids []string
	for i, key := range g.Keys(names) {
		if key != graph.NoKey {
			ids = append(ids, names[i])
			continue
		}
		for id := range strings.SplitSeq(names[i], ",") {
			ids = append(ids, strings.TrimSpace(id))
		}
	}
	keys := g.Keys(ids)
	if i := slices.Index(keys, graph.NoKey); i >= 0 {
		return nil, fmt.Errorf("the graph has no vertex %q", ids[i])
	}
	return keys, nil
}

// findIDs returns the owned vertices among those named, each once. It is collective.
func findIDs(g *graph.Graph, names []string) (owned []graph.Vertex, err error) {
	keys, err := findKeys(g, names)
	for _, key := range keys {
		if v, ok := g.Vertex(key); ok {
			owned = append(owned, v)
		}
	}
	slices.Sort(owned)
	return slices.Compact(owned), err
}
