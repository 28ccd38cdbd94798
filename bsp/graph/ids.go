package graph

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/load"
)

// TextIDs reports whether the ids are text. Otherwise all of them are 64-bit integers.
func (g *Graph) TextIDs() bool { return g.data.Textual }

// Kinds returns the kinds of vertex that the job or its files name, in alphabetical order. If there are several,
// each id is the text KIND:ID.
func (g *Graph) Kinds() []string { return slices.Clone(g.data.Kinds) }

// ID returns the id of an owned vertex, as the input wrote it.
func (g *Graph) ID(v Vertex) string { return g.data.ID(v) }

// IDs returns the id of each key, whichever task owns it, and "" for [NoKey]. It is collective, and each
// task may ask for different keys.
func (g *Graph) IDs(keys []Key) []string {
	if g.data.Textual {
		return idsOf(g, g.data.Texts.IDs, keys)
	}
	texts := make([]string, len(keys))
	for i, id := range idsOf(g, g.data.Ints.IDs, keys) {
		if keys[i] != NoKey {
			texts[i] = strconv.FormatInt(id, 10)
		}
	}
	return texts
}

func idsOf[ID data.Identifier](g *Graph, own []ID, keys []Key) []ID {
	return ask(g, keys, func(at Key) ID { return own[at] }, load.HandOverIDs)
}

// Keys returns the key of each id, or [NoKey] if the graph has no such vertex. It is collective, and each
// task may ask for different ids.
func (g *Graph) Keys(ids []string) []Key {
	if g.data.Textual {
		return find(g, &g.data.Texts, ids)
	}
	numbers, plain := make([]int64, len(ids)), make([]bool, len(ids))
	for i, id := range ids {
		numbers[i], plain[i] = data.ID(id).Int()
	}
	keys := find(g, &g.data.Ints, numbers)
	for i := range keys {
		if !plain[i] {
			keys[i] = NoKey
		}
	}
	return keys
}

// Find returns those of the vertices with the given ids that this task owns, each once, or an error
// that names an id the graph lacks. It is collective, and every task must give the same ids.
func (g *Graph) Find(ids ...string) ([]Vertex, error) {
	var owned []Vertex
	for i, key := range g.Keys(ids) {
		if key == NoKey {
			return nil, fmt.Errorf("the graph has no vertex %q", ids[i])
		}
		if v, ok := g.Vertex(key); ok {
			owned = append(owned, v)
		}
	}
	slices.Sort(owned)
	return slices.Compact(owned), nil
}

func find[ID data.Identifier](g *Graph, own *data.Share[ID], ids []ID) []Key {
	questions, owners := make([][]ID, g.peer.Size()), make([]int, len(ids))
	for i, id := range ids {
		task := min(max(own.Home(id, g.peer.Size()), 0), g.peer.Size()-1) // no task has an id that the partitioner has no task for
		questions[task], owners[i] = append(questions[task], id), task
	}
	answers := make([][]Key, g.peer.Size())
	for task, asked := range load.HandOverIDs(g.peer, questions) {
		for _, id := range asked {
			key := NoKey
			if at, ok := slices.BinarySearch(own.IDs, id); ok {
				key = g.data.Base + Key(at)
			}
			answers[task] = append(answers[task], key)
		}
	}
	answers = bsp.HandOver(g.peer, answers)
	keys := make([]Key, len(ids))
	for i, task := range owners {
		keys[i], answers[task] = answers[task][0], answers[task][1:]
	}
	return keys
}
