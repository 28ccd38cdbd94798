package algo

// Lists of keys and of vertices.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// ownKeys returns the key of each known vertex.
func ownKeys(g *graph.Graph) []graph.Key {
	keys := graph.Fill(g, graph.NoKey)
	for v := range g.Known() {
		keys[v] = g.Key(v)
	}
	return keys
}

func allOwned(g *graph.Graph) []graph.Vertex {
	return g.Select(func(graph.Vertex) bool { return true })
}

// firstKey returns the least key that this task owns. The others follow it. It is collective.
func firstKey(g *graph.Graph) graph.Key {
	before, _ := placeAmongTasks(g.Peer(), int(g.Owned()))
	return graph.Key(before)
}

// inKeyOrder returns the owned vertices in the order of their keys, which is the same at any task count.
func inKeyOrder(g *graph.Graph) []graph.Vertex {
	first, order := firstKey(g), make([]graph.Vertex, g.Owned())
	for i := range order {
		order[i], _ = g.Vertex(first + graph.Key(i))
	}
	return order
}

func ownedAmong(g *graph.Graph, keys []graph.Key) (owned []graph.Vertex) {
	for _, key := range keys {
		if v, ok := g.Vertex(key); ok {
			owned = append(owned, v)
		}
	}
	return owned
}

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
		return nil, errNoVertex(ids[i])
	}
	return keys, nil
}

// sortedKeys is findKeys with each key once, in ascending order.
func sortedKeys(g *graph.Graph, names []string) ([]graph.Key, error) {
	keys, err := findKeys(g, names)
	slices.Sort(keys)
	return slices.Compact(keys), err
}

func errNoVertex(id string) error { return fmt.Errorf("the graph has no vertex %q", id) }

// scramble returns a number that looks random, and is the same on every task. Keys that differ give
// different numbers for one salt. It is the last step of Steele, Lea and Flood's SplitMix64.
func scramble(k graph.Key, salt uint64) uint64 {
	x := uint64(k) + (salt+1)*0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
