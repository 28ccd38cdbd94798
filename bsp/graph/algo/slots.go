package algo

import (
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// A slot is a task's own number for a group of vertices, so that it can keep what it knows of groups in slices.
// A group is named by the key of a vertex, its namesake. If the task owns that, the slot is the vertex.
type slot uint32

// slots numbers the groups that a task has met.
type slots struct {
	g      *graph.Graph
	name   []graph.Key
	remote map[graph.Key]slot
}

// newSlots also returns the slot of each label.
func newSlots(g *graph.Graph, labels []graph.Key) (*slots, []slot) {
	s, of := &slots{g, make([]graph.Key, g.Owned()), map[graph.Key]slot{}}, make([]slot, len(labels))
	for v := range g.Owned() {
		s.name[v] = g.Key(v)
	}
	for i, label := range labels {
		of[i] = s.find(label)
	}
	return s, of
}

// find returns the slot of a group, which is the next if the task has not met it before.
func (s *slots) find(name graph.Key) slot {
	if v, ok := s.g.Vertex(name); ok {
		return slot(v)
	}
	at, ok := s.remote[name]
	if !ok {
		at = slot(len(s.name))
		s.remote[name], s.name = at, append(s.name, name)
	}
	return at
}

// leastOfGroups returns, for each owned vertex, the least value among the vertices with its label. It is collective.
func leastOfGroups(g *graph.Graph, label, value []graph.Key) []graph.Key {
	s, of := newSlots(g, label[:g.Owned()])
	least := slices.Repeat([]graph.Key{graph.NoKey}, len(s.name))
	for v, at := range of {
		least[at] = min(least[at], value[v])
	}
	var remote []graph.Message[graph.Key]
	for at := int(g.Owned()); at < len(least); at++ {
		remote = append(remote, graph.Message[graph.Key]{To: s.name[at], Value: least[at]})
	}
	for v, value := range graph.Deliver(g, remote) {
		least[v] = min(least[v], value)
	}
	return graph.Lookup(g, least, label[:g.Owned()])
}

// sortInto is a stable counting sort of items into n buckets. Bucket i is sorted[start[i]:start[i+1]].
func sortInto[T any](n int, items []T, bucket func(T) int) (sorted []T, start []uint32) {
	sorted, start = make([]T, len(items)), make([]uint32, n+2)
	for _, item := range items {
		start[bucket(item)+2]++
	}
	for i := range n {
		start[i+2] += start[i+1]
	}
	for _, item := range items {
		next := &start[bucket(item)+1]
		sorted[*next] = item
		*next++
	}
	return sorted, start[:n+1]
}
