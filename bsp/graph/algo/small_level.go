package algo

import (
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/inprocess"
)

// On a small level the exchanges would cost far more than the moves, and two moves at once would often clash. So task 0
// takes a copy, and goes on alone with one move at a time, as it does whatever the number of tasks.

// smallLevelSize is the number of vertices and edges over which one core makes a pass in some tens of milliseconds.
const smallLevelSize = 1 << 16

// onOneTask is [method.iterate] for a small level. It is collective.
func (m method) onOneTask(l *level, start []graph.Key, passes int, seed uint64) (found outcome, err error) {
	p, order := l.Peer(), inKeyOrder(l.Graph)
	edges, labels := make([][]inprocess.Edge[int64], p.Size()), make([][]graph.Key, p.Size())
	for _, v := range order {
		labels[0] = append(labels[0], start[v])
		for i, u := range l.Out.Of(v) {
			if l.Key(u) >= l.Key(v) {
				edges[0] = append(edges[0], inprocess.Edge[int64]{From: int64(l.Key(v)), To: int64(l.Key(u)), Weight: weightAt(l.Out.Weights(v), i)})
			}
		}
	}
	edges, labels = bsp.HandOver(p, edges), bsp.HandOver(p, labels)
	if p.Rank() == 0 {
		if found, err = m.alone(l, slices.Concat(edges...), slices.Concat(labels...), passes, seed); err != nil {
			return found, err
		}
		for task := range labels {
			found.Label = found.Label[copy(labels[task], found.Label):]
		}
	}
	found = outcome{Label: graph.Fill(l.Graph, graph.NoKey), Modularity: bsp.Broadcast(p, 0, found.Modularity)}
	for i, label := range bsp.HandOver(p, labels)[0] {
		found.Label[order[i]] = label
	}
	return found, nil
}

// alone works on a copy of a level, as the only task of a job of its own. Its labels are by key.
func (m method) alone(l *level, edges []inprocess.Edge[int64], label []graph.Key, passes int, seed uint64) (outcome, error) {
	ctx, ids := l.Peer().Context(), make([]int64, len(label))
	for key := range ids {
		ids[key] = int64(key)
	}
	g, err := inprocess.Build(ctx, contracted, edges, ids...)
	if err != nil {
		return outcome{}, err
	}
	return inprocess.Run(ctx, g, func(g *graph.Graph, _ struct{}) (outcome, error) {
		small, start := newLevel(g, l.resolution), make([]graph.Key, len(label))
		small.small = true
		for v := range g.Owned() {
			start[v] = label[g.Key(v)]
		}
		best, err := m.iterate(small, start, passes, seed)
		for v, name := range best.Label {
			label[g.Key(graph.Vertex(v))] = name
		}
		return outcome{Label: label, Modularity: best.Modularity}, err
	}, struct{}{})
}
