package graph

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sort"
	"strconv"

	"github.com/lockstep-bsp/lockstep/bsp"
)

// A directory relates ids, keys and tasks.
type directory struct {
	first []uint32 // each task's first key, which is also its first slot; then the number of vertices
	base  Key      // this task's first key
	text  bool     // which of the ranges is in use
	ints  idRange[int64]
	texts idRange[string]
}

type idRange[ID identifier] struct {
	cuts []ID // the least id that each task but the first may own; later tasks own nothing
	ids  []ID // this task's, ascending
}

// owner returns the task that a key or a slot belongs to.
func (d *directory) owner(number uint32) int {
	task := 0
	for n := len(d.first) - 1; n > 1; n -= n >> 1 {
		task += n >> 1 & -oneIf(d.first[task+n>>1] <= number)
	}
	return task
}

// TextIDs reports whether the ids are text. Otherwise all of them are 64-bit integers.
func (g *Graph) TextIDs() bool { return g.names.text }

// ID returns the id of an owned vertex, as the input wrote it.
func (g *Graph) ID(v Vertex) string {
	place := g.keys[v] - g.names.base
	if g.names.text {
		return g.names.texts.ids[place]
	}
	return strconv.FormatInt(g.names.ints.ids[place], 10)
}

// IDs returns the id of each key, whichever task owns it, and "" for [NoKey]. It is collective, and each
// task may ask for different keys.
func (g *Graph) IDs(keys []Key) []string {
	if g.names.text {
		return idsOf(g, g.names.texts.ids, keys)
	}
	texts := make([]string, len(keys))
	for i, id := range idsOf(g, g.names.ints.ids, keys) {
		if keys[i] != NoKey {
			texts[i] = strconv.FormatInt(id, 10)
		}
	}
	return texts
}

func idsOf[ID identifier](g *Graph, own []ID, keys []Key) []ID {
	return ask(g, keys, func(place Key) ID { return own[place] }, handOverIDs)
}

// Keys returns the key of each id, or [NoKey] if the graph has no such vertex. It is collective, and each
// task may ask for different ids.
func (g *Graph) Keys(ids []string) []Key {
	if g.names.text {
		return g.names.texts.find(g, ids)
	}
	numbers, plain := make([]int64, len(ids)), make([]bool, len(ids))
	for i, id := range ids {
		n, err := strconv.ParseInt(id, 10, 64)
		numbers[i], plain[i] = n, err == nil && strconv.FormatInt(n, 10) == id
	}
	keys := g.names.ints.find(g, numbers)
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

// home returns the task that would own a vertex with the given id.
func (r *idRange[ID]) home(g *Graph, id ID) int {
	if g.options.Partition != nil {
		return g.options.Partition(text(id), g.peer.Size())
	}
	return sort.Search(len(r.cuts), func(task int) bool { return id < r.cuts[task] })
}

func text[ID identifier](id ID) string {
	if number, ok := any(id).(int64); ok {
		return strconv.FormatInt(number, 10)
	}
	return any(id).(string)
}

func (r *idRange[ID]) find(g *Graph, ids []ID) []Key {
	questions, owners := make([][]ID, g.peer.Size()), make([]int, len(ids))
	for i, id := range ids {
		task := min(max(r.home(g, id), 0), g.peer.Size()-1) // no task has an id that the partitioner cannot place
		questions[task], owners[i] = append(questions[task], id), task
	}
	answers := make([][]Key, g.peer.Size())
	for task, asked := range handOverIDs(g.peer, questions) {
		for _, id := range asked {
			key := NoKey
			if place, ok := slices.BinarySearch(r.ids, id); ok {
				key = g.names.base + Key(place)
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

// handOverIDs is [bsp.HandOver] for ids. Texts travel as raw bytes, and arrive in one allocation.
func handOverIDs[ID identifier](p *bsp.Peer, out [][]ID) [][]ID {
	texts, ok := any(out).([][]string)
	if !ok || p.Size() == 1 {
		return bsp.HandOver(p, out)
	}
	packed := make([][]byte, len(texts))
	for task := range texts {
		for _, text := range texts[task] {
			packed[task] = append(binary.AppendUvarint(packed[task], uint64(len(text))), text...)
		}
	}
	in := make([][]string, len(texts))
	for task, bytes := range bsp.HandOver(p, packed) {
		for all, at := string(bytes), 0; at < len(bytes); {
			size, head := binary.Uvarint(bytes[at:])
			in[task] = append(in[task], all[at+head:][:size])
			at += head + int(size)
		}
	}
	return any(in).([][]ID)
}
